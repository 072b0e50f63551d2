package lib.internal.owners

import data.lib.cloud
import data.lib.formats
import data.lib.internal.occupants
import data.lib.internal.owners.claims
import data.lib.internal.owners.clusters
import data.lib.internal.owners.uses
import data.lib.internal.peers
import data.lib.internal.teardown
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.services
import data.lib.settings
import data.lib.volumes

# Whose a volume is. Only its CSI cluster ID says so, and that mark is copied, moved and shared between clusters.

# METADATA
# custom:
#   optional: [kubernetes.*, openstack.*]
volume(id) := _judge(id, [_marks_on("Volume", found), _by_csi_cluster(found), {"doubts": _copied(found), "stays": _staying(found)}]) if {
	found := volumes.by_id[id]
}

_csi_cluster := settings.cluster.csi_cluster_id.value

_has_our_mark(resource) if volumes.csi_cluster(resource) == _csi_cluster

_by_csi_cluster(found) := {
	"for": {$"it has this cluster's CSI cluster ID {_csi_cluster}"},
	"against": _contradicting_drivers,
	"doubts": (_shared_csi_cluster | _foreign_namespace(found)),
	"keep": _unconfirmed_csi_cluster,
} if {
	_has_our_mark(found)
} else := {"doubts": {"it does not have this cluster's CSI cluster ID"}}

_contradicting_drivers := {$"this cluster's CSI driver has the ID {min(_drivers_ids)} and not {_csi_cluster}, so check --context" |
	count(_drivers_ids) > 0
	not _csi_cluster in _drivers_ids
}

_drivers_ids := {container.flags.cluster |
	some workload in input.kubernetes.deployments
	some container in workload.spec.template.spec.containers
	contains(container.image, "cinder-csi")
	not "cluster" in object.get(container, "unresolved", [])
}

_shared_csi_cluster contains $"servers that are not our nodes ({occupants.label(_other_csi_users)}) may use the same CSI cluster ID" if {
	count(_other_csi_users) > 0
}

_shared_csi_cluster contains "load balancers on another network have the cluster's name too, so a second cluster may use the same ID" if {
	some id, origin in loadbalancers.origin
	origin.cluster == clusters.to_clean.name
	clusters.network_of(id) != clusters.to_clean.network
	loadbalancers.by_id[id].vip_network_id != clusters.to_clean.network
}

_shared_csi_cluster contains $"a PersistentVolume of peer {peer.cluster.context} has a volume with the same CSI cluster ID" if {
	some peer in peers.separate
	some pv in peer.kubernetes.persistentvolumes
	_has_our_mark(volumes.by_id[volumes.id_in(pv.spec)])
}

# One volume that was moved here must not hand us all the volumes of the cluster that it came from.
_shared_csi_cluster contains $"this cluster's PersistentVolumes also have the CSI cluster ID {min(others)}, so check --context" if {
	not _csi_cluster in _drivers_ids
	_csi_cluster in _ids_in_use
	others := _ids_in_use - {_csi_cluster}
	count(others) > 0
}

_unconfirmed_csi_cluster contains $"only --csi-cluster-id says that the cluster had the CSI cluster ID {_csi_cluster}" if {
	teardown.active
	not _network_confirms_csi_cluster
}

_unconfirmed_csi_cluster contains text if {
	not teardown.active
	not _csi_cluster in (_drivers_ids | _ids_in_use)
	text := $"no PersistentVolume or CSI driver of this cluster has the CSI cluster ID {_csi_cluster}, so check --context"
}

_network_confirms_csi_cluster if {
	_csi_cluster in clusters.to_clean.names
	clusters.was_on_its_network(clusters.to_clean)
}

# The IDs on the volumes that were made for this cluster's PersistentVolumes.
_ids_in_use := {volumes.csi_cluster(found) |
	some name, id in volumes.volume_id
	found := volumes.by_id[id]
	not found.metadata.src_backup_id
	object.get(found.metadata, "csi.storage.k8s.io/pv/name", name) == name
}

# A cluster that was rebuilt under its old name has the old ID too, and may have no volume attached just now.
_other_csi_users := (_servers_marked_alike | _servers_named_alike) - union({servers, _servers_beside_nodes, _named_peers_in_cleanup})

_servers_marked_alike := {mark.server |
	some name in ({_csi_cluster} | ({one | one := settings.cluster.name.value} - formats.default_names))
	some mark in clusters.marked_servers[name]
}

# A running cluster has other servers with its name, such as a bastion. A deleted cluster should have none.
_servers_named_alike := {id |
	teardown.active
	not _csi_cluster in formats.default_names
	some id, found in cloud.servers
	clusters.named_after(found, _csi_cluster)
}

_named_peers_in_cleanup := {id | teardown.active; some id in clusters.servers_of_named_clusters}

# Cinder copies a volume's metadata, the CSI driver's mark included, when it restores a backup.
_copied(found) := {"it was restored from a backup, so its CSI cluster ID is only a copy"} if {
	found.metadata.src_backup_id
} else := {$"its metadata names PersistentVolume {name}, which uses another volume, so it is a copy"} if {
	name := found.metadata["csi.storage.k8s.io/pv/name"]
	volumes.volume_id[name] != found.id
} else := {"its name is not that of its PersistentVolume, so someone renamed or copied it"} if {
	found.metadata["csi.storage.k8s.io/pv/name"] != found.name
} else := {"its description is not the CSI driver's, so someone edited or copied it"} if {
	not found.description in {null, "", "Created by OpenStack Cinder CSI driver"}
} else := set()

# A cluster that was not read may have the same ID, and no volume attached just now.
_foreign_namespace(found) := {text |
	not teardown.active
	namespace := found.metadata["csi.storage.k8s.io/pvc/namespace"]
	not namespace in _our_namespaces
	unread := object.keys(_node_signs) - peers.servers
	count(unread) > 0
	text := $"nothing here is in its namespace {namespace}, and a cluster that is no peer may run on {occupants.label(unread)}"
}

_our_namespaces := {pv.spec.claimRef.namespace | some pv in input.kubernetes.persistentvolumes} | {resource.metadata.namespace |
	some resource in array.concat([each | some each in services.by_key], [each | some each in input.kubernetes.persistentvolumeclaims])
}

_staying(found) := union({
	{reason | reason := volumes.missing_consent(found)},
	{"it has the mark with which users of the Cluster API janitor keep a volume" | kept_by_janitor(found)},
	{_snapshot_stays(snapshot) | some snapshot in uses.snapshots[found.id]},
})

kept_by_janitor(found) if found.metadata["janitor.capi.azimuth-cloud.com/keep"] == "true"

# Nova makes snapshots of attached volumes for a server's image, and people make their own.
_snapshot_stays(snapshot) := reason if {
	reason := uses.volume_snapshot(snapshot.id)
} else := $"its snapshot {cloud.label(snapshot)} is younger than --grace, so someone may still want it" if {
	lifecycle.recent(snapshot.created_at)
} else := $"the CSI driver did not make snapshot {cloud.label(snapshot)}; if nobody needs it, pass --claim {snapshot.id}" if {
	not _has_our_mark(snapshot)
	not claims.has(snapshot.id)
	not _claimed_with_snapshots(volumes.by_id[snapshot.volume_id])
}

# A claim covers a volume's snapshots only if the volume would go without it, because the user then gave it for the snapshots.
_claimed_with_snapshots(found) if {
	claims.has(found.id)
	_has_our_mark(found)
	count(union({_copied(found), _foreign_namespace(found), _shared_csi_cluster, _unconfirmed_csi_cluster})) == 0
	not _csi_cluster in volumes.default_csi_clusters
}
