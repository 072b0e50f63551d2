package rules.connectivity.network_path_test

import data.lib.fixture
import data.rules.connectivity.network_path as rule

found(snapshot) := {[object.get(finding.evidence, "reason", finding.key), finding.severity] | some finding in findings} if {
	findings := rule.findings with input as snapshot
	not contains(json.marshal(findings), "undefined")
}

subnet(snapshot, fields) := fixture.change(snapshot, "openstack.subnets", "subnet-4", fields)

host_route(snapshot, destination, nexthop) := subnet(snapshot, {"host_routes": [{"destination": destination, "nexthop": nexthop}]})

router(snapshot, fields) := fixture.change(snapshot, "openstack.routers", "router", fields)

no_gateway(snapshot) := router(snapshot, {"external_gateway_info": null})

healthy := fixture.healthy

controlled := fixture.replace_all(fixture.published, "kubernetes.services", [])

two_subnets := fixture.with_second_subnet(healthy)

with_appliance(snapshot) := fixture.add(snapshot, "openstack.ports", [object.union(fixture.port(9), {"port_security_enabled": false})])

private_vlan(fields) := fixture.replace_all(healthy, "openstack.ports", [object.union(port, {key: value |
	some key, value in fields
	port.device_owner == "compute:nova"
}) |
	some port in healthy.openstack.ports
])

pulling(snapshot) := fixture.add(snapshot, "kubernetes.daemonsets", [{
	"metadata": {"namespace": "kube-system", "name": "kube-proxy"},
	"spec": {"template": {"spec": {"containers": [{"name": "proxy", "image": "registry.k8s.io/kube-proxy:v1.34.0"}]}}},
}])

egress_only_to(range) := fixture.replace_all(controlled, "openstack.security_groups", [fixture.group("nodes", [
	fixture.rule({"direction": "egress", "remote_ip_prefix": range}),
])])

test_fires_an_error[name] if {
	some name, [snapshot, reason] in {
		"host route for all pods": [host_route(healthy, "10.244.0.0/16", "10.0.1.250"), "host-route"],
		"host route for half of the last node's pods": [host_route(healthy, "10.244.3.128/25", "10.0.1.250"), "host-route"],
		"host route for all pods to one node": [host_route(healthy, "10.244.0.0/16", "10.0.1.12"), "host-route"],
		"host route for one node's address": [host_route(healthy, "10.0.1.13/32", "10.0.1.250"), "host-route"],
		"default host route": [host_route(fixture.remove_routes(healthy, ""), "0.0.0.0/0", "10.0.1.250"), "host-route"],
		"gateway that nothing holds": [subnet(healthy, {"gateway_ip": "10.0.1.254"}), "wrong-gateway"],
		"no gateway address": [subnet(healthy, {"gateway_ip": null}), "wrong-gateway"],
		"a node is the gateway": [subnet(two_subnets, {"gateway_ip": "10.0.1.11"}), "gateway-drops"],
		"no external gateway": [no_gateway(controlled), "no-gateway"],
		"no translation": [router(controlled, {"external_gateway_info": {"enable_snat": false}}), "no-snat"],
		"router detached": [fixture.remove(controlled, "openstack.ports", "router-port-4"), "no-router"],
		"default route to nowhere": [fixture.add_route(healthy, "0.0.0.0/0", "10.0.1.250"), "next-hop"],
		"router disabled under a tunnel": [router(two_subnets, {"admin_state_up": false}), "router-down"],
		"one node's address routed away": [fixture.add_route(two_subnets, "10.0.2.13/32", "10.0.1.250"), "next-hop"],
		"isolated ports": [private_vlan({"pvlan_type": "isolated"}), "private-vlan"],
	}
	[reason, "error"] in found(snapshot)
}

test_quiet_once_the_controller_has_worked_without_translation if {
	untranslated := router(fixture.published, {"external_gateway_info": {"enable_snat": false}, "updated_at": "2025-12-31T00:00:00Z"})
	not ["no-snat", "error"] in found(untranslated)
	["no-snat", "error"] in found(router(untranslated, {"updated_at": "2026-01-01T13:00:00Z"}))
}

test_fires_a_warning[name] if {
	some name, [snapshot, reason] in {
		"public images, and no gateway": [no_gateway(pulling(healthy)), "no-gateway"],
		"egress only inside": [egress_only_to("10.0.1.0/24"), "egress"],
	}
	found(snapshot) == {[reason, "warning"]}
}

test_quiet[name] if {
	some name, snapshot in {
		"healthy": fixture.published,
		"two subnets": two_subnets,
		"cut off on purpose": no_gateway(healthy),
		"a VPN server leads out": no_gateway(fixture.add_route(with_appliance(controlled), "192.168.0.0/16", "10.0.1.19")),
		"an appliance is the gateway": subnet(with_appliance(controlled), {"gateway_ip": "10.0.1.19"}),
		"a host route to the router": host_route(healthy, "10.244.0.0/16", "10.0.1.1"),
		"a host route for other traffic": host_route(healthy, "192.168.0.0/16", "10.0.1.250"),
		"one community": private_vlan({"pvlan_type": "community", "pvlan_community": "cluster"}),
		"egress to the cloud's range": egress_only_to("198.51.100.0/24"),
		"another rule has a missing route": fixture.remove_routes(healthy, "10.244.2"),
		"another rule has a disabled router with the pods' routes": router(healthy, {"admin_state_up": false}),
	}
	found(snapshot) == set()
}

test_a_vlan_may_have_a_physical_gateway if {
	vlan := fixture.change(fixture.remove(controlled, "openstack.ports", "router-port-4"), "openstack.networks", "net", {"mtu": 1500})
	found(vlan) == set()
}

test_subnets_that_no_router_joins if {
	found(fixture.remove(two_subnets, "openstack.ports", "router-port-far")) == {["no-route", "error"], ["no-router", "error"]}
}

test_a_disabled_port_is_enabled if {
	snapshot := fixture.change(two_subnets, "openstack.ports", "router-port-far", {"admin_state_up": false})
	fixture.planned(rule.findings) == {"port.enable router-port-far"} with input as snapshot
}
