package lib.internal.owners.uses

import data.lib.internal.peers
import data.lib.machines

# Any object that has a resource's ID or address in any field may be using it, whichever driver or annotation that field is for.

# The objects that mention a word, each as {"text", "context", "ours"}. The context is a peer's, or "".
# An object is not "ours" if it is a peer's, or another cluster's in a management cluster.
mentions(word) := object.get(_by_identifier, lower(word), set()) if {
	regex.match($"^({_identifier})$", lower(word))
} else := {user | some [user, text] in _texts; contains(text, lower(word)); _is_whole_in(text, lower(word))}

# UUIDs and IPv4 addresses are indexed. Any other word is rare enough to be searched for.
_identifier := `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9]+(\.[0-9]+){3}`

# METADATA
# scope: document
# custom:
#   optional: [kubernetes.*]
_texts contains [user, _text(resource)] if {
	some kind, resources in {
		"Service": [each | some each in input.kubernetes.services],
		"Ingress": [each | some each in input.kubernetes.ingresses],
		"PersistentVolume": [each | some each in input.kubernetes.persistentvolumes],
		"PersistentVolumeClaim": [each | some each in input.kubernetes.persistentvolumeclaims],
		"VolumeAttachment": [each | some each in input.kubernetes.volumeattachments],
		"VolumeSnapshotContent": [each | some each in input.kubernetes.volumesnapshotcontents],
		"cloud controller": [each | some each in input.kubernetes.cloud_controllers],
		"OpenStackCluster": [each | some each in input.kubernetes.openstackclusters],
		"OpenStackMachine": [each | some each in input.kubernetes.openstackmachines],
		"OpenStackServer": [each | some each in input.kubernetes.openstackservers],
		"Machine": [each | some each in input.kubernetes.openshift_machines],
	}
	some resource in resources
	user := {"text": _label(kind, resource), "context": "", "ours": _is_ours(kind, resource)}
}

_texts contains [{"text": text, "context": peer.cluster.context, "ours": false}, _text(resource)] if {
	some peer in peers.separate
	some list, kind in {
		"services": "Service", "ingresses": "Ingress",
		"persistentvolumes": "PersistentVolume", "volumesnapshotcontents": "VolumeSnapshotContent",
	}
	some resource in peer.kubernetes[list]
	text := $"{_label(kind, resource)} of peer {peer.cluster.context}"
}

_identifiers := [[word, user] |
	some [user, text] in _texts
	some word in regex.find_n(_identifier, text, -1)
]

_by_identifier := {word: users |
	some word in {entry[0] | some entry in _identifiers}
	users := {entry[1] | some entry in _identifiers; entry[0] == word}
}

_identifiers_in(resource) := regex.find_n(_identifier, _text(resource), -1)

_is_whole_in(text, word) if word in regex.find_n(`[0-9a-z][0-9a-z.-]*`, text, -1)

_is_whole_in(text, word) if word in regex.find_n(`[0-9a-f:]+`, text, -1)

_label(kind, resource) := $"{kind} {trim_prefix($"{object.get(resource.metadata, "namespace", "")}/{resource.metadata.name}", "/")}"

_is_ours(kind, resource) := resource in {one | one := machines.openstack_cluster} if {
	kind == "OpenStackCluster"
} else := count({kind} & {"OpenStackMachine", "OpenStackServer"}) == 0

# A condition quotes errors, and so the IDs of what is in its way. A Service of another type keeps its former annotations.
_text(resource) := lower(json.marshal(settings)) if {
	settings := json.remove(resource, array.concat(
		[["metadata", "name"], ["metadata", "namespace"], ["status", "conditions"], ["status", "failureMessage"]],
		[["metadata", "annotations"] | resource.spec.type in {"ClusterIP", "NodePort", "ExternalName"}; not _may_have_load_balancer(resource)],
	))
}
