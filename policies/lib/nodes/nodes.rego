# METADATA
# title: Nodes joined to their servers and ports
# description: Every index is keyed by the Node's name.
package lib.nodes

import data.lib.cloud
import data.lib.ip

# METADATA
# description: Node objects.
by_name := {node.metadata.name: node | some node in input.kubernetes.nodes}

# METADATA
# description: The server ID in a providerID of any form that the cloud controller accepts.
provider_server_id(provider_id) := lower(match[1]) if {
	some match in regex.find_all_string_submatch_n(`^(?:openstack://[^/]*)?/([^/]+)$`, provider_id, 1)
}

# METADATA
# description: The server ID that each Node names. A Node without a usable providerID has no entry.
server_id := {name: provider_server_id(node.spec.providerID) | some name, node in by_name}

# METADATA
# description: The server of each Node, where it exists.
server := {name: cloud.servers[id] | some name, id in server_id}

# METADATA
# description: The array of ports of each Node's server, with trunk subports last. A Node with none has no entry.
ports := {name: array.concat(attached, subports) |
	some name, id in server_id
	attached := cloud.device_ports[id]
	subports := [cloud.ports[sub.port_id] | some port in attached; some sub in port.trunk_details.sub_ports]
}

# METADATA
# description: The InternalIPs that each Node reports, in its order.
internal_ips := {name: [ip.address(entry.address) | some entry in node.status.addresses; entry.type == "InternalIP"] |
	some name, node in by_name
}

# METADATA
# description: A Node as a finding's subject or an action's target.
ref(name) := {"kind": "Node", "name": name}

# METADATA
# description: The sorted array of names of the Nodes that name each server, by its ID. More than one is a fault.
of_server := {id: sort(names) |
	some id in server_id
	names := [name | some name, named in server_id; named == id]
}
