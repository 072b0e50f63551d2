package rules.loadbalancers.no_serving_member_test

import data.lib.fixture
import data.rules.loadbalancers.no_serving_member as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

all_members(fields) := fixture.replace_all(fixture.balanced, "openstack.members", [object.union(member, fields) |
	some member in fixture.balanced.openstack.members
])

stopped := fixture.replace_all(fixture.balanced, "openstack.servers", [object.union(fixture.server(n), {"status": "SHUTOFF"}) |
	some n in [1, 2, 3]
])

test_fires[why] if {
	some why, snapshot in {
		"all members fail their health checks": all_members({"operating_status": "ERROR"}),
		"all members are disabled": all_members({"admin_state_up": false}),
		"all members have weight 0": all_members({"weight": 0}),
		"all members are on servers that do not run": stopped,
		"its pool is empty": fixture.replace_all(fixture.balanced, "openstack.members", []),
	}
	said(snapshot) == {$"port 80 of its load balancer has no member that serves: {why}"}
}

test_quiet[name] if {
	some name, snapshot in {
		"one fails": fixture.change(fixture.balanced, "openstack.members", "web-10.0.1.11", {"operating_status": "ERROR"}),
		"no reports": all_members({"operating_status": "OFFLINE"}),
		"a moment ago": all_members({"operating_status": "ERROR", "updated_at": fixture.just_now}),
	}
	said(snapshot) == set()
}
