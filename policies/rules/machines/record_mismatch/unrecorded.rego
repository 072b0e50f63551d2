# From OpenStack back to the records: what Cluster API made for this cluster and has lost, and a bastion that Nova has lost.
package rules.machines.record_mismatch

import data.lib.cloud
import data.lib.formats
import data.lib.internal.provisioning
import data.lib.lifecycle
import data.lib.machines
import data.lib.nodes
import data.lib.sources
import data.lib.suggest
import data.lib.symptom

findings contains finding if {
	_has_all_records
	some server in _unrecorded_servers
	some port in cloud.device_ports[server.id]
	_is_our_port(port)

	finding := object.union(_without_machine(server), {
		"subject": cloud.ref("Server", server),
		"severity": "warning",
		"cause": "A server that Cluster API made has no Machine",
		"evidence": {"status": server.status},
	})
}

# Only its name ties such a volume to this cluster, so there is no action.
findings contains finding if {
	_has_all_records
	some volume in input.openstack.volumes
	volume.status in {"available", "error"}
	is_string(volume.description)
	[[_, owner]] := regex.find_all_string_submatch_n(`^(?:Root volume|Additional block device) for (\S+)$`, volume.description, 1)
	not owner in _recorded_names
	not owner in {server.name | some server in input.openstack.servers}
	_is_our_name(owner)
	not lifecycle.recent(object.get(volume, "updated_at", volume.created_at))
	not lifecycle.recent(volume.created_at)

	finding := {
		"subject": cloud.ref("Volume", volume),
		"severity": "warning",
		"cause": "A volume that Cluster API made has no Machine",
		"message": $"Cluster API made its {volume.size} GiB for {owner}, which is named like this cluster's Machines and no longer exists",
		"evidence": {"description": volume.description},
		"advice": "Cluster API will never delete the volume. Delete it unless someone has kept it for its data.",
	}
}

findings contains lifecycle.for_cluster(finding) if {
	sources.gone("Server", provisioning.bastion.status.instanceID)
	not provisioning.bastion.metadata.deletionTimestamp
	ref := symptom.ref("OpenStackServer", provisioning.bastion)

	finding := {
		"subject": ref,
		"severity": "warning",
		"cause": "The bastion's server no longer exists",
		"message": $"the bastion's server {provisioning.bastion.status.instanceID} no longer exists",
		"evidence": {"server_id": provisioning.bastion.status.instanceID},
		"advice": suggest.commands("To have the bastion made again, run:", provisioning.remake_bastion),
		"explains": [{"rule": "machines/not-ready", "subject": ref}],
	}
}

# A move deletes the objects here while their servers run on.
_has_all_records if {
	machines.openstack_cluster
	not machines.cluster_paused
	not machines.cluster.metadata.deletionTimestamp
	sources.complete("kubernetes.machines")
	sources.complete("kubernetes.openstackmachines")
	not sources.unknown("kubernetes.openstackservers")
}

_unrecorded_servers := [server |
	some server in input.openstack.servers
	not machines.server_keys[server.id]
	not server.name in _recorded_names
	not server.id in {cluster.status.bastion.id | some cluster in input.kubernetes.openstackclusters}
	not server.status in {"DELETED", "SOFT_DELETED"}
	not is_string(object.get(server, "OS-EXT-STS:task_state", null))
	not lifecycle.recent(server.created)
]

# The provider gives a server the name of its object. Those of every cluster count.
_recorded_names := {each.metadata.name | some each in input.kubernetes.openstackmachines} | {each.metadata.name |
	some each in input.kubernetes.openstackservers
}

# Another management cluster may have a Cluster of the same name, but that has its own groups and its own managed network.
_is_our_port(port) if {
	name := machines.cluster.metadata.name
	formats.cluster_api(port.description) in {name, $"{machines.cluster.metadata.namespace}-{name}"}
	ours := {id | some id in machines.managed_groups} | {machines.openstack_cluster.status.network.id |
		machines.openstack_cluster.spec.managedSubnets
	}
	count(ours & ({port.network_id} | {id | some id in port.security_groups})) > 0
}

_is_our_name(name) if {
	some label in ["cluster.x-k8s.io/set-name", "cluster.x-k8s.io/control-plane-name"]
	some machine in machines.by_key
	machine.object.metadata.labels[label] == regex.replace(name, `-[a-z0-9]{5}$`, "")
}

_is_our_name(name) if {
	some machine in machines.by_key
	machine.object.metadata.labels["cluster.x-k8s.io/deployment-name"] == regex.replace(name, `(-[a-z0-9]{5}){2}$`, "")
}

_without_machine(server) := {
	"message": $"Cluster API made it for this cluster, and it is node {name}, but no Machine has it, so no rollout replaces it",
	"advice": "If its Machine was not meant to be restored from a backup, drain and delete the Node. Then delete the server and its ports.",
} if {
	name := nodes.of_server[server.id][0]
} else := {
	"message": "Cluster API made it for this cluster, and no Machine or Node has it",
	"advice": "Cluster API will never delete the server. Unless someone has kept it on purpose, delete it and then its ports.",
}
