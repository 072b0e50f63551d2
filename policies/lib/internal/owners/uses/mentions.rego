package lib.internal.owners.uses

import data.lib.internal.peers
import data.lib.machines

# Any object that has a resource's ID or address in any field may be using it, whichever driver or annotation that field is for.

# The objects that mention a word, each as {"text", "context", "ours"}. The context is a peer's, or "".
# An object is not "ours" if it is a peer's, or another cluster's in a management cluster.
mentions(word) := object.get(_mentions, lower(word), set())

# METADATA
# scope: document
# custom:
#   optional: [kubernetes.*]
_mentions_entries contains [word, user] if {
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
	some word in _words(resource)
}

_mentions_entries contains [word, {"text": text, "context": peer.cluster.context, "ours": false}] if {
	some peer in peers.separate
	some list, kind in {
		"services": "Service", "ingresses": "Ingress",
		"persistentvolumes": "PersistentVolume", "volumesnapshotcontents": "VolumeSnapshotContent",
	}
	some resource in peer.kubernetes[list]
	text := $"{_label(kind, resource)} of peer {peer.cluster.context}"
	some word in _words(resource)
}

_mentions := {key: values |
	some key in {entry[0] | some entry in _mentions_entries}
	values := {entry[1] | some entry in _mentions_entries; entry[0] == key}
}

_label(kind, resource) := $"{kind} {trim_prefix($"{object.get(resource.metadata, "namespace", "")}/{resource.metadata.name}", "/")}"

_is_ours(kind, resource) := resource in {one | one := machines.openstack_cluster} if {
	kind == "OpenStackCluster"
} else := count({kind} & {"OpenStackMachine", "OpenStackServer"}) == 0

# A condition quotes errors, and so the IDs of what is in its way. A Service of another type keeps its former annotations.
_words(resource) := {word | some word in regex.find_n(`[0-9a-z][0-9a-z.-]*`, lower(json.marshal(settings)), -1)} if {
	settings := json.remove(resource, array.concat(
		[["metadata", "name"], ["metadata", "namespace"], ["status", "conditions"], ["status", "failureMessage"]],
		[["metadata", "annotations"] | resource.spec.type in {"ClusterIP", "NodePort", "ExternalName"}; not _may_have_load_balancer(resource)],
	))
}
