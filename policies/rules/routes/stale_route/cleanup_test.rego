package rules.routes.stale_route_test

import data.lib.fixture
import data.rules.routes.stale_route as rule

test_cleanup_removes_only_dead_routes_on_its_network if {
	one_left := fixture.add(fixture.deleted(fixture.healthy), "openstack.ports", [fixture.port(3)])
	elsewhere := {"destination": "10.245.1.0/24", "nexthop": "10.0.2.11"}
	snapshot := json.patch(one_left, [{"op": "add", "path": "/openstack/routers/0/routes/-", "value": elsewhere}])
	found := rule.findings with input as snapshot with data.user as fixture.cleaning
	{finding.actions[0].params.nexthop | some finding in found} == {"10.0.1.11", "10.0.1.12", "fd00:1::11", "fd00:1::12"}
}

gone := fixture.deleted(fixture.healthy)

appliance(fields) := fixture.add(gone, "openstack.ports", [object.union(fixture.port(9), fields)])

pairs(range) := {"allowed_address_pairs": [{"ip_address": range, "mac_address": "fa:16:3e:00:00:09"}]}

held(snapshot) := {action.params.destination | some finding in found; some action in finding.actions; action.needs != []} if {
	found := rule.findings with input as snapshot with data.user as fixture.cleaning
}

test_cleanup_holds_a_route_that_is_not_a_pod_route[name] if {
	some name, snapshot in {
		"a pair for every address": appliance(pairs("0.0.0.0/0")),
		"a pair around the next hop": appliance(pairs("10.0.1.248/29")),
		"no port security": appliance({"port_security_enabled": false}),
		"a VLAN": fixture.change(gone, "openstack.networks", "net", {"provider:network_type": "vlan"}),
		"a network whose type is hidden": gone,
	}
	held(fixture.add_route(snapshot, "192.168.0.0/16", "10.0.1.250")) == {"192.168.0.0/16"}
}

test_cleanup_removes_any_dead_route_from_a_tunnelled_network if {
	tunnelled := fixture.change(gone, "openstack.networks", "net", {"provider:network_type": "geneve"})
	held(fixture.add_route(tunnelled, "192.168.0.0/16", "10.0.1.250")) == set()
}

test_cleanup_holds_even_a_pod_route_whose_next_hop_a_narrow_pair_covers if {
	held(appliance(pairs("10.0.1.10/31"))) == {"10.244.1.0/24"}
}
