# The rows of `get volumes`, by the volume's ID, in parts as in views.nodes.
package views.volumes

import data.lib.cloud
import data.lib.settings
import data.lib.sources
import data.lib.volumes

cinder := object.union({id: _gone | some id in _denied}, {id: {
	"id": id,
	"name": cloud.ref("Volume", volume).name,
	"status": volume.status,
	"size_gib": volume.size,
	"subjects": [cloud.ref("Volume", volume)],
	"symptoms": [sprintf("the volume is %s", [volume.status]) | not volume.status in {"available", "in-use"}],
} |
	some id, volume in volumes.by_id
})

# METADATA
# custom:
#   optional: [openstack.volumes, kubernetes.volumeattachments]
kubernetes := {id: {
	"id": id,
	"persistent_volumes": names,
	"claims": {volumes.claim(name) | some name in names},
	"subjects": array.flatten([
		[volumes.ref(name) | some name in names],
		[_claim_ref(volumes.persistent[name].spec.claimRef) | some name in names],
		# regal ignore:mixed-iteration
		[{"kind": "VolumeAttachment", "name": request.metadata.name} | some request in volumes.requests[id]],
	]),
} |
	some id in _ids
	names := object.get(volumes.users, id, [])
}

# METADATA
# custom:
#   optional: [openstack.volumes]
owner := {id: {"owner": _owner(id)} | some id in _ids}

# METADATA
# custom:
#   optional: [openstack.*]
in_kubernetes := {id: {"attached_in_kubernetes": _labels(volumes.kubernetes_places(id))} | some id in _ids}

# METADATA
# custom:
#   optional: [kubernetes.*, openstack.volumes]
in_nova := {id: {"attached_in_nova": _labels(volumes.nova_places(id))} | some id in _ids}

# METADATA
# custom:
#   optional: [kubernetes.*, openstack.servers]
in_cinder := {id: {"attached_in_cinder": _labels(volumes.cinder_places(id))} |
	some id in (object.keys(volumes.by_id) | _denied)
}

# METADATA
# description: The claims that wait for Cinder to create their volume.
# custom:
#   optional: [kubernetes.persistentvolumeclaims]
pending := {key: object.union(_no_volume, {"claims": [key], "subjects": [_claim_ref(claim.metadata)]}) |
	some claim in input.kubernetes.persistentvolumeclaims
	claim.status.phase == "Pending"
	claim.metadata.annotations["volume.kubernetes.io/storage-provisioner"] == "cinder.csi.openstack.org"
	key := $"{claim.metadata.namespace}/{claim.metadata.name}"
}

_no_volume := {
	"id": "", "name": "", "persistent_volumes": [], "status": "pending", "size_gib": 0, "owner": "ours",
	"attached_in_kubernetes": [], "attached_in_nova": [], "attached_in_cinder": [],
	"symptoms": ["the claim has no volume"],
}

_claim_ref(claim) := {"kind": "PersistentVolumeClaim", "namespace": claim.namespace, "name": claim.name}

_ids := object.keys(volumes.by_id) | object.keys(volumes.users)

_denied := {entry.id | some entry in input.lookups; entry.kind == "Volume"; sources.gone("Volume", entry.id)}

_gone := {"name": "", "status": "gone", "size_gib": 0, "symptoms": ["the volume no longer exists"]}

_labels(places) := {replace(trim_prefix(volumes.place_label(place), "server "), " ", "/") | some place in places}

_of_peers := {volumes.id_in(pv.spec) | some peer in input.peers; some pv in peer.kubernetes.persistentvolumes}

_owner(id) := "contested" if {
	volumes.users[id]
	id in _of_peers
} else := "foreign" if {
	id in _of_peers
} else := "ours" if {
	volumes.users[id]
} else := "ours" if {
	volumes.ours[id]
} else := "foreign" if {
	volumes.csi_cluster(volumes.by_id[id]) != settings.cluster.csi_cluster_id.value
} else := "unknown"
