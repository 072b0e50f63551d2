package rules.acme.anti_affinity_test

import data.lib.fixture
import data.rules.acme.anti_affinity as rule

role := {"metadata": {"labels": {"node-role.kubernetes.io/control-plane": ""}}}

cluster := fixture.replace_all(fixture.healthy, "kubernetes.nodes", [object.union(fixture.node(n), role) | some n in [1, 2, 3]])

reported(policy, members) := {finding.subject.id | some finding in found} if {
	group := {"id": "group", "name": "control-plane", "policy": policy, "members": members}
	found := rule.findings with input as fixture.add(cluster, "openstack.server_groups", [group])
}

test_fires_for_the_server_outside_the_group if {
	reported("anti-affinity", ["server-1", "server-2"]) == {"server-3"}
}

test_fires_for_a_group_that_only_tries if {
	count(reported("soft-anti-affinity", ["server-1", "server-2", "server-3"])) == 3
}

test_quiet_when_all_are_in_the_group if {
	reported("anti-affinity", ["server-1", "server-2", "server-3"]) == set()
}

test_quiet_when_the_groups_are_unknown if {
	rule.findings == set() with input as fixture.missing(cluster, "openstack.server_groups", "forbidden")
}
