package rules.machines.server_stuck_test

import data.lib.fixture
import data.rules.machines.server_stuck as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

mark := {"metadata": {"KubernetesCluster": "prod"}}

severities(fields) := [finding.severity | some finding in found] if {
	marked := fixture.change(fixture.healthy, "openstack.servers", "server-1", mark)
	found := rule.findings with input as fixture.add(marked, "openstack.servers", [object.union(fixture.server(4), fields)])
}

test_fires_for_a_server_with_our_mark if severities(object.union(mark, {"status": "BUILD"})) == ["error"]

test_fires_as_a_warning_for_a_name_alone if severities({"status": "ERROR"}) == ["warning"]

test_fires_for_a_nodes_server_that_is_never_deleted if {
	count(said(fixture.change(fixture.healthy, "openstack.servers", "server-1", {"OS-EXT-STS:task_state": "deleting"}))) == 1
}

test_quiet_for_other_servers_and_new_ones if {
	severities({"status": "ERROR", "name": "database"}) == []
	severities({"status": "ERROR", "metadata": {"KubernetesCluster": "other"}}) == []
	severities(object.union(mark, {"status": "BUILD", "created": fixture.just_now})) == ["info"]
}
