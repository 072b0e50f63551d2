# Each public rule gives some fields of the rows of `get nodes`, by the Node's name. The fields of a rule whose sources
# are unknown stay unknown, and so do those that it leaves out. Findings about `subjects` are the row's.
# `symptoms` says what the row shows to be wrong, so that the row never reads as healthy while no rule has a finding.
package views.nodes

import data.lib.cloud
import data.lib.cni
import data.lib.installers
import data.lib.internal.addresses
import data.lib.machines
import data.lib.nodes
import data.lib.pods
import data.lib.sources

kubernetes := {name: {
	"name": name,
	"status": concat(",", array.concat([_readiness(node)], ["SchedulingDisabled" | node.spec.unschedulable])),
	"internal_ips": nodes.internal_ips[name],
	"subjects": [nodes.ref(name)],
	"symptoms": array.concat(
		["the Node is not ready" | _readiness(node) != "Ready"],
		["the cloud controller has not initialized the Node" | some taint in node.spec.taints; taint.key == _uninitialized],
	),
} |
	some name, node in nodes.by_name
}

ranges := {name: {"pod_ranges": found} | some name, found in pods.ranges; _settled(found)}

server := object.union({name: _not_joined | some name, _ in nodes.unjoined}, {name: object.union(found, {
	"server_id": id,
	"joined_by": nodes.joined_by[name],
	"subjects": [{"kind": "Server", "id": id}],
	"symptoms": [sprintf("the server is %s", [found.server_status]) | found.server_status != "ACTIVE"],
}) |
	some name, id in nodes.server_id
	found := _server(id)
})

installer := {name: {"installer": concat("", [value | value := installers.name])} | some name, _ in nodes.by_name}

# METADATA
# description: Where the Nodes cannot be read, each server of the project gets a row.
# custom:
#   optional: [kubernetes.nodes, openstack.ports, openstack.security_groups]
without_cluster := {$"{found.name} {id}": object.union(_server_ports(id), {
	"name": cloud.label(found),
	"server_id": id,
	"server_name": found.name,
	"server_status": found.status,
	"subjects": [{"kind": "Server", "id": id}],
}) |
	sources.unknown("kubernetes.nodes")
	some id, found in cloud.servers
}

ports := {name: {
	"ports": [port.id | some port in attached],
	"network_id": _network(name),
	"symptoms": [sprintf("port %s is disabled", [cloud.label(port)]) | some port in attached; port.admin_state_up == false],
	"subjects": ({{"kind": "Port", "id": port.id} | some port in attached} | {{"kind": "SecurityGroup", "id": id} |
		some port in attached
		some id in port.security_groups
	}),
} |
	some name, attached in nodes.ports
}

groups := {name: {"security_groups": labels} |
	some name, attached in nodes.ports
	labels := {_group_label(id) | some port in attached; some id in port.security_groups}
}

machine := {name: _machine(name) | some name, _ in nodes.by_name}

# METADATA
# custom:
#   optional: [kubernetes.certificatesigningrequests]
requests := {name: {"subjects": subjects} |
	some name, pending in addresses.pending_requests
	nodes.by_name[name]
	subjects := [{"kind": "CertificateSigningRequest", "name": csr.metadata.name} | some csr in pending]
}

_uninitialized := "node.cloudprovider.kubernetes.io/uninitialized"

_not_joined := {"server_id": "", "server_name": "", "server_status": "", "joined_by": ""}

_server_ports(id) := {
	"internal_ips": [fixed.ip_address | some port in attached; some fixed in port.fixed_ips],
	"ports": [port.id | some port in attached],
	"security_groups": {_group_label(group) | some port in attached; some group in port.security_groups},
} if {
	attached := cloud.device_ports[id]
} else := {}

# A CNI that is out of sight may hand out ranges of its own.
_settled(found) if found != []

_settled([]) if {
	not cni.hidden
	not cni.problem
}

_readiness(node) := {"True": "Ready", "False": "NotReady"}[condition.status] if {
	some condition in node.status.conditions
	condition.type == "Ready"
} else := "NotReady"

_server(id) := {"server_name": found.name, "server_status": found.status} if {
	found := cloud.servers[id]
} else := {"server_name": "", "server_status": "gone"} if {
	sources.gone("Server", id)
} else := {}

# A node with several networks belongs to that of its first InternalIP.
_network(name) := min(ids) if {
	ids := {port.network_id |
		some port in nodes.ports[name]
		some fixed in port.fixed_ips
		fixed.ip_address == nodes.internal_ips[name][0]
	}
	count(ids) > 0
} else := nodes.ports[name][0].network_id

_group_label(id) := label if {
	label := cloud.label(cloud.groups[id])
} else := id

_machine(name) := {"machine": found.key, "subjects": [found.ref]} if {
	found := machines.of_node[name]
} else := {"machine": ""}
