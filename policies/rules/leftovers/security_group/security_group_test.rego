package rules.leftovers.security_group_test

import data.lib.fixture
import data.rules.leftovers.security_group as rule

open_rule := {"security_group_rules": [fixture.rule({"port_range_min": 30080, "remote_ip_prefix": "0.0.0.0/0"})]}

twin := fixture.change(fixture.with_neighbour(fixture.balanced), "openstack.subnets", "other-4", {"cidr": "10.0.1.0/24"})

theirs := {"vip_network_id": "other", "members": [["other-4", "10.0.2.19"]]}

test_fires_on_our_nodes if {
	snapshot := fixture.with_service_group(fixture.balanced, "old", {}, {"port-1"})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"security-group.delete sg-old", "port.remove-security-group port-1"}
}

test_fires_when_unattached_and_naming_our_subnet if {
	snapshot := fixture.with_service_group(fixture.balanced, "old", {}, set())
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"security-group.delete sg-old"}
}

test_cleanup_knows_it_by_the_member_ports if {
	snapshot := fixture.deleted(fixture.with_service_group(fixture.balanced, "web", open_rule, set()))
	found := rule.findings with input as snapshot with data.user as fixture.cleaning
	count(found) == 1
	fixture.planned(found) == {"security-group.delete sg-web"}
}

test_quiet_while_its_service_exists if {
	snapshot := fixture.with_service_group(fixture.balanced, "web", {}, {"port-1"})
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_on_any_other_port if {
	snapshot := fixture.with_service_group(fixture.with_neighbour(fixture.balanced), "old", {}, {"port-1", "port-9"})
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_while_young if {
	snapshot := fixture.with_service_group(fixture.balanced, "old", {"created_at": fixture.just_now}, {"port-1"})
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_when_a_peer_has_its_service if {
	snapshot := object.union(
		fixture.with_service_group(fixture.balanced, "old", {}, set()),
		{"peers": [fixture.peer([], [fixture.service("old")])]},
	)
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_when_a_namesakes_load_balancer_needs_it if {
	snapshot := fixture.with_service_group(fixture.with_load_balancer(twin, "old", theirs), "old", {}, set())
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_but_skipped_when_a_namesake_has_the_same_range if {
	snapshot := fixture.with_service_group(fixture.with_load_balancer(twin, "api", theirs), "old", {}, set())
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 1 with input as snapshot
}

test_quiet_but_skipped_with_only_a_name if {
	snapshot := fixture.with_service_group(fixture.balanced, "old", open_rule, set())
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 1 with input as snapshot
}
