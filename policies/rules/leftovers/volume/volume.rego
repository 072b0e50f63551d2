# METADATA
# title: Every CSI volume of ours has a PersistentVolume
# description: >-
#   With --csi-cluster-id only, finds a volume that the Cinder CSI driver made under that ID, and that has no
#   attachment and no PersistentVolume, here or in a peer.
# custom:
#   severity: warning
#   requires: [kubernetes.persistentvolumes, openstack.volumes]
#   cleanup: also
#   optional: [kubernetes.persistentvolumes, kubernetes.volumesnapshotcontents, openstack.volume*, openstack.servers,
#     openstack.loadbalancers, openstack.pools, openstack.members]
#   why: >-
#     It costs money and quota. A volume that was retained on purpose looks exactly the same.
#   fix: >-
#     Delete its snapshots and then the volume (delete-volumes). Under a default ID such as kubernetes, each volume
#     also needs --claim ID. One with a snapshot that a VolumeSnapshotContent uses stays.
package rules.leftovers.volume

import data.lib.cloud
import data.lib.formats
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.members
import data.lib.peers
import data.lib.settings
import data.lib.sources
import data.lib.teardown
import data.lib.volumes

not_applicable if not settings.cluster.csi_cluster_id

findings contains finding if {
	count(_problems) == 0
	some volume in _unused

	finding := object.union(_fix(volume), {
		"subject": cloud.ref("Volume", volume),
		"cause": "A CSI volume has no PersistentVolume",
		"message": $"no PersistentVolume uses its {volume.size} GiB; a volume that was retained looks the same",
		"evidence": {"metadata": volume.metadata, "snapshots": [snapshot.id | some snapshot in _snapshots[volume.id]]},
	})
}

skipped contains $"an unattached volume of ours cannot be judged: {problem}" if {
	settings.cluster.csi_cluster_id
	_may_have_unused
	some problem in _problems
}

_sources := ["openstack.volumes", "openstack.volume_snapshots", "kubernetes.persistentvolumes", "openstack.servers"]

_problems := peers.problems("kubernetes.persistentvolumes") | {sources.problem(source) |
	some source in _sources
	sources.unknown(source)
}

_may_have_unused if sources.unknown("openstack.volumes")

_may_have_unused if count(_unused) > 0

_persistent := array.concat(
	[pv | some pv in input.kubernetes.persistentvolumes],
	[pv | some peer in input.peers; some pv in peer.kubernetes.persistentvolumes],
)

# Early releases and forks of the driver have other names, so any driver's handle counts.
_used := {volumes.id_in(pv.spec) | some pv in _persistent} | {lower(pv.spec.csi.volumeHandle) | some pv in _persistent}

_unused := [volume |
	some id, volume in volumes.by_id
	volumes.csi_cluster(volume) == settings.cluster.csi_cluster_id.value
	volume.status in {"available", "error"}
	volume.attachments == []
	count(volumes.nova_places(id)) == 0
	not id in _used
	not lifecycle.recent(volume.created_at)

	# The mark with which users of the Cluster API janitor keep a volume.
	not volume.metadata["janitor.capi.azimuth-cloud.com/keep"] == "true"
]

# Nothing on a volume says whose it is, so any server that could be another user of the ID casts doubt on it.
_other_users := {server | some server in teardown.unexplained} | {server |
	some server in (_with_such_volumes | _of_namesakes)
	not members.server_nodes[server]
	not server in peers.servers
}

_with_such_volumes := {server |
	some id, volume in volumes.by_id
	volumes.csi_cluster(volume) == settings.cluster.csi_cluster_id.value
	some server in volumes.nova_places(id)
}

# A cluster that was rebuilt under its old name has the old ID too, and may have no volume attached just now.
_of_namesakes := {server |
	some id, origin in loadbalancers.origin
	origin.cluster in (_names - formats.default_names)
	some server in members.live[id]
}

_names := {settings.cluster[fact].value | some fact in ["name", "csi_cluster_id"]}

_snapshots := {id: found |
	some id in {snapshot.volume_id | some snapshot in input.openstack.volume_snapshots}
	found := [snapshot | some snapshot in input.openstack.volume_snapshots; snapshot.volume_id == id]
}

# A VolumeSnapshot outlives the claim that it was taken from.
_snapshot_users := [[lower(handle), content.metadata.name] |
	some content in input.kubernetes.volumesnapshotcontents
	some path in [["status", "snapshotHandle"], ["spec", "source", "snapshotHandle"]]
	handle := object.get(content, path, null)
	is_string(handle)
]

_user_of_snapshot := {id: min(names) |
	some [id, _] in _snapshot_users
	names := {entry[1] | some entry in _snapshot_users; entry[0] == id}
}

_fix(volume) := {"advice": $"VolumeSnapshotContent {user} uses a snapshot of it, so it stays until that is deleted."} if {
	user := min({_user_of_snapshot[snapshot.id] | some snapshot in _snapshots[volume.id]})
} else := {"advice": $"Its snapshots may be in use: {sources.problem("kubernetes.volumesnapshotcontents")}"} if {
	_snapshots[volume.id]
	sources.unknown("kubernetes.volumesnapshotcontents")
} else := {"advice": $"Many clusters have this CSI cluster ID. If the volume is ours, pass --claim {volume.id}."} if {
	volumes.csi_cluster(volume) in volumes.default_csi_clusters
	not volume.id in settings.claims
} else := {
	"advice": $"{members.label(_other_users)} may use this CSI cluster ID too. If the volume is ours, pass --claim {volume.id}.",
} if {
	count(_other_users) > 0
	not volume.id in settings.claims
} else := {"advice": $"Its snapshot {cloud.label(young[0])} is younger than --grace, so someone may still want it."} if {
	young := [snapshot | some snapshot in _snapshots[volume.id]; lifecycle.recent(snapshot.created_at)]
	young != []
} else := {
	"advice": "Make sure that nobody wants the data: it cannot be brought back.",
	"actions": array.concat(
		[{"verb": "volume-snapshot.delete", "target": cloud.ref("VolumeSnapshot", snapshot)} |
			some snapshot in _snapshots[volume.id]
		],
		[{"verb": "volume.delete", "target": cloud.ref("Volume", volume)}],
	),
}
