package lib.routing_test

import data.lib.fixture
import data.lib.routing

route := {"destination": "10.244.2.0/24", "nexthop": "10.0.1.19"}

broken := fixture.add_route(fixture.healthy, route.destination, route.nexthop)

test_the_worked_example if {
	[routing.astray, routing.behind("router", route.nexthop), routing.removal("router", route).needs] == [
		[{"router_id": "router", "route": route, "range": "10.244.2.0/24", "name": "node-2"}],
		{"kind": "dead", "label": "an address that no port has"},
		[],
	] with input as broken
}

with_port := fixture.add(broken, "openstack.ports", [fixture.port(9)])

test_tells_who_has_the_next_hop[kind] if {
	building := object.union(fixture.server(9), {"status": "BUILD", "updated": fixture.just_now})
	some kind, [snapshot, nexthop] in {
		"node": [broken, "10.0.1.11"],
		"other": [with_port, route.nexthop],
		"server": [fixture.add(with_port, "openstack.servers", [fixture.server(9)]), route.nexthop],
		"changing": [fixture.add(with_port, "openstack.servers", [building]), route.nexthop],
	}
	routing.behind("router", nexthop).kind == kind with input as snapshot
}

test_a_next_hop_is_not_dead_while_something_could_answer[name] if {
	some name, snapshot in {
		"a pair around it": fixture.set_pairs(broken, 1, ["10.0.1.16/29"]),
		"a pair for every address": fixture.set_pairs(broken, 1, ["0.0.0.0/0"]),
		"no port security": fixture.change(broken, "openstack.ports", "port-1", {"port_security_enabled": false}),
		"a flat network": fixture.change(broken, "openstack.networks", "net", {"provider:network_type": "flat"}),
		"a shared network": fixture.change(broken, "openstack.networks", "net", {"shared": true}),
	}
	[
		routing.behind("router", route.nexthop).kind,
		routing.removal("router", route).needs,
	] == ["unproven", ["disruptive"]] with input as snapshot
}

test_a_next_hop_is_dead_beside_what_cannot_answer[name] if {
	unbound := object.union(fixture.port(8), {"device_id": "", "device_owner": "", "status": "DOWN", "port_security_enabled": false})
	some name, snapshot in {
		"a pair elsewhere": fixture.set_pairs(broken, 1, ["10.0.1.200/29"]),
		"an unbound port": fixture.add(broken, "openstack.ports", [unbound]),
	}
	routing.behind("router", route.nexthop).kind == "dead" with input as snapshot
}

test_a_route_comes_after_its_pair if {
	actions := routing.addition("router", "node-2", "10.244.2.0/24") with input as fixture.set_pairs(fixture.healthy, 2, [])
	[action.verb | some action in actions] == ["port.add-address-pair", "router.add-route"]
}

test_a_host_route_wins_over_the_gateway if {
	subnet := {"gateway_ip": "10.0.1.1", "host_routes": [{"destination": "10.244.0.0/16", "nexthop": "10.0.1.2"}]}
	[routing.first_hop(subnet, "10.244.1.0/24"), routing.first_hop(subnet, "192.0.2.1")] == ["10.0.1.2", "10.0.1.1"]
}
