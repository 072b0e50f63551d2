package rules.loadbalancers.cannot_build_test

import data.lib.fixture
import data.rules.loadbalancers.cannot_build as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

keys(snapshot) := {finding.key | some finding in found} if found := rule.findings with input as snapshot

conf(options) := fixture.with_cloud_conf(fixture.waiting, options)

asking(annotations) := fixture.annotated(conf({}), annotations)

change(snapshot, fields) := fixture.change(snapshot, "kubernetes.services", "web", fields)

ovn := conf({"lb-provider": "ovn", "lb-method": "SOURCE_IP_PORT"})

private := change(conf({}), {"metadata": {"annotations": {"service.beta.kubernetes.io/openstack-internal-load-balancer": "true"}}})

classed(class) := json.patch(asking({"class": "dmz"}), [{
	"op": "add",
	"path": "/kubernetes/cloud_controllers/0/config/loadbalancerclass/dmz",
	"value": class,
}])

nodes_with(snapshot, fields) := fixture.replace_all(
	snapshot,
	"kubernetes.nodes",
	[object.union(fixture.node(n), fields) | some n in [1, 2, 3]],
)

taken := fixture.add(conf({}), "openstack.floatingips", [fixture.floating_ip("other", "port-1")])

full := fixture.change(conf({}), "openstack.subnets", "subnet-4", {"allocation_pools": [{"start": "10.0.1.11", "end": "10.0.1.13"}]})

shared := fixture.annotated(fixture.with_load_balancer(conf({}), "first", {}), {"load-balancer-id": "first"})

test_fires[want] if {
	some want, snapshot in {
		"subnet-id": asking({"subnet-id": "typo"}),
		"member-subnet-id": conf({"member-subnet-id": "typo"}),
		"network-id": classed({"network-id": "typo"}),
		"port-id": asking({"port-id": "typo"}),
		"class": asking({"class": "typo"}),
		"subnet-on-network": fixture.annotated(fixture.with_neighbour(conf({})), {"subnet-id": "subnet-4", "network-id": "other"}),
		"ip-family": asking({"subnet-id": "subnet-6"}),
		"subnet-full": full,
		"floating-network-id": asking({"floating-network-id": "net"}),
		"address-in-use": change(taken, {"spec": {"loadBalancerIP": "203.0.113.7"}}),
		"address-unknown": change(taken, {"spec": {"loadBalancerIP": "203.0.113.8"}}),
		"vip-address": change(private, {"spec": {"loadBalancerIP": "10.0.1.12"}}),
		"no-router": fixture.change(conf({}), "openstack.routers", "router", {"external_gateway_info": null}),
		"proxy-and-header": asking({"proxy-protocol": "true", "x-forwarded-for": "true"}),
		"ovn-proxy-protocol": fixture.annotated(ovn, {"proxy-protocol": "v2"}),
		"ovn-lb-method": conf({"lb-provider": "ovn"}),
		"source-ranges": change(conf({}), {"spec": {"loadBalancerSourceRanges": ["192.0.2.7"]}}),
		"no-nodes": nodes_with(conf({}), {"metadata": {"labels": {"node.kubernetes.io/exclude-from-external-load-balancers": ""}}}),
		"node-selector": asking({"node-selector": "edge"}),
		"provider-id": nodes_with(conf({"manage-security-groups": true}), {"spec": {"providerID": "rke2://node"}}),
		"quota-member": fixture.with_quota(conf({}), "openstack.loadbalancer_quotas", "member", 2),
		"quota-floatingip": fixture.with_quota(conf({}), "openstack.network_quotas", "floatingip", 0),
		"switched-off": conf({"enabled": false}),
		"no-octavia": fixture.missing(conf({}), "openstack.loadbalancers", "absent"),
	}
	keys(snapshot) == {want}
	not contains(min(said(snapshot)), "<undefined>")
}

test_fires_only_for_the_class_where_cloud_conf_has_the_right_method if keys(fixture.annotated(ovn, {"class": "typo"})) == {"class"}

test_fires_for_what_stops_sharing if {
	keys(shared) == {"listener-port", "shared-without-address"}
	"max-shared-lb" in keys(fixture.with_cloud_conf(shared, {"max-shared-lb": 1}))
	"internal-shared" in keys(fixture.with_cloud_conf(shared, {"internal-lb": true}))
}

test_fires_as_a_warning_for_a_new_service if {
	some finding in rule.findings with input as change(asking({"subnet-id": "typo"}), {"metadata": {"creationTimestamp": fixture.just_now}})
	finding.severity == "warning"
}

test_quiet[name] if {
	some name, snapshot in {
		"plain": conf({}),
		"ovn": ovn,
		"a class overrides cloud.conf": json.patch(classed({"subnet-id": "subnet-4"}), [{
			"op": "add",
			"path": "/kubernetes/cloud_controllers/0/config/loadbalancer/subnet-id",
			"value": "typo",
		}]),
		"subnets are unknown": fixture.missing(asking({"subnet-id": "typo"}), "openstack.subnets", "failed"),
		"external networks are unknown": fixture.first_release(asking({"floating-network-id": "public"})),
		"a free internal address": change(private, {"spec": {"loadBalancerIP": "10.0.1.50"}}),
		"an internal Service needs no floating IP": fixture.with_quota(private, "openstack.network_quotas", "floatingip", 0),
		"already built": fixture.annotated(fixture.with_cloud_conf(fixture.balanced, {}), {"subnet-id": "typo"}),
	}
	keys(snapshot) == set()
}

test_fires_where_the_controller_chose_another_external_network if {
	subject := {"kind": "Service", "namespace": "default", "name": "web"}
	snapshot := fixture.with_event(conf({}), subject, "SyncLoadBalancerFailed", "External network ext-2 is not reachable from subnet subnet-4")
	contains(min(said(snapshot)), "ext-2, which the cloud controller chose because floating-network-id is not set")
}

flavored(snapshot, wanted, enabled) := fixture.add(
	fixture.annotated(snapshot, {"flavor-id": wanted}),
	"openstack.octavia_flavors", [{"id": "1", "name": "large", "enabled": enabled}],
)

test_fires_for_a_flavor_that_is_not_offered if {
	contains(min(said(flavored(conf({}), "1", false))), "is disabled")
	contains(min(said(flavored(conf({}), "large", true))), "does not have")
}

test_quiet_for_a_flavor_that_is_offered_ignored_or_unread if {
	said(flavored(conf({}), "1", true)) == set()
	said(flavored(ovn, "2", true)) == set()
	said(fixture.missing(flavored(conf({}), "2", true), "openstack.octavia_flavors", "forbidden")) == set()
}
