package rules.loadbalancers.local_without_monitor_test

import data.lib.fixture
import data.rules.loadbalancers.local_without_monitor as rule

local := fixture.change(fixture.balanced, "kubernetes.services", "web", {"spec": {"externalTrafficPolicy": "Local"}})

test_fires_without_a_monitor if {
	found := rule.findings with input as local
	count(found) == 1
	fixture.planned(found) == set()
}

test_fires_for_a_null_monitor if {
	snapshot := fixture.change(local, "openstack.pools", "web-pool", {"healthmonitor_id": null})
	count(rule.findings) == 1 with input as snapshot
}

test_quiet_without_a_pool if {
	snapshot := fixture.remove(local, "openstack.pools", "web-pool")
	rule.findings == set() with input as snapshot
}

test_quiet_with_a_monitor if {
	snapshot := fixture.change(local, "openstack.pools", "web-pool", {"healthmonitor_id": "monitor"})
	rule.findings == set() with input as snapshot
}

test_quiet_for_policy_cluster if {
	snapshot := fixture.balanced
	rule.findings == set() with input as snapshot
}
