# What in Kubernetes keeps a request from succeeding, as causes for `symptom.explaining`.
package rules.volumes.attachment_mismatch

import data.lib.cloud
import data.lib.internal.storage
import data.lib.lifecycle
import data.lib.nodes
import data.lib.suggest
import data.lib.volumes

_obstacles(id, request) := storage.not_detached(request.spec.nodeName) if {
	request.metadata.deletionTimestamp
} else := array.flatten([storage.not_attached(id, request.spec.nodeName), _admitted_to_another_zone(id, request), _untouched(request)])

# An attacher puts its finalizer on a request before anything else.
_untouched(request) := [storage.cause("no attacher has taken the request up", advice) |
	object.get(request.metadata, "finalizers", []) == []
	not request.status.attachError
	advice := "Check that the driver's controller plugin runs with its csi-attacher container, and that the attacher holds its lease."
]

# The PersistentVolume's affinity is what should have kept the pod in the volume's zone.
_admitted_to_another_zone(id, request) := [storage.cause(text, advice) |
	contains(request.status.attachError.message, "availability_zone")
	volumes.by_id[id].availability_zone != cloud.servers[volumes.requested_place(request)]["OS-EXT-AZ:availability_zone"]
	not _is_pinned(volumes.persistent[volumes.users[id][0]], volumes.by_id[id].availability_zone)
	text := "Nova attaches no volume across zones, and the PersistentVolume's node affinity does not keep the pod in the volume's zone"
	advice := concat(" ", [
		"Run the pod in the volume's zone, with a node selector. For new volumes, turn ignore-volume-az off in the CSI driver's cloud.conf,",
		"and keep the provisioner's topology feature on.",
	])
]

_is_pinned(pv, zone) if {
	{zone} == {value |
		some term in pv.spec.nodeAffinity.required.nodeSelectorTerms
		some expression in term.matchExpressions
		endswith(expression.key, "/zone")
		some value in expression.values
	}
}

# Without its Node the attacher cannot finish, and deleting the request again would only hang.
_abandoned(id) := [storage.cause(text, advice) |
	count(volumes.nova_places(id) | volumes.cinder_places(id)) == 0
	some request in volumes.requests[id]
	since := request.metadata.deletionTimestamp
	not lifecycle.recent(since)
	count(request.metadata.finalizers) > 0
	not nodes.by_name[request.spec.nodeName]
	text := "that Node no longer exists and the volume is detached, but a finalizer holds the VolumeAttachment"
	advice := suggest.command("Remove the finalizer:", [
		"kubectl", "patch", "volumeattachment", ["--type", "merge"], ["--patch", `{"metadata":{"finalizers":null}}`],
		"--", request.metadata.name,
	])
]
