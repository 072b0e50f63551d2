package lib.internal.leftovers

import data.lib.cloud
import data.lib.formats
import data.lib.internal.peers
import data.lib.internal.teardown
import data.lib.loadbalancers
import data.lib.members
import data.lib.settings
import data.lib.sources
import data.lib.volumes

# The IDs of the volumes that a PersistentVolume of a peer uses.
volumes_of_peers := _handles([pv | some peer in input.peers; some pv in peer.kubernetes.persistentvolumes])

# The IDs of the volumes that a PersistentVolume uses, here or in a peer.
used_volumes := volumes_of_peers | _handles([pv | some pv in input.kubernetes.persistentvolumes])

# The array of snapshots of each volume that has some, by the volume's ID.
snapshots := {id: found |
	some id in {snapshot.volume_id | some snapshot in input.openstack.volume_snapshots}
	found := [snapshot | some snapshot in input.openstack.volume_snapshots; snapshot.volume_id == id]
}

# Why Kubernetes uses or may use a volume snapshot, here or in a peer. Undefined if it does not.
snapshot_use(id) := $"VolumeSnapshotContent {_snapshot_user[id]} uses snapshot {id}; delete that object first" if {
	_snapshot_user[id]
} else := $"a VolumeSnapshotContent may use snapshot {id}, but {min(_snapshot_problems)}" if {
	count(_snapshot_problems) > 0
}

# The servers of other clusters that may have the same CSI cluster ID. Nothing else on a volume says whose it is.
other_csi_users := {server | some server in teardown.unexplained} | {server |
	some server in union({_servers_with_our_volumes, _servers_with_our_name, _servers_named_after_id})
	not members.server_nodes[server]
	not server in teardown.named_peers_servers
}

# Early releases and forks of the driver have other names, so any driver's handle counts.
_handles(found) := {volumes.id_in(pv.spec) | some pv in found} | {lower(pv.spec.csi.volumeHandle) | some pv in found}

_snapshot_problems := peers.problems("kubernetes.volumesnapshotcontents") | {sources.problem("kubernetes.volumesnapshotcontents") |
	sources.unknown("kubernetes.volumesnapshotcontents")
}

_snapshot_contents := array.concat(
	[[content.metadata.name, content] | some content in input.kubernetes.volumesnapshotcontents],
	[[concat(" of peer ", [content.metadata.name, peer.cluster.context]), content] |
		some peer in input.peers
		some content in peer.kubernetes.volumesnapshotcontents
	],
)

# A VolumeSnapshot outlives the claim that it was taken from.
_snapshot_users := [[lower(handle), name] |
	some [name, content] in _snapshot_contents
	some path in [["status", "snapshotHandle"], ["spec", "source", "snapshotHandle"]]
	handle := object.get(content, path, null)
	is_string(handle)
]

_snapshot_user := {id: min(names) |
	some [id, _] in _snapshot_users
	names := {entry[1] | some entry in _snapshot_users; entry[0] == id}
}

_servers_with_our_volumes := {server |
	some id, volume in volumes.by_id
	volumes.csi_cluster(volume) == settings.cluster.csi_cluster_id.value
	some server in volumes.nova_places(id)
}

# A cluster that was rebuilt under its old name has the old ID too, and may have no volume attached just now.
_servers_with_our_name := {server |
	some id, origin in loadbalancers.origin
	origin.cluster in ({settings.cluster[fact].value | some fact in ["name", "csi_cluster_id"]} - formats.default_names)
	some server in members.live[id]
}

# A running cluster has other servers with its name, such as a bastion. A deleted cluster should have none.
_servers_named_after_id := {sign.server | some sign in teardown.signs_elsewhere} | {id |
	teardown.active
	some id, server in cloud.servers
	not settings.cluster.csi_cluster_id.value in formats.default_names
	teardown.named_after(server, settings.cluster.csi_cluster_id.value)
}
