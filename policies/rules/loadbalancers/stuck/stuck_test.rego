package rules.loadbalancers.stuck_test

import data.lib.fixture
import data.rules.loadbalancers.stuck as rule

test_fires_for_error if {
	snapshot := fixture.change(fixture.balanced, "openstack.loadbalancers", "web", {"provisioning_status": "ERROR"})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
}

test_fires_for_a_pending_member if {
	snapshot := fixture.change(fixture.balanced, "openstack.members", "web-10.0.1.13", {"provisioning_status": "PENDING_UPDATE"})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
	min(found).message == "its member web-10.0.1.13 has been PENDING_UPDATE since 2026-01-01T12:00:00"
}

pending_listener(created_at) := fixture.change(fixture.balanced, "openstack.listeners", "web-listener", {
	"provisioning_status": "PENDING_CREATE",
	"created_at": created_at,
})

test_fires_with_the_setting_for_parts_that_one_request_left_unbuilt if {
	together := rule.findings with input as pending_listener("2026-01-01T12:00:01")
	contains(min(together).advice[0], "provider-requires-serial-api-calls=true")
	later := rule.findings with input as pending_listener("2026-01-01T12:30:00")
	contains(min(later).advice, "reset its status")
}

test_quiet_within_the_grace_period if {
	snapshot := fixture.change(
		fixture.balanced,
		"openstack.loadbalancers",
		"web",
		{"provisioning_status": "PENDING_UPDATE", "updated_at": fixture.just_now},
	)
	rule.findings == set() with input as snapshot
}

test_quiet_when_only_offline if {
	snapshot := fixture.change(fixture.balanced, "openstack.loadbalancers", "web", {"operating_status": "OFFLINE"})
	rule.findings == set() with input as snapshot
}

test_quiet_for_a_users_own if {
	snapshot := fixture.with_load_balancer(fixture.balanced, "old", {"name": "mine", "description": "", "provisioning_status": "ERROR"})
	rule.findings == set() with input as snapshot
}

test_fires_without_advising_a_failover_on_ovn if {
	fields := {"provisioning_status": "ERROR", "provider": "ovn"}
	some finding in rule.findings with input as fixture.change(fixture.balanced, "openstack.loadbalancers", "web", fields)
	not contains(finding.advice, "failover")
}
