package lib.internal.guard

import data.lib.cloud
import data.lib.internal.leftovers
import data.lib.internal.peers
import data.lib.internal.teardown
import data.lib.members
import data.lib.settings
import data.lib.volumes

_volume_reason(id) := reason if {
	reason := _unread(["kubernetes.persistentvolumes", "openstack.volumes", "openstack.servers"])
} else := reason if {
	reason := _cluster_reason(id, _created_at(volumes.by_id[id]))
} else := $"a peer may use it, but {min(peers.problems("kubernetes.persistentvolumes"))}" if {
	count(peers.problems("kubernetes.persistentvolumes")) > 0
} else := "a PersistentVolume of a peer uses it; delete that object first" if {
	id in leftovers.volumes_of_peers
} else := reason if {
	reason := _unless_claimed(_volume_doubt(id), id)
} else := min(reasons) if {
	reasons := {_snapshot_doubt(snapshot) | some snapshot in leftovers.snapshots[id]}
	count(reasons) > 0
}

# A snapshot is judged with its volume, so that no snapshot goes while the volume has to stay.
_snapshot_reason(id) := reason if {
	reason := _unread(["openstack.volume_snapshots"])
} else := reason if {
	reason := _snapshot_doubt(_snapshots[id])
} else := _volume_reason(_snapshots[id].volume_id) if {
	not _snapshots[id].volume_id in leftovers.used_volumes
} else := reason if {
	reason := _cluster_reason(id, _created_at(_snapshots[id]))
} else := _unless_claimed("its volume belongs to a peer", id) if {
	_snapshots[id].volume_id in leftovers.volumes_of_peers
}

_snapshots := {snapshot.id: snapshot | some snapshot in input.openstack.volume_snapshots}

# Cinder copies a volume's metadata, the CSI driver's mark included, when it restores a backup.
_volume_doubt(id) := "it was restored from a backup, so its CSI cluster ID is only a copy" if {
	volumes.by_id[id].metadata.src_backup_id
} else := $"its metadata names PersistentVolume {name}, which uses another volume, so it is a copy" if {
	name := volumes.by_id[id].metadata["csi.storage.k8s.io/pv/name"]
	volumes.volume_id[name] != id
} else := _mark_doubt(id) if {
	not volumes.users[id]
}

_mark_doubt(id) := "it does not have this cluster's CSI cluster ID" if {
	not _has_our_mark(volumes.by_id[id])
} else := $"servers that are not our nodes ({members.label(leftovers.other_csi_users)}) may use the same CSI cluster ID" if {
	count(leftovers.other_csi_users) > 0
} else := "load balancers on another network have the cluster's name too, so a second cluster may use the same CSI cluster ID" if {
	count(teardown.load_balancers_elsewhere) > 0
} else := $"only --csi-cluster-id says that the cluster had the CSI cluster ID {_csi_cluster}" if {
	teardown.active
	not _network_confirms_csi_cluster
} else := $"no PersistentVolume or CSI driver of this cluster has the CSI cluster ID {_csi_cluster}, so check --context" if {
	not teardown.active
	not _cluster_confirms_csi_cluster
}

_csi_cluster := settings.cluster.csi_cluster_id.value

_has_our_mark(resource) if volumes.csi_cluster(resource) == _csi_cluster

_cluster_confirms_csi_cluster if {
	some workload in input.kubernetes.deployments
	some container in workload.spec.template.spec.containers
	contains(container.image, "cinder-csi")
	container.flags.cluster == _csi_cluster
}

_cluster_confirms_csi_cluster if {
	some id in volumes.volume_id
	_has_our_mark(volumes.by_id[id])
	not volumes.by_id[id].metadata.src_backup_id
}

_network_confirms_csi_cluster if {
	_csi_cluster in teardown.cluster_api_names
	teardown.network_confirms_name
}

# Nova makes snapshots of attached volumes for a server's image, and people make their own.
_snapshot_doubt(snapshot) := reason if {
	reason := leftovers.snapshot_use(snapshot.id)
} else := $"the CSI driver did not make snapshot {cloud.label(snapshot)}; if nobody needs it, pass --claim {snapshot.id}" if {
	not _has_our_mark(snapshot)
	not _claimed(snapshot.id)
	not _volume_claimed_for_snapshots(snapshot.volume_id)
}

# A claim that the volume needs for itself says nothing about snapshots that the user may not know of.
_volume_claimed_for_snapshots(id) if {
	_claimed(id)
	not _volume_doubt(id)
	not _csi_cluster in volumes.default_csi_clusters
}
