# METADATA
# title: Every CSI volume of ours has a PersistentVolume
# description: >-
#   With --csi-cluster-id only, finds a volume that the Cinder CSI driver made under that ID, and that has no
#   attachment and no PersistentVolume, here or in a peer.
# custom:
#   severity: warning
#   requires: [kubernetes.persistentvolumes, openstack.volumes]
#   cleanup: also
#   shown_in: [volumes]
#   optional: [kubernetes.persistentvolumes, kubernetes.volumesnapshotcontents, kubernetes.machines,
#     openstack.security_groups, openstack.routers, openstack.volume*, openstack.servers,
#     openstack.loadbalancers, openstack.pools, openstack.members]
#   why: >-
#     It costs money and quota. A volume that was retained on purpose looks exactly the same.
#   fix: >-
#     Delete its snapshots and then the volume (delete-volumes). A volume also needs --claim ID if its CSI cluster ID
#     is a default such as kubernetes, if no PersistentVolume here has that ID, or if it was restored from a backup. So
#     does a snapshot that the driver did not make. A volume stays while a VolumeSnapshotContent, here or in a peer,
#     uses one of its snapshots.
package rules.leftovers.volume

import data.lib.cloud
import data.lib.internal.leftovers
import data.lib.internal.owners
import data.lib.internal.owners.claims
import data.lib.internal.owners.uses
import data.lib.internal.peers
import data.lib.lifecycle
import data.lib.settings
import data.lib.sources
import data.lib.volumes

not_applicable if not settings.cluster.csi_cluster_id

findings contains finding if {
	count(_problems) == 0
	some volume in _unused

	finding := object.union(_fix(volume), {
		"subject": cloud.ref("Volume", volume),
		"cause": "A CSI volume has no PersistentVolume",
		"message": $"no PersistentVolume uses its {volume.size} GiB; it may have been retained on purpose",
		"evidence": {"metadata": volume.metadata, "snapshots": [snapshot.id | some snapshot in uses.snapshots[volume.id]]},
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

_unused := [volume |
	some volume in volumes.by_id
	volumes.csi_cluster(volume) == settings.cluster.csi_cluster_id.value
	volume.status != "deleting"
	not uses.volume(volume)
	not lifecycle.recent(volume.created_at)
	not owners.kept_by_janitor(volume)
]

_fix(volume) := leftovers.fix(
	owners.volume(volume.id), "Make sure that nobody needs the data. A deleted volume cannot be restored.",
	array.concat(
		[_deletion("volume-snapshot.delete", "VolumeSnapshot", snapshot) | some snapshot in uses.snapshots[volume.id]],
		[_deletion("volume.delete", "Volume", volume)],
	),
)

# Just before it writes, the verb refuses a resource that the CSI driver did not make, unless the user claimed it.
_deletion(verb, kind, resource) := {"verb": verb, "target": cloud.ref(kind, resource), "params": {"claimed": true}} if {
	not _made_by_driver(resource)
	some id in {resource.id, object.get(resource, "volume_id", resource.id)}
	claims.has(id)
} else := {"verb": verb, "target": cloud.ref(kind, resource)}

_made_by_driver(resource) if {
	volumes.csi_cluster(resource)
	not resource.metadata.src_backup_id
}
