package lib.internal.owners.uses

import data.lib.internal.peers
import data.lib.machines

# Any object that has a resource's ID or address in any field may be using it, whichever driver or annotation that field is for.

# METADATA
# description: |
#   The objects that mention a word, each as {"text", "context", "ours"}. The context is a peer's, or "".
#   An object is not "ours" if it is a peer's, or another cluster's in a management cluster.
# custom:
#   optional: [kubernetes.*, openstack.floatingips]
mentions(word) := {_user(_objects[position]) | some position in _positions(lower(word))}

_positions(word) := object.get(_by_floating_ip, word, set()) if {
	word in _of_floating_ips
} else := object.get(_by_identifier, word, set()) if {
	_is_identifier(word)
} else := {position | some position, text in _texts; contains(text, word); _is_whole_in(text, word)}

# UUIDs and IPv4 addresses are indexed. Any other word is rare enough to be searched for.
_identifier := `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9]+(\.[0-9]+){3}`

_here := [{"kind": kind, "resource": resource} |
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
]

_of_peers := [{"kind": kind, "resource": resource, "peer": peer.cluster.context} |
	some peer in peers.separate
	some list, kind in {
		"services": "Service", "ingresses": "Ingress",
		"persistentvolumes": "PersistentVolume", "volumesnapshotcontents": "VolumeSnapshotContent",
	}
	some resource in peer.kubernetes[list]
]

_objects := array.concat(_here, _of_peers)

_user(found) := {"text": $"{_label(found.kind, found.resource)} of peer {found.peer}", "context": found.peer, "ours": false} if {
	found.peer
} else := {"text": _label(found.kind, found.resource), "context": "", "ours": _is_ours(found.kind, found.resource)}

_texts := {position: _text(found.resource) | some position, found in _objects}

_words := {position: {word | some word in regex.find_n(_identifier, text, -1)} | some position, text in _texts}

_identifiers := [[word, position] | some position, words in _words; some word in words]

_by_identifier := {word: positions |
	some word in {entry[0] | some entry in _identifiers}
	positions := {entry[1] | some entry in _identifiers; entry[0] == word}
}

# Every check asks about the floating IPs, so they have a small index of their own.
_of_floating_ips := {lower(word) |
	some found in input.openstack.floatingips
	some word in [found.id, found.floating_ip_address]
	is_string(word)
	_is_identifier(lower(word))
}

_on_floating_ips := [[word, position] | some position, words in _words; some word in (words & _of_floating_ips)]

_by_floating_ip := {word: positions |
	some word in {entry[0] | some entry in _on_floating_ips}
	positions := {entry[1] | some entry in _on_floating_ips; entry[0] == word}
}

_is_identifier(word) if regex.match($"^({_identifier})$", word)

_identifiers_in(resource) := regex.find_n(_identifier, _text(resource), -1)

_is_whole_in(text, word) if word in regex.find_n(`[0-9a-z][0-9a-z.-]*`, text, -1)

_is_whole_in(text, word) if word in regex.find_n(`[0-9a-f:]+`, text, -1)

_label(kind, resource) := $"{kind} {trim_prefix($"{object.get(resource.metadata, "namespace", "")}/{resource.metadata.name}", "/")}"

_is_ours(kind, resource) := resource in {one | one := machines.openstack_cluster} if {
	kind == "OpenStackCluster"
} else := count({kind} & {"OpenStackMachine", "OpenStackServer"}) == 0

# A condition quotes errors, and so the IDs of what is in its way. A Service of another type keeps its former annotations.
_text(resource) := lower(regex.replace($"{rest} {metadata} {status}", _escape, " ")) if {
	former := {"annotations" | resource.spec.type in {"ClusterIP", "NodePort", "ExternalName"}; not _may_have_load_balancer(resource)}
	rest := object.remove(resource, {"metadata", "status"})
	metadata := _without(object.get(resource, "metadata", {}), {"name", "namespace"} | former)
	status := _without(object.get(resource, "status", {}), {"conditions", "failureMessage"})
}

# The end of an escaped character would join the word that follows.
_escape := `\\(U[0-9a-f]{8}|u[0-9a-f]{4}|x[0-9a-f]{2}|.)`

# json.remove would copy the whole resource.
_without(part, fields) := object.remove(part, fields) if {
	is_object(part)
} else := part
