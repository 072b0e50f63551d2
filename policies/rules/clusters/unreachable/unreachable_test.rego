package rules.clusters.unreachable_test

import data.lib.fixture
import data.rules.clusters.unreachable as rule

status := {
	"apiServerLoadBalancer": {"id": "api", "name": "api", "ip": "203.0.113.9"},
	"router": {"id": "router"}, "network": {"id": "net"}, "externalNetwork": {"id": "public"},
}

down := snapshot if {
	managed := fixture.cluster_api("v1beta1")
	with_status := fixture.change(
		managed,
		"kubernetes.openstackclusters",
		managed.kubernetes.openstackclusters[0].metadata.name,
		{"status": status},
	)
	balanced := fixture.with_load_balancer(with_status, "api", {})
	address := object.union(
		fixture.floating_ip("api", balanced.openstack.loadbalancers[0].vip_port_id),
		{"floating_ip_address": "203.0.113.9"},
	)
	routed := fixture.change(balanced, "openstack.routers", "router", {"external_gateway_info": {"network_id": "public"}})
	owned := fixture.change(routed, "openstack.networks", "net", {"project_id": routed.cloud.project_id})
	unread := fixture.missing(fixture.add(owned, "openstack.floatingips", [address]), "kubernetes.nodes", "failed")
	snapshot := object.union(unread, {"cluster": {"unreachable": "connection refused", "capi_cluster": "fleet/prod"}})
}

causes(snapshot) := {finding.cause | some finding in found} if {
	found := rule.findings with input as snapshot
}

test_it_does_not_apply_to_a_cluster_that_answers if {
	rule.not_applicable with input as fixture.healthy
	rule.skipped == set() with input as fixture.healthy
}

test_a_management_cluster_names_the_clusters_that_it_leaves_out if {
	managed := fixture.cluster_api("v1beta1")
	rule.notices == set() with input as managed
	notices := rule.notices with input as fixture.replace_all(managed, "kubernetes.machines", [])
	contains(min(notices), "--capi-clusters")
}

test_fires_as_an_effect_while_the_provider_has_not_finished if {
	empty := fixture.replace_all(down, "kubernetes.machines", [])
	name := empty.kubernetes.openstackclusters[0].metadata.name
	unbuilt := fixture.change(empty, "kubernetes.openstackclusters", name, {"status": {"ready": false}})
	found := rule.findings with input as fixture.replace_all(unbuilt, "openstack.floatingips", [])
	[link.rule | some finding in found; some link in finding.caused_by] == ["machines/not-ready"]
}

test_quiet_about_what_cluster_api_has_deleted if {
	gone := fixture.remove(down, "openstack.loadbalancers", "api")
	causes(gone) == {"The API server's load balancer is gone"}
	deleted := {"metadata": {"deletionTimestamp": fixture.long_ago}}
	causes(fixture.change(gone, "kubernetes.clusters", gone.kubernetes.clusters[0].metadata.name, deleted)) == set()
}

test_quiet_and_skipped_while_the_cloud_is_in_order if {
	causes(down) == set()
	count(rule.skipped) == 1 with input as down
}

test_fires_for_each_fault[cause] if {
	some cause, [source, id, fields] in {
		"The API server's load balancer has failed": ["openstack.loadbalancers", "api", {"provisioning_status": "ERROR"}],
		"The API server's load balancer is disabled": ["openstack.listeners", "api-listener", {"admin_state_up": false}],
		"The API server's floating IP is detached": ["openstack.floatingips", "ip-api", {"port_id": null}],
		"The server of a control plane Machine is not running": ["openstack.servers", "server-1", {"status": "SHUTOFF"}],
		"The port of a worker Machine is disabled": ["openstack.ports", "port-2", {"admin_state_up": false}],
		"The cluster's router is disabled": ["openstack.routers", "router", {"admin_state_up": false}],
		"The cluster's router has no gateway": ["openstack.routers", "router", {"external_gateway_info": null}],
	}
	causes(fixture.change(down, source, id, fields)) == {cause}
}

test_what_is_gone_is_named if {
	causes(fixture.remove(down, "openstack.loadbalancers", "api")) == {"The API server's load balancer is gone"}
	causes(fixture.remove(down, "openstack.servers", "server-2")) == {"The server of a worker Machine is gone"}
	causes(fixture.replace_all(down, "openstack.members", [])) == {"No API server answers the load balancer"}
	causes(fixture.replace_all(down, "openstack.ports", [])) == {"The cluster's router is not on its network"}
}

test_a_list_that_is_unknown_proves_nothing[source] if {
	some source in ["openstack.loadbalancers", "openstack.members", "openstack.servers", "openstack.ports", "openstack.floatingips"]
	causes(fixture.missing(down, source, "forbidden")) == set()
}
