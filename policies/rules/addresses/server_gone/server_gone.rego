# METADATA
# title: The server of every Node and Machine exists
# description: |
#   Finds a Node or Machine whose server Nova no longer has, confirmed by reading its ID, or has soft-deleted.
#   A Node without an OpenStack providerID counts if it is not Ready, and no port has its address on the nodes' subnet.
#   A server in another project or region is a warning, because no other rule can check its node.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.servers]
#   optional:
#   - kubernetes.clusters
#   - kubernetes.machines
#   - kubernetes.openstack*
#   - kubernetes.openshift_machines
#   - openstack.ports
#   - openstack.subnets
#   cuts_traffic: true
#   why: Pods stay assigned to a node that cannot run them, and load balancers and routes still lead to it.
#   fix: Delete the Machine so that it is replaced, or the Node if it has none. The plugin never creates a server.
package rules.addresses.server_gone

import data.lib.cloud
import data.lib.internal.provisioning
import data.lib.ip
import data.lib.lifecycle
import data.lib.machines
import data.lib.nodes
import data.lib.sources
import data.lib.suggest

findings contains lifecycle.for_node(name, object.union({"explains": _effects(name)}, finding)) if {
	some name, id in _nodes
	finding := _finding(nodes.ref(name), id, nodes.by_name[name].spec.providerID, _advice(name))
}

findings contains lifecycle.for_node(name, finding) if {
	some name, why in nodes.unjoined
	why.kind == "outside"
	not _ready(nodes.by_name[name])
	address := nodes.internal_ips[name][0]
	some cidr in _node_subnets
	ip.covers(cidr, address)
	finding := {
		"subject": nodes.ref(name),
		"cause": "The server no longer exists",
		"message": $"it is not Ready, and no server has its address {address}, so its server was probably deleted",
		"evidence": {"address": address},
		"advice": _advice(name),
		"explains": _effects(name),
	}
}

findings contains lifecycle.for_machine(key, _finding(machine.ref, machine.server_id, provider_id, advice)) if {
	some key, machine in _machines
	provider_id := machine.object.spec.providerID
	advice := _replace(machine)
}

skipped contains $"Nova did not say whether {count(ids)} of the servers exist, such as {min(ids)}; check again" if {
	ids := {id | some id in _unlisted; not cloud.servers[id]; not sources.lookup("Server", id) in {"not-found", "other-project"}}
	count(ids) > 0
}

skipped contains $"the servers of Machines were not checked: {sources.problem(source)}" if {
	some source in ["kubernetes.machines", "kubernetes.openshift_machines"]
	sources.unknown(source)
}

skipped contains reason if some reason in machines.doubts

_effects(name) := [{"rule": rule, "subject": nodes.ref(name)} | some rule in ["addresses/provider-id", "nodes/not-ready"]]

_ready(node) if {
	some condition in node.status.conditions
	[condition.type, condition.status] == ["Ready", "True"]
}

_node_subnets := {cloud.subnets[fixed.subnet_id].cidr | some ports in nodes.ports; some port in ports; some fixed in port.fixed_ips}

# Nova still answers for the ID of a soft-deleted server, which keeps its ports and runs nothing.
_present(id) if object.get(cloud.servers[id], "status", "") != "SOFT_DELETED"

_nodes := {name: id | some name, id in nodes.named_server_id; not _present(id)}

_node_servers := {id | some id in _nodes}

# A Machine is not reported where its Node already is.
_machines := {key: machine |
	some key, machine in machines.by_key
	machine.server_id != ""
	not _present(machine.server_id)
	not machine.server_id in _node_servers
}

_unlisted := _node_servers | {machine.server_id | some machine in _machines}

_finding(subject, id, _, _) := _elsewhere(subject, id, "another project", "--os-cloud") if {
	sources.lookup("Server", id) == "other-project"
}

_finding(subject, id, provider_id, advice) := _elsewhere(subject, id, $"region {region}", "--os-region-name") if {
	sources.gone("Server", id)
	input.cloud.region != ""
	region := machines.provider_region(provider_id)
	not region in {"", input.cloud.region}
} else := {
	"subject": subject,
	"cause": "The server no longer exists",
	"message": $"its server {id} no longer exists",
	"evidence": {"server_id": id, "lookup": "not-found"},
	"advice": advice,
} if {
	sources.gone("Server", id)
}

_finding(subject, id, _, advice) := {
	"subject": subject,
	"cause": "The Machine's deletion waits for a server that Nova only soft-deletes",
	"message": $"its server {id} is soft-deleted, and the provider waits until Nova no longer has that server",
	"evidence": {"server_id": id, "status": "SOFT_DELETED"},
	"advice": suggest.command("Upgrade the provider, or remove the server for good:", ["openstack", "server", "delete", "--force", "--", id]),
	"explains": array.concat([{"rule": "machines/not-deleted", "subject": machine.ref}], _effects(subject.name)),
} if {
	cloud.servers[id].status == "SOFT_DELETED"
	machine := machines.by_key[machines.server_keys[id][0]]
	machines.deleted_at[machine.key]
} else := {
	"subject": subject,
	"cause": "The server is soft-deleted",
	"message": $"its server {id} was deleted, and Nova keeps it only for a while",
	"evidence": {"server_id": id, "status": "SOFT_DELETED"},
	"advice": [suggest.command("To restore the server, run:", ["openstack", "server", "restore", "--", id]), advice],
} if {
	cloud.servers[id].status == "SOFT_DELETED"
}

_elsewhere(subject, id, place, flag) := {
	"subject": subject,
	"severity": "warning",
	"cause": "The server is in another project or region",
	"message": $"its server {id} is in {place}, so no other rule checks it",
	"evidence": {"server_id": id, "lookup": sources.lookup("Server", id)},
	"advice": $"Check that part of the cloud with {flag}.",
}

_advice(name) := advice if {
	advice := _replace(machines.of_node[name])
} else := suggest.command("If the server was deleted on purpose:", ["kubectl", "delete", "node", "--", name])

_replace(machine) := suggest.command("To replace the Machine, run:", provisioning.delete(machine))
