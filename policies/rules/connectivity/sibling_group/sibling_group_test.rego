package rules.connectivity.sibling_group_test

import data.lib.fixture
import data.rules.connectivity.sibling_group as rule

groups(snapshot, n, ids) := fixture.change(snapshot, "openstack.ports", $"port-{n}", {"security_groups": ids})

with_group(snapshot, id, rules) := fixture.add(snapshot, "openstack.security_groups", [fixture.group(id, [fixture.rule(each) |
	some each in rules
])])

with_default(snapshot) := with_group(snapshot, "default", [{"direction": "egress"}, {"direction": "egress", "ethertype": "IPv6"}])

rebuilt := groups(with_default(fixture.healthy), 3, ["default"])

found(snapshot) := findings if findings := rule.findings with input as snapshot

explained(snapshot) := {$"{each.rule} {each.subject.name}" | some finding in found(snapshot); some each in finding.explains}

test_quiet_when_healthy if found(fixture.healthy) == set()

test_fires_for_a_rebuilt_port_and_gives_the_group_back if {
	fixture.outline(found(rebuilt)) == [["node-3", "", ["port.add-security-group"]]]
	"connectivity/pod-traffic node-3" in explained(rebuilt)
}

test_one_sibling_is_enough_if_the_control_plane_has_the_group_too if {
	role := {"metadata": {"labels": {"node-role.kubernetes.io/control-plane": ""}}}
	fixture.planned(found(fixture.change(rebuilt, "kubernetes.nodes", "node-1", role))) == {"port.add-security-group port-3"}
}

attached(snapshot, ids) := {action.params.id |
	some finding in found(groups(groups(snapshot, 1, ids), 2, ids))
	some action in finding.actions
}

test_the_fewest_groups_are_given_back_and_the_narrow_ones_first if {
	wide := with_group(with_group(rebuilt, "all", [{}, {"ethertype": "IPv6"}]), "clients", [])
	attached(wide, ["all", "clients", "nodes"]) == {"nodes"}
	attached(wide, ["all", "clients"]) == {"all"}
}

test_two_groups_can_be_needed_together if {
	halves := with_group(with_group(with_group(rebuilt, "four", [{}]), "six", [{"ethertype": "IPv6"}]), "clients", [])
	attached(halves, ["clients", "default", "four", "six"]) == {"four", "six"}
}

test_the_other_nodes_that_block_it_are_explained_too if {
	by_group := fixture.set_ingress(fixture.with_second_subnet(fixture.healthy), [{"remote_group_id": "nodes"}])
	explained(groups(with_default(by_group), 3, ["default"])) == {$"connectivity/cni-traffic node-{n}" | some n in [1, 2, 3]}
}

test_a_group_that_the_cluster_does_not_need_is_a_choice if {
	extra := with_group(fixture.healthy, "ssh", [{"protocol": "tcp", "port_range_min": 22, "port_range_max": 22}])
	found(groups(groups(extra, 1, ["nodes", "ssh"]), 2, ["nodes", "ssh"])) == set()
}

test_a_group_that_would_not_help_explains_nothing if {
	found(groups(with_default(fixture.set_ingress(fixture.healthy, [])), 3, ["default"])) == set()
}

test_a_port_with_an_unreadable_group_is_left_alone if found(groups(fixture.healthy, 3, ["hidden"])) == set()

test_another_pool_is_no_sibling if {
	found(fixture.change(rebuilt, "kubernetes.nodes", "node-3", {"metadata": {"labels": {"worker.gardener.cloud/pool": "dmz"}}})) == set()
}
