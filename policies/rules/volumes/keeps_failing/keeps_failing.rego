# METADATA
# title: No mount, resize or deletion of a volume keeps failing
# description: >-
#   Finds a Cinder or Manila PersistentVolume for which Warning Events on it, on its claim or on a pod have repeated for longer than the
#   grace period and still do. It also finds one in the phase Failed, and a VolumeSnapshotContent that has an error.
# custom:
#   severity: error
#   requires: [kubernetes.persistentvolumes]
#   optional: [kubernetes.*, openstack.*]
#   why: A pod hangs in ContainerCreating, a disk fills up while its claim looks larger, or a deleted claim's volume is still paid for.
#   fix: Correct what the Event says. Kubernetes then tries again by itself.
package rules.volumes.keeps_failing

import data.lib.cloud
import data.lib.events
import data.lib.internal.logs
import data.lib.internal.storage
import data.lib.internal.workloads
import data.lib.lifecycle
import data.lib.suggest
import data.lib.symptom
import data.lib.volumes

findings contains symptom.explaining(_obstacles(entry, found[count(found) - 1]), quotes, finding) if {
	some entry in _histories
	found := entry.events
	since := events.failing_since(found)
	role := $"{_service(entry.volume)} CSI {_part(entry, found[count(found) - 1])} plugin"
	quotes := logs.behind(symptom.last_event(found), role, {entry.volume, _handle(entry.volume)})

	finding := {
		"subject": volumes.ref(entry.volume),
		"key": entry.key,
		"cause": "An operation on the volume keeps failing",
		"message": $"{entry.what} has had the Event {found[count(found) - 1].reason}{symptom.since(since)}",
		"evidence": {"since": since, "volume_id": _handle(entry.volume)},
		"advice": suggest.command("To see all Events:", entry.describe),
		"caused_by": _causes(entry.volume, entry.part),
		"ruled_out": logs.ruled_out(role),
	}
}

findings contains symptom.after_grace(since, "the volume failed a moment ago", symptom.explaining(causes, quotes, finding)) if {
	some name, pv in _persistent
	pv.status.phase == "Failed"
	causes := storage.not_deleted(_handle(name))
	since := object.get(pv.status, "lastPhaseTransitionTime", null)
	quotes := [found | found := {"source": "Its status", "text": pv.status.message}]

	finding := {
		"subject": volumes.ref(name),
		"cause": "Kubernetes has given up on deleting the volume",
		"message": "it is in the phase Failed",
		"advice": suggest.command("To see why:", ["kubectl", "describe", "pv", "--", name]),
		"caused_by": _causes(name, "controller"),
		"ruled_out": {},
	}
}

findings contains symptom.after_grace(since, "the snapshot was asked for a moment ago", symptom.quoting(quotes, finding)) if {
	some content in input.kubernetes.volumesnapshotcontents
	endswith(content.spec.driver, ".csi.openstack.org")
	not content.status.readyToUse == true
	quotes := [{"source": "Its status", "text": content.status.error.message}]
	since := content.metadata.creationTimestamp

	finding := {
		"subject": symptom.ref("VolumeSnapshotContent", content),
		"severity": "warning",
		"cause": "A volume snapshot is not taken",
		"message": $"it has not become ready{symptom.since(since)}",
		"advice": suggest.command("To see all Events:", suggest.describe("volumesnapshotcontent", content.metadata)),
		"ruled_out": {},
	}
}

_persistent := object.union(volumes.persistent, {pv.metadata.name: pv |
	some pv in input.kubernetes.persistentvolumes
	endswith(pv.spec.csi.driver, "manila.csi.openstack.org")
})

_service(name) := "Cinder" if {
	volumes.persistent[name]
} else := "Manila"

_handle(name) := object.get(volumes.volume_id, name, object.get(_persistent[name], ["spec", "csi", "volumeHandle"], ""))

_part(entry, event) := "controller" if {
	event.reason == "FailedAttachVolume"
} else := entry.part

_obstacles(entry, event) := [] if {
	not volumes.persistent[entry.volume]
} else := storage.not_deleted(_handle(entry.volume)) if {
	event.reason == "VolumeFailedDelete"
} else := storage.not_grown(_handle(entry.volume), entry.claim) if {
	event.reason == "VolumeResizeFailed"
	_is_about_the_size(event, entry)
} else := storage.not_mounted(event.source.host) if {
	event.reason in {"FailedMount", "FailedMapVolume"}
} else := []

# Once the volume has its size, only a refusal of that size shows that the driver has not noticed.
_is_about_the_size(_, entry) if volumes.by_id[_handle(entry.volume)].size < storage.size(entry.claim)

_is_about_the_size(event, _) if contains(event.message, "size for extend")

_histories contains {"volume": name, "key": "volume", "what": "it", "describe": describe, "part": "controller", "events": found} if {
	some reference in events.involved.PersistentVolume
	name := reference.name
	describe := suggest.describe("pv", {"name": name})
	found := events.of("PersistentVolume", _persistent[name])
}

# The Events of a claim that has since been bound or has grown are history.
_histories contains entry if {
	count(events.involved.PersistentVolumeClaim) > 0
	some claim in input.kubernetes.persistentvolumeclaims
	_persistent[claim.spec.volumeName]
	claim.status.capacity.storage != claim.spec.resources.requests.storage
	entry := {
		"volume": claim.spec.volumeName, "key": "claim", "part": "controller", "claim": claim,
		"what": $"its claim {claim.metadata.namespace}/{claim.metadata.name}",
		"describe": suggest.describe("pvc", claim.metadata),
		"events": [event | some event in events.of("PersistentVolumeClaim", claim); event.reason != "ProvisioningFailed"],
	}
}

_histories contains entry if {
	some pod in events.involved.Pod
	found := events.of("Pod", {"metadata": pod})
	some name in {_volume_in(event.message) | some event in found}
	_persistent[name]
	own := [event | some event in found; _volume_in(event.message) == name]
	not _attached_after(name, own[count(own) - 1])
	entry := {
		"volume": name, "key": $"{pod.namespace}/{pod.name}", "part": "node", "events": own,
		"what": $"pod {pod.namespace}/{pod.name}", "describe": suggest.describe("pod", pod),
	}
}

_volume_in(message) := regex.find_all_string_submatch_n(`for volume "([^"]+)"`, message, 1)[0][1]

_attached_after(name, event) if {
	event.reason == "FailedAttachVolume"
	some attachment in volumes.by_id[volumes.volume_id[name]].attachments
	lifecycle.time_ns(attachment.attached_at) > lifecycle.time_ns(events.last_seen(event))
}

_causes(name, part) := array.flatten([
	[{"rule": rule, "subject": volumes.ref(name)} | some rule in ["volumes/attachment-mismatch", "volumes/missing"]],
	[{"rule": "volumes/stuck", "subject": cloud.ref("Volume", volume)} | volume := volumes.by_id[volumes.volume_id[name]]],
	[{"rule": "nodes/server-not-running", "subject": {"kind": "Node", "name": request.spec.nodeName}} |
		some request in volumes.requests[volumes.volume_id[name]]
	],
	workloads.links({$"{_service(name)} CSI {each} plugin" | some each in {part, "controller"}}),
])
