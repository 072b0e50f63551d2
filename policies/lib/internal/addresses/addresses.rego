# METADATA
# title: The addresses of servers, Nodes, Machines and certificate requests
# description: Every address is in its one spelling, so that sets of them can be compared.
package lib.internal.addresses

import data.lib.cloud
import data.lib.ip
import data.lib.nodes

# METADATA
# description: The set of InternalIPs and ExternalIPs in the status of a Node or Machine.
reported(resource) := {canonical(entry.address) |
	some entry in resource.status.addresses
	entry.type in {"InternalIP", "ExternalIP"}
}

# METADATA
# description: As `reported`, for each Node by its name.
of_node := {name: reported(node) | some name, node in nodes.by_name}

# METADATA
# description: The one spelling of an address. Other text stays as it is.
canonical(text) := text if {
	not contains(text, ":")
} else := address if {
	address := _ipv6_of_ports[text]
} else := address if {
	address := ip.address(text)
} else := text

# The same addresses come up in Nova, in the Nodes and in the Machines, and parsing one is slow.
_ipv6_of_ports := {fixed.ip_address: ip.address(fixed.ip_address) |
	some port in input.openstack.ports
	some fixed in port.fixed_ips
	contains(fixed.ip_address, ":")
}

# METADATA
# description: |
#   What OpenStack shows on a server, as a set of {address, kind, port_id}. The kinds are "fixed", "floating",
#   "subport" and "access". Nova's own list is a cache that can stay wrong, so this comes from Neutron.
held(server_id) := entries if {
	entries := _held_by_nodes[server_id]
} else := _held(server_id)

# Several rules ask about the server of every node.
_held_by_nodes := {id: _held(id) | some id in nodes.named_server_id}

_held(server_id) := (fixed | floating) | access if {
	fixed := _on_ports(_ports(server_id), "fixed") | _on_ports(_subports(server_id), "subport")
	floating := {_entry(address, "floating", port.id) |
		some port in array.concat(_ports(server_id), _subports(server_id))
		some address in _floating[port.id]
	}
	access := {_entry(cloud.servers[server_id][field], "access", "") |
		some field in ["accessIPv4", "accessIPv6"]
		cloud.servers[server_id][field] != ""
		ip.valid(cloud.servers[server_id][field])
	}
}

# METADATA
# description: The set of the addresses in `held`.
of_server(server_id) := found if {
	found := _of_nodes_servers[server_id]
} else := {entry.address | some entry in held(server_id)}

_of_nodes_servers := {id: {entry.address | some entry in entries} | some id, entries in _held_by_nodes}

# METADATA
# description: |
#   The array of kubelet serving CSRs that wait for approval, by their Node's name.
#   One that the kubelet gave up for a later, approved one is left out.
pending_requests := {name: pending |
	some name, requests in _requests
	approved := max(array.concat([""], [csr.metadata.creationTimestamp | some csr in requests; "Approved" in _decisions(csr)]))
	pending := [csr | some csr in requests; _decisions(csr) == set(); csr.metadata.creationTimestamp >= approved]
}

# METADATA
# description: The set of addresses that a CSR asks for.
requested(csr) := {canonical(address) | some address in csr.decoded.ip_addresses}

_ports(server_id) := object.get(cloud.device_ports, server_id, [])

_subports(server_id) := [cloud.ports[sub.port_id] | some port in _ports(server_id); some sub in port.trunk_details.sub_ports]

_on_ports(ports, kind) := {_entry(fixed.ip_address, kind, port.id) | some port in ports; some fixed in port.fixed_ips}

_entry(address, kind, port_id) := {"address": canonical(address), "kind": kind, "port_id": port_id}

_floating := {id: found |
	some id in {floating.port_id | some floating in input.openstack.floatingips; is_string(floating.port_id)}
	found := [floating.floating_ip_address | some floating in input.openstack.floatingips; floating.port_id == id]
}

_serving := [csr |
	some csr in input.kubernetes.certificatesigningrequests
	csr.spec.signerName == "kubernetes.io/kubelet-serving"
	startswith(csr.decoded.common_name, "system:node:")
]

_requests := {trim_prefix(subject, "system:node:"): requests |
	some subject in {csr.decoded.common_name | some csr in _serving}
	requests := [csr | some csr in _serving; csr.decoded.common_name == subject]
}

_decisions(csr) := {condition.type | some condition in csr.status.conditions} & {"Approved", "Denied", "Failed"}
