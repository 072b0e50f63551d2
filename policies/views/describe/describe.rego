# The page of `describe`: one thing, what it is joined to, its Warning Events, and how it differs from its siblings.
#
# In this package an object is known by a handle, [KIND, IDENTITY]. The identity is an OpenStack ID, or a Kubernetes
# NAME or NAMESPACE/NAME: ["Service", "default/web"]. A list that could not be read counts as empty here, and the
# command says which lists those were.

# METADATA
# custom:
#   optional: ["*"]
package views.describe

import data.lib.cloud
import data.lib.events
import data.lib.machines

# Takes {"subject": REF, "parts": [REF]}. `parts` is for a pod, which is not in the snapshot: its Node and its claims.
page(question) := {
	"details": _details(start),
	"joined": array.concat(_listed(parts - {start}, true), _listed(_surroundings(parts) - parts, false)),
	"subjects": subjects(question),
	"not_judged": _not_judged(start),
	"events": _events(parts | {start}),
	"comparisons": [_comparison(handle) | some handle in _in_order(parts)],
} if {
	start := _handle(question.subject)
	parts := _parts_of(question)
}

# The findings about these are the object's own.
subjects(question) := ({_ref(handle) | some handle in parts} | _members(parts)) | {question.subject} if {
	parts := _parts_of(question)
}

_parts_of(question) := _with_parts({handle |
	some ref in array.concat([question.subject], question.parts)
	handle := _handle(ref)
	_object(handle)
})

# The kinds, in the order in which a page lists them: from Kubernetes down to the network.
_kinds := [
	"Service", "Ingress", "PersistentVolumeClaim", "PersistentVolume", "VolumeAttachment", "Node", "Machine", "OpenStackMachine",
	"CertificateSigningRequest", "LoadBalancer", "Listener", "Pool", "HealthMonitor", "Server", "Volume", "VolumeSnapshot",
	"Port", "FloatingIP", "SecurityGroup", "StorageClass", "Subnet", "Network", "Router",
]

_source_keys := {
	"Ingress": "ingresses",
	"StorageClass": "storageclasses",
	"SecurityGroup": "security_groups",
	"VolumeSnapshot": "volume_snapshots",
}

_source_key(kind) := object.get(_source_keys, kind, $"{lower(kind)}s")

# The objects of one kind, by identity.
_all(kind) := object.union(
	{_identity(item): item | some side in [input.kubernetes, input.openstack]; some item in side[_source_key(kind)]},
	{key: machine.object | kind == "Machine"; some key, machine in machines.by_key},
)

# regal ignore:top-level-iteration
_object([kind, identity]) := _all(kind)[identity]

_identity(item) := id if {
	id := item.id
} else := $"{item.metadata.namespace}/{item.metadata.name}" if {
	item.metadata.namespace != ""
} else := item.metadata.name

_handle(ref) := [ref.kind, ref.id] if {
	ref.id
} else := [ref.kind, _identity({"metadata": ref})]

_ref(handle) := cloud.ref(handle[0], item) if {
	item := _object(handle)
	item.id
} else := object.union({"kind": handle[0]}, object.filter(_object(handle).metadata, ["namespace", "name"]))

_in_order(handles) := [handle | some kind in _kinds; some handle in handles; handle[0] == kind]

_listed(handles, is_part) := [{"subject": _ref(handle), "part": is_part, "details": _details(handle)} | some handle in _in_order(handles)]

_events(handles) := {{
	"subject": object.filter(event.involvedObject, ["kind", "namespace", "name"]),
	"last_seen": events.last_seen(event),
	"count": object.get(event, ["series", "count"], object.get(event, "count", 1)),
	"reason": object.get(event, "reason", ""),
	"summary": events.reason(event.message),
	"message": events.redacted(event.message),
} |
	some event in input.kubernetes.events
	event.type == "Warning"
	handle := _handle(object.filter(event.involvedObject, ["kind", "namespace", "name"]))
	handle in handles
	not _of_an_earlier_object(event, handle)
}

_of_an_earlier_object(event, handle) if {
	event.involvedObject.uid != _object(handle).metadata.uid

	# The kubelet gives a Node's name as its UID.
	event.involvedObject.uid != event.involvedObject.name
}
