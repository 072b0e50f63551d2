package rules.probes.unexpected_pass_test

import data.lib.fixture
import data.rules.probes.unexpected_pass

_unrouted := fixture.remove_routes(fixture.remove_routes(fixture.healthy, "10.244.2."), "fd00:244:0:2:")

_contradicted(snapshot) := {[each.rule, each.key] | some finding in found; some each in finding.contradicts} if {
	found := unexpected_pass.findings with input as snapshot
}

test_fires_and_holds_only_the_family_that_passed if {
	snapshot := fixture.probed(_unrouted, {})
	_contradicted(snapshot) == {["routes/missing-route", "router 10.244.2.0/24"]}
}

test_fires_for_security_groups_that_are_not_enforced if {
	snapshot := fixture.probed(fixture.set_ingress(fixture.healthy, [fixture.rule({"remote_ip_prefix": "10.0.1.0/24"})]), {})
	["connectivity/pod-traffic", "port-1 ingress IPv4 error"] in _contradicted(snapshot)
}

test_quiet_when_packets_are_lost_as_predicted if {
	unexpected_pass.findings == set() with input as fixture.probed(_unrouted, {"pod 1 2": "lost", "pod 3 2": "lost"})
	unexpected_pass.findings == set() with input as fixture.probed(_unrouted, {"pod 1 2": "lost"})
}

test_quiet_when_the_node_was_not_reached_at_all if {
	unexpected_pass.findings == set() with input as fixture.probed(_unrouted, {"pod 1 2": "unknown", "pod 3 2": "unknown"})
}

test_quiet_when_only_other_ports_are_closed if {
	open := fixture.rule({"remote_ip_prefix": "10.0.0.0/8", "protocol": "tcp", "port_range_min": 18080, "port_range_max": 18080})
	unexpected_pass.findings == set() with input as fixture.probed(fixture.set_ingress(fixture.healthy, [open]), {})
}
