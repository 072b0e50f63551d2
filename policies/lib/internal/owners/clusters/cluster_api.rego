package lib.internal.owners.clusters

import data.lib.internal.marks
import data.lib.nodes
import data.lib.services

# What the management cluster records of a cluster.

# The "NAMESPACE-NAME" of each cluster that still has its OpenStackCluster. Cluster API itself deletes what it made for those.
recorded_names := {$"{resource.metadata.namespace}-{_owner_name(resource)}" | some resource in input.kubernetes.openstackclusters}

# Somebody has deleted the cluster's Cluster object, so what the cluster did a moment ago is no sign that it is wanted.
being_deleted(cluster) if {
	some record in _records_of(cluster)
	record.deleting
}

_recorded(cluster) := {$"Cluster API has the Cluster {record.key}, which is not being deleted" |
	some record in _records_of(cluster)
	not record.deleting
}

# The Clusters of Cluster API, each {"key", "names", "network", "servers", "deleting"}.
_records := [record |
	some resource in input.kubernetes.clusters
	namespace := resource.metadata.namespace
	name := resource.metadata.name
	record := {
		"key": services.key(resource), "names": {name, $"{namespace}-{name}"},
		"deleting": "deletionTimestamp" in object.keys(resource.metadata),
		"network": max({""} | {each.status.network.id |
			some each in input.kubernetes.openstackclusters
			[each.metadata.namespace, each.metadata.name] == [namespace, resource.spec.infrastructureRef.name]
		}),
		"servers": _all_servers & {nodes.provider_server_id(machine.spec.providerID) |
			some machine in input.kubernetes.machines
			[machine.metadata.namespace, machine.spec.clusterName] == [namespace, name]
		},
	}
]

_records_of(cluster) := [record | some record in _records; _may_record(record, cluster)]

_may_record(record, cluster) if {
	count(record.names & cluster.names) > 0
	count({record.network, cluster.network} - {""}) < 2
}

# Its controller may have any name. With servers of its own on a shared network, it is told apart by those.
_may_record(record, cluster) if {
	cluster.network != ""
	record.network == cluster.network
	count(record.servers) == 0
}

_owner_name(resource) := object.get(resource.metadata, ["labels", "cluster.x-k8s.io/cluster-name"], resource.metadata.name)

_made_by_cluster_api(cluster) if marks.cluster_api in {mark_of[id].made_by | some id in made_by(cluster)}
