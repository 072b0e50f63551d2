# METADATA
# title: Every running Machine is linked to its Node
# description: |
#   Finds a Machine whose server runs and that has no Node, or is linked to the Node of another server.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.servers]
#   why: |
#     A rollout waits for the link, health checks replace a Machine without one, and deleting a Machine
#     with the wrong one drains another node.
#   fix: |
#     Controllers link by providerID, compared as text. Make the Node's the same as the Machine's,
#     or find in the server's console log why it did not join.
package rules.addresses.machine_unlinked

import data.lib.cloud
import data.lib.lifecycle
import data.lib.machines
import data.lib.nodes
import data.lib.suggest

not_applicable if count(machines.by_key) + count(machines.doubts) == 0

findings contains lifecycle.for_machine(key, finding) if {
	some key, machine in machines.by_key
	cloud.servers[machine.server_id].status == "ACTIVE"
	not machines.deleted_at[key]
	finding := object.union(_fault(machine), {
		"subject": machine.ref,
		"evidence": {"provider_id": machine.object.spec.providerID, "node_ref": machine.node_ref},
		"caused_by": [{"rule": "addresses/provider-id", "subject": nodes.ref(name)} | some name in _likely_nodes(machine)],
	})
}

skipped contains reason if some reason in machines.doubts

# A Node that the cloud controller has not initialized has no address yet, so only its name tells.
_likely_nodes(machine) := {name |
	some name in ({machine.node_ref, cloud.servers[machine.server_id].name} | {joined | some joined in nodes.of_server[machine.server_id]})
	nodes.by_name[name]
}

_node_of := {id: min(names) |
	some id in {id | some id in nodes.named_server_id}
	names := [name | some name, named in nodes.named_server_id; named == id]
}

_fault(machine) := {
	"cause": "The Machine is linked to another server's Node",
	"message": $"it is linked to node {machine.node_ref}, which is server {nodes.named_server_id[machine.node_ref]}",
	"advice": $"Do not delete the Machine yet: that would drain {machine.node_ref}. Correct the providerIDs first.",
} if {
	nodes.named_server_id[machine.node_ref] != machine.server_id
} else := _without_node(machine) if {
	not nodes.by_name[machine.node_ref]
}

_without_node(machine) := {
	"cause": "The Machine and its Node write the providerID differently",
	"message": $"it is not linked to node {name}, whose providerID is {spelled} and not {machine.object.spec.providerID}",
	"advice": "Set OS_CCM_REGIONAL and identityRef.region alike, or kubelet's --provider-id, and replace the Machine.",
} if {
	name := _node_of[machine.server_id]
	spelled := nodes.by_name[name].spec.providerID
	spelled != machine.object.spec.providerID
} else := {
	"cause": "The machine controller has not linked the Machine",
	"message": $"it is not linked to node {_node_of[machine.server_id]}, which has its providerID",
	"advice": "Check that the machine controller runs, is not paused, and can reach this cluster's API server.",
} if {
	_node_of[machine.server_id]
} else := {
	"cause": "No Node has the Machine's providerID",
	"message": $"its server {cloud.label(cloud.servers[machine.server_id])} runs, but no Node has its providerID",
	"advice": suggest.command(
		"See why the server did not join the cluster:",
		["openstack", "console", "log", "show", "--", machine.server_id],
	),
}
