package rules.leftovers.volume_test

import data.lib.fixture
import data.rules.leftovers.volume as rule

unused := fixture.add(fixture.with_volume, "openstack.volumes", [fixture.volume(2, [])])

csi(id) := {"cluster": {"csi_cluster_id": {"value": id, "origin": "--csi-cluster-id"}}}

copied := fixture.add(unused, "openstack.volume_snapshots", [{
	"id": "copy", "name": "", "volume_id": "volume-2",
	"created_at": fixture.long_ago, "metadata": fixture.volume(2, []).metadata,
}])

with_content(fields) := object.union(copied, {
	"sources": {"kubernetes.volumesnapshotcontents": {"state": "complete"}},
	"kubernetes": {"volumesnapshotcontents": [object.union({"metadata": {"name": "backup"}}, fields)]},
})

test_no_action_while_kubernetes_uses_or_may_use_a_snapshot if {
	every snapshot in [
		with_content({"status": {"snapshotHandle": "copy"}}),
		with_content({"spec": {"source": {"snapshotHandle": "COPY"}}}),
		object.union(copied, {"sources": {"kubernetes.volumesnapshotcontents": {"state": "forbidden"}}}),
	] {
		found := rule.findings with input as snapshot with data.user as csi("csi-test")
		count(found) == 1
		fixture.planned(found) == set()
	}
}

test_fires_with_snapshots_first if {
	found := rule.findings with input as with_content({"status": {"snapshotHandle": "another"}}) with data.user as csi("csi-test")
	count(found) == 1
	fixture.planned(found) == {"volume-snapshot.delete copy", "volume.delete volume-2"}
}

test_a_default_id_is_not_enough if {
	snapshot := fixture.change(unused, "openstack.volumes", "volume-2", {"metadata": {"cinder.csi.openstack.org/cluster": "kubernetes"}})
	found := rule.findings with input as snapshot with data.user as csi("kubernetes")
	count(found) == 1
	fixture.planned(found) == set()
}

test_a_default_id_with_a_claim if {
	snapshot := fixture.change(unused, "openstack.volumes", "volume-2", {"metadata": {"cinder.csi.openstack.org/cluster": "kubernetes"}})
	found := rule.findings with input as snapshot with data.user as object.union(csi("kubernetes"), {"claims": ["volume-2"]})
	count(found) == 1
	fixture.planned(found) == {"volume.delete volume-2"}
}

test_quiet_without_the_flag_even_if_claimed if {
	rule.findings == set() with input as unused with data.user as object.union(fixture.named_prod, {"claims": ["volume-2"]})
	count(rule.skipped) == 0 with input as unused with data.user as object.union(fixture.named_prod, {"claims": ["volume-2"]})
}

test_quiet_for_another_id if {
	rule.findings == set() with input as unused with data.user as csi("csi")
}

test_quiet_when_a_peer_has_its_persistent_volume if {
	snapshot := object.union(
		unused,
		{"peers": [object.union(fixture.peer([], []), {"kubernetes": {"persistentvolumes": [fixture.persistent_volume(2)]}})]},
	)
	rule.findings == set() with input as snapshot with data.user as csi("csi-test")
}

test_quiet_but_skipped_without_persistent_volumes if {
	snapshot := fixture.missing(unused, "kubernetes.persistentvolumes", "forbidden")
	rule.findings == set() with input as snapshot with data.user as csi("csi-test")
	count(rule.skipped) == 1 with input as snapshot with data.user as csi("csi-test")
}

test_no_deletion_while_another_server_has_a_volume_of_that_id if {
	snapshot := fixture.remove(unused, "kubernetes.nodes", "node-1")
	found := rule.findings with input as snapshot with data.user as csi("csi-test")
	count(found) == 1
	fixture.planned(found) == set()
}

test_quiet_when_a_driver_of_another_name_uses_it if {
	pv := object.union(fixture.persistent_volume(2), {"spec": {"csi": {"driver": "csi-cinderplugin"}}})
	rule.findings == set() with input as fixture.add(unused, "kubernetes.persistentvolumes", [pv]) with data.user as csi("csi-test")
}

test_no_action_while_a_namesake_lives_on_another_network if {
	volume := object.union(fixture.volume(2, []), {"metadata": {"cinder.csi.openstack.org/cluster": "prod"}})
	gone := fixture.replace_all(fixture.deleted(fixture.with_neighbour(fixture.balanced)), "openstack.volumes", [volume])
	user := object.union(fixture.cleaning, csi("prod"))
	alone := rule.findings with input as gone with data.user as user
	fixture.planned(alone) == {"volume.delete volume-2"}

	snapshot := fixture.with_load_balancer(gone, "shop", {"vip_network_id": "other", "members": [["other-4", "10.0.2.19"]]})
	found := rule.findings with input as snapshot with data.user as user
	count(found) == 1
	fixture.planned(found) == set()
}
