package rules.routes.missing_route_test

import data.lib.fixture
import data.rules.routes.missing_route as rule

missing := fixture.remove_routes(fixture.healthy, "10.244.2.")

none := fixture.remove_routes(fixture.healthy, "")

found(snapshot) := outline if outline := fixture.outline(rule.findings) with input as snapshot

adds := [["node-2", "", ["router.add-route"]]]

test_fires_with_the_route_to_add if {
	found(missing) == adds
	some finding in rule.findings with input as missing
	finding.actions[0].params == {"destination": "10.244.2.0/24", "nexthop": "10.0.1.12"}
}

test_fires_under_a_wider_route_and_leaves_it if found(fixture.add_route(missing, "10.0.0.0/8", "10.0.1.250")) == adds

test_fires_when_only_half_is_routed if found(fixture.add_route(missing, "10.244.2.0/25", "10.0.1.12")) == adds

test_fires_for_two_nodes_with_one_range if {
	twins := fixture.change(fixture.healthy, "kubernetes.nodes", "node-3", {"spec": {"podCIDRs": ["10.244.2.0/24"]}})
	found(twins) == [["node-2", "", []], ["node-3", "", []]]
}

test_fires_with_the_pair_first if {
	found(fixture.set_pairs(missing, 2, [])) == [["node-2", "", ["port.add-address-pair", "router.add-route"]]]
}

test_fires_when_a_whole_family_is_gone if count(found(fixture.remove_routes(fixture.healthy, "fd00"))) == 3

test_fires_without_any_route_once_something_says_routed[name] if {
	condition := {"type": "NetworkUnavailable", "status": "False", "reason": "RouteCreated"}
	controller := {
		"flags": {"cluster-cidr": "10.244.0.0/16,fd00:244::/56"},
		"config": {"route": {"router-id": "router"}},
	}
	some name, snapshot in {
		"condition": fixture.change(none, "kubernetes.nodes", "node-1", {"status": {"conditions": [condition]}}),
		"controller": fixture.add(none, "kubernetes.cloud_controllers", [controller]),
	}
	count(found(snapshot)) == 6
}

test_skipped_without_any_route if {
	found(none) == []
	count(found(none)) == 6 with data.user as fixture.flags({"pod_network": "routed"})
	some reason in rule.skipped with input as none
	contains(reason, "--pod-network")
}

test_fires_for_a_viewer if {
	viewer := fixture.missing(missing, "kubernetes.daemonsets", "forbidden")
	found(viewer) == adds
	rule.skipped == set() with input as viewer
}

test_the_next_hop_is_the_address_on_the_router if {
	storage := object.union(fixture.port(2), {
		"id": "storage", "network_id": "storage",
		"fixed_ips": [{"subnet_id": "storage", "ip_address": "192.168.0.2"}],
	})
	addresses := [{"type": "InternalIP", "address": address} | some address in ["192.168.0.2", "10.0.1.12"]]
	two_ports := fixture.add(missing, "openstack.ports", [storage])
	snapshot := fixture.change(two_ports, "kubernetes.nodes", "node-2", {"status": {"addresses": addresses}})
	some finding in rule.findings with input as snapshot
	finding.actions[0].params.nexthop == "10.0.1.12"
}

test_quiet[name] if {
	some name, snapshot in {
		"healthy": fixture.healthy,
		"two halves": fixture.add_route(
			fixture.add_route(missing, "10.244.2.0/25", "10.0.1.12"),
			"10.244.2.128/25", "10.0.1.12",
		),
		"a wider route to the node": fixture.add_route(missing, "10.244.0.0/16", "10.0.1.12"),
		"another spelling": fixture.add_route(
			fixture.remove_routes(fixture.healthy, "fd00:244:0:2"),
			"FD00:0244:0:2:0::/64", "fd00:1:0::12",
		),
	}
	found(snapshot) == []
	rule.skipped == set() with input as snapshot
}

test_quiet_in_an_overlay if {
	rule.not_applicable with input as missing with data.user as fixture.flags({"pod_network": "overlay"})
}

test_info_while_the_node_waits_for_its_route if {
	joining := fixture.change(missing, "kubernetes.nodes", "node-2", {
		"metadata": {"creationTimestamp": fixture.just_now},
		"status": {"conditions": [{"type": "Ready", "status": "True"}, {"type": "NetworkUnavailable", "status": "True"}]},
	})
	found(joining) == [["node-2", "info", []]]
}

test_skipped_for_a_node_that_cannot_be_matched if {
	snapshot := fixture.change(fixture.reporting(missing, 2, ["10.0.1.99"]), "kubernetes.nodes", "node-2", {"spec": {"providerID": ""}})
	some reason in rule.skipped with input as snapshot
	contains(reason, "node-2")
}

test_skipped_for_a_router_that_does_not_exist if {
	rule.findings == set() with input as missing with data.user as fixture.flags({"routers": ["typo"]})
	count(rule.skipped) == 1 with input as missing with data.user as fixture.flags({"routers": ["typo"]})
}

# The IPv4 subnet's gateway is a second router, `edge`, with these routes. The pods' router is beside it, at 10.0.1.2.
behind_edge(routes) := fixture.add(with_port, "openstack.routers", [edge]) if {
	edge := object.union(fixture.healthy.openstack.routers[0], {"id": "edge", "name": "edge", "routes": routes})
	moved := fixture.change(fixture.healthy, "openstack.ports", "router-port-4", {"fixed_ips": [{
		"subnet_id": "subnet-4",
		"ip_address": "10.0.1.2",
	}]})
	port := object.union(fixture.healthy.openstack.ports[3], {"id": "edge-port", "device_id": "edge"})
	with_port := fixture.add(moved, "openstack.ports", [port])
}

via(nexthop) := [{"destination": "10.244.0.0/16", "nexthop": nexthop}]

host_routes(snapshot, routes) := fixture.change(snapshot, "openstack.subnets", "subnet-4", {"host_routes": routes})

test_fires_when_the_nodes_send_to_another_router[name] if {
	some name, snapshot in {
		"the gateway": behind_edge([]),
		"a gateway with a route elsewhere": behind_edge(via("10.0.1.250")),
		"a host route for one node only": host_routes(behind_edge([]), [{"destination": "10.244.1.0/24", "nexthop": "10.0.1.2"}]),
	}
	found(snapshot) == [["cluster-v4", "", []]]
}

test_quiet_when_the_traffic_gets_to_the_routes[name] if {
	some name, snapshot in {
		"by a host route": host_routes(behind_edge([]), via("10.0.1.2")),
		"from the gateway": behind_edge(via("10.0.1.2")),
		"on both routers": behind_edge([{"destination": $"10.244.{n}.0/24", "nexthop": $"10.0.1.1{n}"} | some n in [1, 2, 3]]),
	}
	found(snapshot) == []
}

test_fires_with_the_controllers_reason if {
	refusal := "Unrecognized attribute(s) 'allowed_address_pairs'"
	lost := fixture.remove_routes(fixture.healthy, "10.244.2.")
	refused := fixture.with_event(lost, {"kind": "Node", "name": "node-2"}, "FailedToCreateRoute", refusal)
	found := rule.findings with input as refused
	startswith(fixture.advice(min(found)), "This cloud has no allowed address pairs")
	count(min(found).actions) > 0
}
