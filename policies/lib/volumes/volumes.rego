# METADATA
# title: PersistentVolumes joined to Cinder volumes
# description: |
#   Knows the Cinder CSI driver and the in-tree `cinder` source. A place is a server's ID,
#   or else `node/NAME` or `host/NAME` for an attachment that names no server.
package lib.volumes

import data.lib.cloud
import data.lib.internal.owners.claims
import data.lib.nodes
import data.lib.settings

# METADATA
# description: Cinder volumes by ID.
by_id := {volume.id: volume | some volume in input.openstack.volumes}

# METADATA
# description: The ID of the Cinder volume in a PersistentVolume's spec. Undefined for other storage.
id_in(spec) := lower(spec.csi.volumeHandle) if {
	spec.csi.driver == _driver
} else := lower(spec.cinder.volumeID)

# METADATA
# description: The PersistentVolumes that Cinder backs, by name.
persistent := {pv.metadata.name: pv | some pv in input.kubernetes.persistentvolumes; id_in(pv.spec)}

# METADATA
# description: The volume ID of each of those PersistentVolumes, by name.
volume_id := {name: id_in(pv.spec) | some name, pv in persistent}

# METADATA
# description: The sorted names of the PersistentVolumes that use each volume, by its ID.
users := {id: sort(names) |
	some id in {used | some used in volume_id}
	names := [name | some name, used in volume_id; used == id]
}

# METADATA
# description: The CSI driver's `--cluster` as a volume or snapshot records it. Undefined if that driver did not make it.
csi_cluster(resource) := resource.metadata["cinder.csi.openstack.org/cluster"]

# METADATA
# description: The CSI cluster IDs that installers set by default, and that so tell no cluster from another.
default_csi_clusters := {"", "kubernetes"}

# METADATA
# description: What the user must still give before any rule deletes this volume or snapshot. Undefined once all is given.
missing_consent(resource) := "volumes and their snapshots are deleted only with --csi-cluster-id" if {
	not settings.cluster.csi_cluster_id
} else := $"many clusters have this CSI cluster ID, so it is deleted only with --claim {volume}" if {
	marks := {settings.cluster.csi_cluster_id.value} | {mark | mark := csi_cluster(resource)}
	count(marks & default_csi_clusters) > 0
	volume := object.get(resource, "volume_id", resource.id)
	not claims.has(volume)
}

# METADATA
# description: Why each volume is this cluster's, by its ID. Other volumes have no entry.
ours := {id: _evidence(id) | some id, _ in by_id}

# METADATA
# description: The array of VolumeAttachments of each volume, by its ID.
requests := {id: attachments |
	some id in {request.id | some request in _requests}
	attachments := [request.attachment | some request in _requests; request.id == id]
}

# METADATA
# description: The place that a VolumeAttachment names.
requested_place(attachment) := lower(attachment.metadata.annotations["csi.alpha.kubernetes.io/node-id"]) if {
	attachment.metadata.annotations["csi.alpha.kubernetes.io/node-id"] != ""
} else := _node_place(attachment.spec.nodeName)

# METADATA
# description: The set of places where Kubernetes says that a volume is attached.
kubernetes_places(id) := by_csi | by_kubelet if {
	by_csi := {requested_place(attachment) | some attachment in requests[id]; attachment.status.attached}
	by_kubelet := object.get(_in_tree_places, id, set())
}

# METADATA
# description: The set of places where Nova says that a volume is attached.
nova_places(id) := object.get(_nova_places, id, set())

# METADATA
# description: The set of places where Cinder says that a volume is attached.
cinder_places(id) := {_cinder_place(attachment) | some attachment in by_id[id].attachments}

# METADATA
# description: The name of the Node at each place.
node_at := {place: min(names) |
	some place in {held | some held in _node_places}
	names := [name | some name, held in _node_places; held == place]
}

# METADATA
# description: What to call a place. The name of its Node, or else of its server.
place_label(place) := name if {
	name := node_at[place]
} else := $"server {cloud.label(cloud.servers[place])}" if {
	cloud.servers[place]
} else := replace(place, "/", " ") if {
	contains(place, "/")
} else := $"server {place}"

# METADATA
# description: A PersistentVolume as a finding's subject.
ref(name) := {"kind": "PersistentVolume", "name": name}

# METADATA
# description: The claim of a PersistentVolume, as NAMESPACE/NAME. Undefined if it never had one.
claim(name) := $"{reference.namespace}/{reference.name}" if reference := persistent[name].spec.claimRef

_driver := "cinder.csi.openstack.org"

_evidence(id) := $"PersistentVolume {users[id][0]} uses it" if {
	users[id]
} else := "--claim names it" if {
	claims.has(id)
} else := "its CSI cluster ID is ours" if {
	csi_cluster(by_id[id]) == settings.cluster.csi_cluster_id.value
	not settings.cluster.csi_cluster_id.value in default_csi_clusters
}

_requests := [{"id": _requested_id(attachment.spec.source), "attachment": attachment} |
	some attachment in input.kubernetes.volumeattachments
]

_requested_id(source) := volume_id[source.persistentVolumeName] if {
	source.persistentVolumeName
} else := id_in(source.inlineVolumeSpec)

_node_places := {name: _node_place(name) | some name, _ in nodes.by_name}

_node_place(name) := id if {
	id := nodes.server_id[name]
} else := $"node/{name}"

_cinder_place(attachment) := attachment.server_id if {
	is_string(attachment.server_id)
} else := $"host/{attachment.host_name}"

# Without CSI migration there are no VolumeAttachments, and only the Node's status has the attachment.
_in_tree := [{"id": lower(trim_prefix(entry.name, "kubernetes.io/cinder/")), "place": _node_place(name)} |
	some name, node in nodes.by_name
	some entry in node.status.volumesAttached
	startswith(entry.name, "kubernetes.io/cinder/")
]

_in_tree_places := {id: places |
	some id in {entry.id | some entry in _in_tree}
	places := {entry.place | some entry in _in_tree; entry.id == id}
}

_in_nova := [{"id": volume.id, "place": server.id} |
	some server in input.openstack.servers
	some volume in server["os-extended-volumes:volumes_attached"]
]

_nova_places := {id: places |
	some id in {entry.id | some entry in _in_nova}
	places := {entry.place | some entry in _in_nova; entry.id == id}
}
