package rules.routes.headroom_test

import data.lib.fixture
import data.rules.routes.headroom as rule

limit(routes) := {"params": {"routes": {"headroom": {"limit": routes}}}}

test_fires_counting_the_routes_still_lacking if {
	some finding in rule.findings with input as fixture.remove_routes(fixture.healthy, "fd00") with data.user as limit(5)
	finding.evidence == {"routes": 3, "needed": 6, "limit": 5}
}

test_fires_on_the_clouds_quota if {
	snapshot := fixture.add(fixture.healthy, "openstack.network_quotas", [{"id": "router_route", "limit": 7}])
	count(rule.findings) == 1 with input as snapshot
}

test_quiet_with_room if rule.findings == set() with input as fixture.healthy

test_quiet_where_the_limit_was_plainly_raised if {
	rule.findings == set() with input as fixture.healthy with data.user as limit(5)
}
