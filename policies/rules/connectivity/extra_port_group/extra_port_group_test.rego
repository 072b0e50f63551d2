package rules.connectivity.extra_port_group_test

import data.lib.fixture
import data.rules.connectivity.extra_port_group as rule

base := fixture.cluster_api("v1beta2")

carrying(snapshot, groups) := fixture.change(
	fixture.add(snapshot, "openstack.security_groups", groups),
	"openstack.ports", "port-2",
	{"security_groups": array.concat(["nodes"], [group.id | some group in groups])},
)

removals(snapshot) := result if {
	result := {finding.key: count(object.get(finding, "actions", [])) | some finding in rule.findings} with input as snapshot
}

test_fires_and_removes_one_spare_group_at_a_time if {
	removals(carrying(base, [fixture.group("a", []), fixture.group("b", [])])) == {"a": 1, "b": 0}
}

test_fires_and_keeps_a_group_that_pod_traffic_needs if {
	rules := base.openstack.security_groups[0].security_group_rules
	narrow := fixture.change(base, "openstack.security_groups", "nodes", {"security_group_rules": array.slice(rules, 0, 3)})
	removals(carrying(narrow, [fixture.group("pods", rules)])) == {"pods": 0}
}

test_quiet_for_controllers_groups_and_ours if {
	ours := object.union(fixture.group("ours", []), {"description": $"Made by kubectl-openstack for cluster {base.cluster.uid}"})
	removals(carrying(base, [fixture.group("lb-sg-uid-default-web", []), ours])) == {}
}

test_quiet_for_a_group_that_cannot_be_read if {
	removals(fixture.change(base, "openstack.ports", "port-2", {"security_groups": ["nodes", "hidden"]})) == {}
}

test_quiet_for_a_port_that_the_spec_does_not_describe if {
	snapshot := carrying(fixture.second_port(base, 2), [fixture.group("a", [])])
	moved := fixture.change(snapshot, "openstack.ports", "port-2", {"security_groups": ["nodes"]})
	removals(fixture.change(moved, "openstack.ports", "storage-2", {"security_groups": ["a"]})) == {}
}
