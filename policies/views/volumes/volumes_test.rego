package views.volumes_test

import data.lib.fixture
import data.views.volumes as view

unused := fixture.add(fixture.with_volume, "openstack.volumes", [fixture.volume(2, [])])

owners(snapshot, csi_cluster) := {id: row.owner | some id, row in rows} if {
	user := {"cluster": {"csi_cluster_id": {"value": id} | some id in csi_cluster}}
	rows := view.owner with input as snapshot with data.user as user
}

test_an_unused_volume_is_nobodys_without_the_users_word if {
	owners(unused, []) == {"volume-1": "ours", "volume-2": "unknown"}
	owners(unused, ["csi-test"]) == {"volume-1": "ours", "volume-2": "ours"}
	owners(unused, ["other"]) == {"volume-1": "ours", "volume-2": "foreign"}
}

test_a_peers_persistent_volume_counts_against_us if {
	peer := {"kubernetes": {"persistentvolumes": [fixture.persistent_volume(1), fixture.persistent_volume(2)]}}
	owners(object.union(unused, {"peers": [peer]}), ["csi-test"]) == {"volume-1": "contested", "volume-2": "foreign"}
}

test_an_unlisted_volume_is_gone_only_when_cinder_denies_it if {
	unlisted := fixture.remove(fixture.with_volume, "openstack.volumes", "volume-1")
	view.cinder == {} with input as unlisted
	view.cinder["volume-1"].status == "gone" with input as fixture.looked_up(unlisted, "Volume", "volume-1", "not-found")
}
