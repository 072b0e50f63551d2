# METADATA
# title: No mount, resize or deletion of a volume keeps failing
# description: >-
#   Finds a Cinder PersistentVolume for which Warning Events on it, on its claim or on a pod have repeated for longer than the grace
#   period and still do. It also finds one in the phase Failed.
# custom:
#   severity: error
#   requires: [kubernetes.persistentvolumes]
#   optional: [kubernetes.persistentvolumeclaims, kubernetes.volumeattachments, openstack.volumes]
#   why: A pod hangs in ContainerCreating, a disk fills up while its claim looks larger, or a deleted claim's volume is still paid for.
#   fix: Correct what the Event says. Kubernetes then tries again by itself.
package rules.volumes.keeps_failing

import data.lib.cloud
import data.lib.events
import data.lib.internal.logs
import data.lib.internal.storage
import data.lib.lifecycle
import data.lib.suggest
import data.lib.symptom
import data.lib.volumes

findings contains symptom.quoting(quotes, finding) if {
	some entry in _histories
	found := entry.events
	since := events.failing_since(found)
	quotes := logs.behind(symptom.last_event(found), $"Cinder CSI {entry.part} plugin", {entry.volume, volumes.volume_id[entry.volume]})

	finding := {
		"subject": volumes.ref(entry.volume),
		"key": entry.key,
		"cause": "An operation on the volume keeps failing",
		"message": $"{entry.what} has had the Event {found[count(found) - 1].reason}{symptom.since(since)}",
		"evidence": {"since": since, "volume_id": volumes.volume_id[entry.volume]},
		"advice": suggest.command("Correct what the Event says. To see all Events:", entry.describe),
		"caused_by": _causes(entry.volume, entry.part),
	}
}

findings contains symptom.after_grace(since, "the volume failed a moment ago", symptom.quoting(quotes, finding)) if {
	some name, pv in volumes.persistent
	pv.status.phase == "Failed"
	since := object.get(pv.status, "lastPhaseTransitionTime", null)
	quotes := [found | found := {"source": "Its status", "text": pv.status.message}]

	finding := {
		"subject": volumes.ref(name),
		"cause": "Kubernetes has given up on deleting the volume",
		"message": "it is in the phase Failed",
		"advice": suggest.command("To see why:", ["kubectl", "describe", "pv", "--", name]),
		"caused_by": _causes(name, "controller"),
	}
}

_histories contains {"volume": name, "key": "volume", "what": "it", "describe": describe, "part": "controller", "events": found} if {
	some reference in events.involved.PersistentVolume
	name := reference.name
	describe := suggest.describe("pv", {"name": name})
	found := events.of("PersistentVolume", volumes.persistent[name])
}

# The Events of a claim that has since been bound or has grown are history.
_histories contains entry if {
	count(events.involved.PersistentVolumeClaim) > 0
	some claim in input.kubernetes.persistentvolumeclaims
	volumes.persistent[claim.spec.volumeName]
	claim.status.capacity.storage != claim.spec.resources.requests.storage
	entry := {
		"volume": claim.spec.volumeName, "key": "claim", "part": "controller",
		"what": $"its claim {claim.metadata.namespace}/{claim.metadata.name}",
		"describe": suggest.describe("pvc", claim.metadata),
		"events": [event | some event in events.of("PersistentVolumeClaim", claim); event.reason != "ProvisioningFailed"],
	}
}

_histories contains entry if {
	some pod in events.involved.Pod
	found := events.of("Pod", {"metadata": pod})
	some name in {_volume_in(event.message) | some event in found}
	volumes.persistent[name]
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
	storage.driver_links({part, "controller"}),
])
