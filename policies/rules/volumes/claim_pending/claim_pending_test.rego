package rules.volumes.claim_pending_test

import data.lib.fixture
import data.rules.volumes.claim_pending as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

claim := {
	"metadata": {"namespace": "default", "name": "data", "uid": "uid", "creationTimestamp": fixture.long_ago},
	"spec": {"storageClassName": "cinder", "resources": {"requests": {"storage": "50Gi"}}},
	"status": {"phase": "Pending"},
}

pending(class) := fixture.add(fixture.add(fixture.healthy, "kubernetes.persistentvolumeclaims", [claim]), "kubernetes.storageclasses", [
	object.union({"metadata": {"name": "cinder"}, "provisioner": "cinder.csi.openstack.org"}, class),
])

change(snapshot, fields) := fixture.change(snapshot, "kubernetes.persistentvolumeclaims", "data", fields)

lazy := pending({"volumeBindingMode": "WaitForFirstConsumer"})

scheduled := change(lazy, {"metadata": {"annotations": {"volume.kubernetes.io/selected-node": "node-1"}}})

with_its_volume(fields) := fixture.add(
	scheduled,
	"openstack.volumes",
	[object.union_n([fixture.volume(1, []), {"name": "pvc-uid"}, fields])],
)

typed(wanted, offered) := fixture.add(pending({"parameters": {"type": wanted}}), "openstack.cinder_types", [{"id": "1", "name": offered}])

test_a_type_may_be_named_by_its_id if not contains(min(said(typed("1", "fast"))), "volume type")

test_a_finished_volume_is_no_cause if {
	finished := with_its_volume({"status": "available", "created_at": fixture.long_ago})
	full := fixture.with_quota(finished, "openstack.volume_quotas", "volumes", 0)
	said(full) == {"it has been Pending since 2026-01-01T12:00:00Z"}
}

test_says_what_it_has_not_checked_in_manila if {
	claim := {"kind": "PersistentVolumeClaim", "namespace": "default", "name": "data"}
	shared := pending({"provisioner": "nfs.manila.csi.openstack.org", "parameters": {"type": "gold"}})
	found := rule.findings with input as fixture.with_event(shared, claim, "ProvisioningFailed", "something new")
	startswith(fixture.advice(min(found)), "Its share type gold, its share network and Manila's quotas were not checked.")
}

test_fires[want] if {
	some want, snapshot in {
		"it has been Pending since 2026-01-01T12:00:00Z": fixture.missing(scheduled, "kubernetes.events", "forbidden"),
		"no provisioner has answered for the Cinder CSI driver": scheduled,
		"is registered on no Node, nor is nfs.csi.k8s.io, which it needs to start": fixture.replace_all(
			pending({"provisioner": "nfs.manila.csi.openstack.org"}),
			"kubernetes.csinodes", [{"metadata": {"name": "node-1"}}],
		),
		`The last Event says: "no such type"`: fixture.with_event(
			lazy, {"kind": "PersistentVolumeClaim", "namespace": "default", "name": "data"},
			"ProvisioningFailed", "no such type",
		),
		"has room for 40 more GiB of volumes, and 50 are needed": fixture.with_quota(pending({}), "openstack.volume_quotas", "gigabytes", 40),
		"volumes of type fast, and 1 is needed": fixture.with_quota(
			pending({"parameters": {"type": "fast"}}),
			"openstack.volume_quotas", "volumes_fast", 0,
		),
		"type fast-ssd, which Cinder does not offer to this project (the nearest is fast_ssd)": typed("fast-ssd", "fast_ssd"),
		`which the driver took from a Node, but only nova. The last Event says: "Availability zone 'a' is invalid"`: fixture.with_event(
			fixture.add(scheduled, "openstack.cinder_zones", [{"id": "nova", "name": "nova", "available": true}]),
			{"kind": "PersistentVolumeClaim", "namespace": "default", "name": "data"},
			"ProvisioningFailed", "Availability zone 'a' is invalid.",
		),
		"there is no StorageClass cindre (the nearest is cinder)": change(pending({}), {"spec": {"storageClassName": "cindre"}}),
		"none is the default": json.remove(pending({}), ["kubernetes/persistentvolumeclaims/0/spec/storageClassName"]),
		`takes its credentials. The last Event says: "secrets cannot be nil or empty"`: fixture.with_event(
			pending({"provisioner": "nfs.manila.csi.openstack.org"}),
			{"kind": "PersistentVolumeClaim", "namespace": "default", "name": "data"},
			"ProvisioningFailed", "secrets cannot be nil or empty",
		),
		"has the status error": with_its_volume({"status": "error"}),
		"only zone b, where there is no Node": pending({"allowedTopologies": [{"matchLabelExpressions": [{"key": "zone", "values": ["b"]}]}]}),
		"is not registered on node node-1": fixture.replace_all(scheduled, "kubernetes.csinodes", [{"metadata": {"name": "node-1"}}]),
	}
	endswith(min(said(snapshot)), want)
}

test_quiet[name] if {
	some name, snapshot in {
		"waits for a pod": lazy,
		"other storage": pending({"provisioner": "nfs.csi.k8s.io"}),
		"new": change(pending({}), {"metadata": {"creationTimestamp": fixture.just_now}}),
		"just got its pod": with_its_volume({"status": "creating", "created_at": fixture.just_now}),
		"a populator fills it": change(pending({}), {"spec": {"dataSourceRef": {"kind": "VolumeImportSource", "name": "disk"}}}),
		"waits for a volume made by hand": change(pending({}), {"spec": {"storageClassName": ""}}),
		"bound": change(pending({}), {"status": {"phase": "Bound"}}),
	}
	said(snapshot) == set()
}

test_the_advised_quota_has_room_for_the_claim if {
	quota := {"id": "gigabytes", "limit": 10, "used": 2, "reserved": 1}
	found := rule.findings with input as fixture.replace_all(pending({}), "openstack.volume_quotas", [quota])
	contains(fixture.advice(min(found)), "--gigabytes 53 ")
}

test_fires_with_why_the_node_plugin_fails if {
	plugin := {
		"metadata": {"namespace": "kube-system", "name": "csi"},
		"spec": {"template": {"spec": {"containers": [{"image": "cinder-csi-plugin"}]}}},
	}
	line := {"time": fixture.just_now, "message": "error fetching http://169.254.169.254/openstack: EOF"}
	pod := {
		"metadata": {"namespace": "kube-system", "name": "csi-abcde"}, "workload": "csi", "node": "node-1",
		"containers": [{"name": "plugin", "ready": false, "lines": [line]}],
	}
	logged := fixture.add(fixture.add(scheduled, "kubernetes.daemonsets", [plugin]), "kubernetes.controller_logs", [pod])
	contains(min(said(fixture.add(logged, "kubernetes.csinodes", [{"metadata": {"name": "node-1"}}]))), "where its pod says")
}
