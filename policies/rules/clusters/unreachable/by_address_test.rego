package rules.clusters.unreachable_test

import data.lib.fixture
import data.rules.clusters.unreachable as rule

# A keepalived address on all three servers, behind a floating IP. Its own port has no security group.
virtual := snapshot if {
	reserving := object.union(fixture.healthy.openstack.ports[0], {
		"id": "vip", "name": "vip", "device_id": "", "device_owner": "", "security_groups": [], "allowed_address_pairs": [],
		"fixed_ips": [object.union(fixture.healthy.openstack.ports[0].fixed_ips[0], {"ip_address": "10.0.1.9"})],
	})
	paired := fixture.set_pairs(fixture.set_pairs(fixture.set_pairs(fixture.healthy, 1, ["10.0.1.9"]), 2, ["10.0.1.9"]), 3, ["10.0.1.9"])
	floating := object.union(fixture.floating_ip("api", "vip"), {"floating_ip_address": "203.0.113.9", "fixed_ip_address": "10.0.1.9"})
	routed := fixture.change(paired, "openstack.routers", "router", {"external_gateway_info": {"network_id": "public"}})
	exposed := fixture.add(fixture.add(routed, "openstack.ports", [reserving]), "openstack.floatingips", [floating])
	unread := fixture.missing(exposed, "kubernetes.nodes", "failed")
	snapshot := object.union(unread, {"cluster": {"unreachable": "timeout", "api_address": "203.0.113.9", "api_port": 6443}})
}

admitting(fields) := fixture.change(virtual, "openstack.security_groups", "nodes", {"security_group_rules": [fixture.rule(fields)]})

stopped(snapshot, n) := fixture.change(snapshot, "openstack.servers", $"server-{n}", {"status": "SHUTOFF"})

verdicts(snapshot) := {[finding.severity, finding.cause] | some finding in found} if {
	found := rule.findings with input as snapshot
}

test_quiet_with_an_open_way_and_says_that_the_cause_is_unknown if {
	verdicts(admitting({})) == set()
	some notice in rule.notices with input as admitting({})
	contains(notice, "does not answer is unknown")
	contains(notice, "node-1")
}

test_fires_as_an_error_only_without_a_quorum if {
	cause := "A server behind the API server's address is not running"
	verdicts(stopped(admitting({}), 1)) == {["warning", cause]}
	verdicts(stopped(stopped(admitting({}), 1), 2)) == {["error", cause]}
}

test_a_rule_for_some_clients_is_no_cause if {
	verdicts(admitting({"remote_ip_prefix": "198.51.100.0/24"})) == {["warning", "The API server admits only some clients"]}
	verdicts(admitting({"remote_ip_prefix": "10.0.1.0/24"})) == {["error", "The way to the API server is blocked"]}
	verdicts(admitting({"remote_group_id": "nodes"})) == {["error", "The way to the API server is blocked"]}
}

test_one_disabled_port_is_no_cause if {
	one := fixture.change(admitting({}), "openstack.ports", "port-1", {"admin_state_up": false})
	verdicts(one) == {["warning", "The way to one of the API servers is blocked"]}
}

test_an_address_on_two_networks_is_not_judged if {
	twin := object.union(fixture.healthy.openstack.ports[0], {"id": "twin", "network_id": "other"})
	both := object.union(fixture.add(stopped(virtual, 1), "openstack.ports", [twin]), {"cluster": {"api_address": "10.0.1.11"}})
	verdicts(both) == set()
	some notice in rule.notices with input as both
	contains(notice, "several networks")
}
