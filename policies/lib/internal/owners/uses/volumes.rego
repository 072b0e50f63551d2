package lib.internal.owners.uses

import data.lib.internal.peers
import data.lib.services
import data.lib.sources
import data.lib.volumes

# Why a volume is in use, or is waited for. Undefined if it is not.

# METADATA
# custom:
#   optional: [kubernetes.persistentvolumeclaims]
volume(found) := "a PersistentVolume of this cluster uses it; delete that object instead" if {
	found.id in _our_handles
} else := "a PersistentVolume of a peer uses it; delete that object first" if {
	found.id in _peers_handles
} else := "it is attached" if {
	count(volumes.nova_places(found.id)) + count(found.attachments) > 0
} else := $"it is {found.status}" if {
	not found.status in {"available", "error", "deleting"}
} else := $"PersistentVolumeClaim {min(waiting)} waits for it" if {
	waiting := {key | some name in _names_of(found); some key in _unbound_claims[name]}
	count(waiting) > 0
}

_our_handles := _handles([pv | some pv in input.kubernetes.persistentvolumes])

_peers_handles := _handles([pv | some peer in input.peers; some pv in peer.kubernetes.persistentvolumes])

# The driver names a volume after its PersistentVolume, and that after its claim's UID.
_names_of(found) := {found.name, _noted(found, "pv/name"), concat("/", [_noted(found, "pvc/namespace"), _noted(found, "pvc/name")])}

_noted(found, key) := object.get(found, ["metadata", $"csi.storage.k8s.io/{key}"], "")

_unbound_claims_entries contains [name, services.key(claim)] if {
	some claim in input.kubernetes.persistentvolumeclaims
	not _has_its_volume(claim)
	some name in ({services.key(claim), $"pvc-{claim.metadata.uid}", object.get(claim.spec, "volumeName", "")} - {""})
}

_unbound_claims := {key: values |
	some key in {entry[0] | some entry in _unbound_claims_entries}
	values := {entry[1] | some entry in _unbound_claims_entries; entry[0] == key}
}

_has_its_volume(claim) if claim.spec.volumeName in _persistent_volume_names

_persistent_volume_names := {pv.metadata.name | some pv in input.kubernetes.persistentvolumes}

# The array of snapshots of each volume that has some, by the volume's ID.
snapshots := {id: found |
	some id in {snapshot.volume_id | some snapshot in input.openstack.volume_snapshots}
	found := [snapshot | some snapshot in input.openstack.volume_snapshots; snapshot.volume_id == id]
}

# Why Kubernetes uses or may use a volume snapshot, here or in a peer. Undefined if it does not.
volume_snapshot(id) := $"VolumeSnapshotContent {_snapshot_user[id]} uses snapshot {id}; delete that object first" if {
	_snapshot_user[id]
} else := $"a VolumeSnapshotContent may use snapshot {id}, but {min(_snapshot_problems)}" if {
	count(_snapshot_problems) > 0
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
