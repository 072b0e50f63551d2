# METADATA
# title: Machines of Cluster API and OpenShift
# description: |
#   A management cluster holds the objects of many clusters. Only those of the Cluster whose Machines
#   have our Nodes' servers appear here. A Machine's key is "namespace/name".
package lib.machines

import data.lib.nodes
import data.lib.sources

# METADATA
# description: |
#   Our Machines by key, each as {key, api, ref, object, server_id, node_ref, control_plane}. `api` is
#   "cluster-api" or "openshift". `server_id` and `node_ref` (the linked Node's name) are "" until they are set.
by_key := {machine.key: machine |
	some machine in array.concat(_cluster_api, _openshift)
	not _mirror(machine)
}

# METADATA
# description: The Machine of each Node, by the Node's name. It is the one with the Node's server, or else the one linked to it.
of_node := {name: by_key[_node_key(name)] | some name, _ in nodes.by_name}

# METADATA
# description: The array of keys of the Machines that name each server, by its ID.
server_keys := {id: keys |
	some id in _server_ids
	keys := [key | some key, machine in by_key; machine.server_id == id]
}

_linked_keys := {name: keys |
	some name in {machine.node_ref | some machine in by_key}
	keys := [key | some key, machine in by_key; machine.node_ref == name]
}

# METADATA
# description: Our Cluster.
cluster := _clusters[_cluster_key]

# METADATA
# description: Our OpenStackCluster.
openstack_cluster := _openstack_clusters[_infrastructure_key(cluster)]

# METADATA
# description: The OpenStackMachine of each of our Machines, by the Machine's key.
openstack_machine := {machine.key: _openstack_machines[_infrastructure_key(machine.object)] |
	some machine in _cluster_api
}

# METADATA
# description: The names of the Nodes whose Machines belong to the control plane.
control_plane_nodes := {name | some name, machine in of_node; machine.control_plane}

# METADATA
# description: The keys of the Machines that are paused, themselves or through their Cluster or provider's objects.
paused := {key | some key, machine in by_key; _machine_paused(machine)}

# METADATA
# scope: document
# description: Our Cluster or its OpenStackCluster is paused.
cluster_paused if _paused(cluster)

cluster_paused if _paused(openstack_cluster)

# METADATA
# description: For each Machine that is being deleted, itself or with its Cluster, the time when that began.
deleted_at := {key: _deleted_at(machine) | some key, machine in by_key}

# METADATA
# scope: document
# description: Reasons to skip a rule, where it is not known which Cluster is ours.
doubts contains $"the Clusters {concat(" and ", _claimants)} have Machines for the same nodes; pause or remove the copy" if {
	count(_claimants) > 1
}

doubts contains $"it is not known which Cluster is ours: {sources.problem("kubernetes.nodes")}" if {
	sources.unknown("kubernetes.nodes")
	count(_clusters) > 0
	count(_claimants) == 0
}

_key(resource) := $"{resource.metadata.namespace}/{resource.metadata.name}"

_infrastructure_key(resource) := $"{resource.metadata.namespace}/{resource.spec.infrastructureRef.name}"

_owner_key(machine) := $"{machine.metadata.namespace}/{machine.spec.clusterName}"

_clusters := {_key(resource): resource | some resource in input.kubernetes.clusters}

_openstack_clusters := {_key(resource): resource | some resource in input.kubernetes.openstackclusters}

_openstack_machines := {_key(resource): resource | some resource in input.kubernetes.openstackmachines}

# The Machines of a cluster that does not answer are still judged, if the cluster was reached through its Cluster.

# METADATA
# custom:
#   optional: [kubernetes.nodes]
_node_servers := {id | some id in nodes.server_id}

_matches := [_owner_key(machine) |
	some machine in input.kubernetes.machines
	nodes.provider_server_id(machine.spec.providerID) in _node_servers
]

_votes := {key: count([1 | some match in _matches; match == key]) | some key in {match | some match in _matches}}

_leaders := {key | most := max([votes | some votes in _votes]); some key, votes in _votes; votes == most}

# The Cluster through which we reached the cluster counts where no Node tells.
# Of Clusters with as many matches, a paused one loses: a move or a restored backup leaves such a copy.
_claimants := {named} if {
	named := input.cluster.capi_cluster
	_clusters[named]
	_votes == {}
} else := running if {
	running := {key | some key in _leaders; not _paused_copy(key)}
	count(running) > 0
} else := _leaders

_cluster_key := min(_claimants) if count(_claimants) == 1

_cluster_api := [_machine("cluster-api", machine) |
	some machine in input.kubernetes.machines
	_owner_key(machine) == _cluster_key
	_on_openstack(machine)
]

_on_openstack(machine) if machine.spec.infrastructureRef.kind == "OpenStackMachine"

_on_openstack(machine) if nodes.provider_server_id(machine.spec.providerID)

_openshift := [_machine("openshift", machine) |
	some machine in input.kubernetes.openshift_machines
	lower(object.get(machine, ["spec", "providerSpec", "value", "kind"], "openstackproviderspec")) == "openstackproviderspec"
]

_machine(api, resource) := {
	"key": _key(resource),
	"api": api,
	"ref": {"kind": "Machine", "namespace": resource.metadata.namespace, "name": resource.metadata.name},
	"object": resource,
	"server_id": _server_id(object.get(resource, ["spec", "providerID"], "")),
	"node_ref": object.get(resource, ["status", "nodeRef", "name"], ""),
	"control_plane": _control_plane(object.get(resource.metadata, "labels", {})),
}

_server_id(provider_id) := id if {
	id := nodes.provider_server_id(provider_id)
} else := ""

_server_ids := {machine.server_id | some machine in by_key; machine.server_id != ""}

_control_plane(labels) if {
	labels["cluster.x-k8s.io/control-plane"]
} else := object.get(labels, "machine.openshift.io/cluster-api-machine-role", "") == "master"

_node_key(name) := key if {
	key := server_keys[nodes.server_id[name]][0]
} else := _linked_keys[name][0]

# OpenShift can keep a Machine in both APIs, of which one is in charge.
_mirror(machine) if {
	machine.api == "cluster-api"
	_authority[machine.object.metadata.name] != "ClusterAPI"
}

_mirror(machine) if {
	machine.api == "openshift"
	_authority[machine.object.metadata.name] == "ClusterAPI"
	machine.object.metadata.name in _cluster_api_names
}

_authority := {machine.object.metadata.name: machine.object.status.authoritativeAPI | some machine in _openshift}

_cluster_api_names := {machine.object.metadata.name | some machine in _cluster_api}

_machine_paused(machine) if _paused(machine.object)

_machine_paused(machine) if _paused(openstack_machine[machine.key])

_machine_paused(machine) if {
	machine.api == "cluster-api"
	cluster_paused
}

_paused_copy(key) if _paused(_clusters[key])

_paused(resource) if resource.spec.paused == true

_paused(resource) if resource.metadata.annotations["cluster.x-k8s.io/paused"]

_paused(resource) if resource.status.authoritativeAPI in {"ClusterAPI", "Migrating"}

_paused(resource) if {
	some condition in resource.status.conditions
	condition.type == "Paused"
	condition.status == "True"
}

_deleted_at(machine) := since if {
	since := machine.object.metadata.deletionTimestamp
} else := since if {
	since := openstack_machine[machine.key].metadata.deletionTimestamp
} else := cluster.metadata.deletionTimestamp if machine.api == "cluster-api"
