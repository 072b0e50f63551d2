package rules.volumes.missing_test

import data.lib.fixture
import data.rules.volumes.missing as rule

unlisted := fixture.remove(fixture.with_volume, "openstack.volumes", "volume-1")

gone := fixture.looked_up(unlisted, "Volume", "volume-1", "not-found")

changed(fields) := fixture.change(gone, "kubernetes.persistentvolumes", "pv-1", fields)

with_spec(spec) := json.patch(gone, [{"op": "add", "path": "/kubernetes/persistentvolumes/0/spec", "value": spec}])

outcome(snapshot) := [[object.get(finding, "severity", "error") | some finding in found], count(skips)] if {
	found := rule.findings with input as snapshot
	skips := rule.skipped with input as snapshot
}

test_fires_when_cinder_denies_the_id if outcome(gone) == [["error"], 0]

test_fires_for_an_in_tree_volume if outcome(with_spec({"cinder": {"volumeID": "VOLUME-1"}})) == [["error"], 0]

test_fires_when_a_claim_holds_up_the_deletion if {
	outcome(changed({"metadata": {"deletionTimestamp": fixture.just_now}})) == [["error"], 0]
}

test_info_while_the_provisioner_deletes_it if {
	outcome(changed({"status": {"phase": "Released", "lastPhaseTransitionTime": fixture.just_now}})) == [["info"], 0]
	outcome(changed({"status": {"phase": "Released", "lastPhaseTransitionTime": fixture.long_ago}})) == [["error"], 0]
}

test_quiet_when_healthy if outcome(fixture.with_volume) == [[], 0]

test_quiet_for_another_driver if {
	outcome(with_spec({"csi": {"driver": "nfs.manila.csi.openstack.org", "volumeHandle": "volume-1"}})) == [[], 0]
}

test_quiet_when_only_a_direct_read_finds_it if {
	outcome(fixture.looked_up(unlisted, "Volume", "volume-1", "found")) == [[], 0]
}

test_quiet_but_skipped_without_proof if {
	outcome(unlisted) == [[], 1]
	outcome(fixture.missing(gone, "openstack.volumes", "failed")) == [[], 1]
	outcome(changed({"metadata": {"labels": {"topology.kubernetes.io/region": "RegionTwo"}}})) == [[], 1]
}
