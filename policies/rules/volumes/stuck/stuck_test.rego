package rules.volumes.stuck_test

import data.lib.fixture
import data.rules.volumes.stuck as rule

changed(fields) := fixture.change(fixture.with_volume, "openstack.volumes", "volume-1", fields)

severities(snapshot) := [object.get(finding, "severity", "error") | some finding in found] if {
	found := rule.findings with input as snapshot
}

unused(csi_cluster) := fixture.add(fixture.healthy, "openstack.volumes", [object.union(
	fixture.volume(2, []),
	{"status": "error", "updated_at": null, "metadata": {"cinder.csi.openstack.org/cluster": csi_cluster}},
)])

told(csi_cluster) := {"cluster": {"csi_cluster_id": {"value": csi_cluster, "origin": "flag"}}}

test_fires_past_the_grace_period if {
	every status in ["reserved", "attaching", "detaching", "error", "error_extending"] {
		severities(changed({"status": status})) == ["error"]
	}
}

test_fires_without_a_persistent_volume_when_the_csi_id_is_ours if {
	severities(unused("prod")) == ["error"] with data.user as told("prod")
}

test_info_within_the_grace_period if {
	severities(changed({"status": "attaching", "updated_at": "2026-01-02T11:59:00.000000"})) == ["info"]
}

test_quiet_when_healthy if severities(fixture.with_volume) == []

test_quiet_for_volumes_that_may_be_anothers if {
	severities(unused("prod")) == []
	severities(unused("staging")) == [] with data.user as told("prod")
	severities(unused("kubernetes")) == [] with data.user as told("kubernetes")
}

test_quiet_when_reserved_for_a_shelved_server if {
	reserved := changed({"status": "reserved", "attachments": []})
	severities(fixture.change(reserved, "openstack.servers", "server-1", {"status": "SHELVED_OFFLOADED"})) == []
}

test_skipped_only_when_cinder_matters if {
	count(rule.skipped) == 1 with input as fixture.missing(fixture.with_volume, "openstack.volumes", "forbidden")
	count(rule.skipped) == 0 with input as fixture.missing(fixture.healthy, "openstack.volumes", "forbidden")
}

test_fires_in_every_status_that_refuses_an_attachment[status] if {
	some status in ["extending", "retyping", "maintenance", "backing-up", "restoring-backup", "awaiting-transfer"]
	some finding in rule.findings with input as fixture.change(fixture.with_volume, "openstack.volumes", "volume-1", {"status": status})
	finding.severity == "error"
}

test_fires_as_a_warning_for_a_backup_of_some_hours if {
	fields := {"status": "backing-up", "updated_at": "2026-01-02T09:00:00.000000"}
	some finding in rule.findings with input as fixture.change(fixture.with_volume, "openstack.volumes", "volume-1", fields)
	finding.severity == "warning"
}
