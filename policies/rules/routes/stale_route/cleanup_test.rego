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
