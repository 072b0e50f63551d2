package rules.volumes.keeps_failing_test

import data.lib.fixture
import data.rules.volumes.keeps_failing as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

pod := {"kind": "Pod", "namespace": "default", "name": "db"}

mounting(volume) := fixture.with_event(fixture.with_volume, pod, "FailedMount", message) if {
	message := $`MountVolume.MountDevice failed for volume "{volume}" : no device`
}

resizing(size) := fixture.with_event(
	fixture.add(fixture.with_volume, "kubernetes.persistentvolumeclaims", [{
		"metadata": {"namespace": "default", "name": "data-1"},
		"spec": {"volumeName": "pv-1", "resources": {"requests": {"storage": "2Gi"}}},
		"status": {"capacity": {"storage": size}},
	}]),
	{"kind": "PersistentVolumeClaim", "namespace": "default", "name": "data-1"}, "VolumeResizeFailed", "over quota",
)

test_fires[want] if {
	some want, snapshot in {
		"pod default/db has had the Event FailedMount": mounting("pv-1"),
		"its claim default/data-1 has had the Event VolumeResizeFailed": resizing("1Gi"),
		"it has had the Event VolumeFailedDelete": fixture.with_event(
			fixture.with_volume, {"kind": "PersistentVolume", "name": "pv-1"},
			"VolumeFailedDelete", "it has snapshots",
		),
		"it is in the phase Failed": fixture.change(fixture.with_volume, "kubernetes.persistentvolumes", "pv-1", {"status": {"phase": "Failed"}}),
	}
	startswith(min(said(snapshot)), want)
}

test_quiet_for_other_volumes_and_once_a_claim_has_grown if {
	said(mounting("config")) == set()
	said(resizing("2Gi")) == set()
}

deleting := fixture.with_event(fixture.with_volume, {"kind": "PersistentVolume", "name": "pv-1"}, "VolumeFailedDelete", "Bad request")

share := {"spec": {"csi": {"driver": "nfs.manila.csi.openstack.org"}}}

test_fires_with_a_cause[want] if {
	some want, snapshot in {
		"the volume is still attached to node-1": deleting,
		"has snapshots, and it has daily": fixture.add(deleting, "openstack.volume_snapshots", [{
			"id": "1", "name": "daily", "volume_id": "volume-1",
		}]),
		"GiB of volumes": fixture.with_quota(resizing("1Gi"), "openstack.volume_quotas", "gigabytes", 0),
		"pod default/db has had the Event FailedMount": fixture.change(mounting("pv-1"), "kubernetes.persistentvolumes", "pv-1", share),
		"it has not become ready": fixture.add(fixture.healthy, "kubernetes.volumesnapshotcontents", [{
			"metadata": {"name": "daily", "creationTimestamp": fixture.long_ago},
			"spec": {"driver": "cinder.csi.openstack.org"}, "status": {"readyToUse": false, "error": {"message": "refused"}},
		}]),
	}
	contains(min(said(snapshot)), want)
}

test_fires_for_a_resize_that_cinder_has_already_made if {
	grown := fixture.change(resizing("1Gi"), "openstack.volumes", "volume-1", {"size": 2})
	refusal := {"message": "New size for extend must be greater than current size"}
	refused := fixture.replace_all(grown, "kubernetes.events", [object.union(grown.kubernetes.events[0], refusal)])
	contains(min(said(refused)), "already grown")
	not contains(min(said(grown)), "already grown")
}
