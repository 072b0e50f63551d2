package rules.addresses.server_gone_test

import data.lib.fixture
import data.rules.addresses.server_gone as rule

unlisted := fixture.remove(fixture.healthy, "openstack.servers", "server-2")

gone := fixture.looked_up(unlisted, "Server", "server-2", "not-found")

test_fires_when_nova_denies_the_id if {
	found := rule.findings with input as gone
	[finding.subject.name | some finding in found] == ["node-2"]
}

test_fires_for_a_soft_deleted_server if {
	snapshot := fixture.change(fixture.healthy, "openstack.servers", "server-2", {"status": "SOFT_DELETED"})
	[found, reasons] := [rule.findings, rule.skipped] with input as snapshot
	fixture.outline(found) == [["node-2", "", []]]
	reasons == set()
}

test_quiet_when_healthy if {
	rule.findings == set() with input as fixture.healthy
}

test_quiet_but_skipped_when_the_server_is_only_unlisted if {
	rule.findings == set() with input as unlisted
	count(rule.skipped) == 1 with input as unlisted
}

test_info_while_the_node_leaves if {
	leaving := fixture.change(gone, "kubernetes.nodes", "node-2", {"metadata": {"deletionTimestamp": fixture.just_now}})
	found := rule.findings with input as leaving
	[finding.severity | some finding in found] == ["info"]
}

test_fires_for_a_machine_without_a_node if {
	snapshot := fixture.add(fixture.cluster_api("v1beta2"), "kubernetes.machines", [fixture.machine("v1beta2", 7)])
	found := rule.findings with input as fixture.looked_up(snapshot, "Server", "server-7", "not-found")
	[finding.subject.name | some finding in found] == ["machine-7"]
}

test_a_server_elsewhere_is_not_called_gone if {
	other_region := fixture.change(gone, "kubernetes.nodes", "node-2", {"spec": {"providerID": "openstack://RegionTwo/server-2"}})
	every snapshot in [other_region, fixture.looked_up(unlisted, "Server", "server-2", "other-project")] {
		["warning"] == [finding.severity | some finding in rule.findings] with input as snapshot
	}
}

test_fires_without_a_provider_id_only_once_the_node_is_not_ready[ready] if {
	some ready, outline in {"True": [], "Unknown": [["node-2", "", []]]}
	deleted := fixture.remove(fixture.remove(fixture.healthy, "openstack.servers", "server-2"), "openstack.ports", "port-2")
	node := {"spec": {"providerID": "k3s://node-2"}, "status": {"conditions": [{"type": "Ready", "status": ready}]}}
	fixture.outline(rule.findings) == outline with input as fixture.change(deleted, "kubernetes.nodes", "node-2", node)
}

test_fires_for_a_deletion_that_waits_for_a_soft_deleted_server if {
	deletion := {"metadata": {"deletionTimestamp": fixture.long_ago}}
	leaving := fixture.change(fixture.cluster_api("v1beta2"), "kubernetes.machines", "machine-2", deletion)
	found := rule.findings with input as fixture.change(leaving, "openstack.servers", "server-2", {"status": "SOFT_DELETED"})
	contains(json.marshal(min(found).advice), "--force")
	"machines/not-deleted" in {link.rule | some link in min(found).explains}
}
