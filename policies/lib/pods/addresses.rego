# The nodes' own addresses, each as {port_id, address, subnet_id, family}.
package lib.pods

import data.lib.cni
import data.lib.ip
import data.lib.nodes

# METADATA
# description: |
#   The address that each Node uses towards the others, by family and then by its name.
#   It is the Node's first InternalIP, or else its server's first fixed IP.
primary := {family: {name: found[0] | some name, _ in nodes.ports; found := _addresses_in(name, family)} |
	some family in [4, 6]
}

# METADATA
# description: As `primary`, for the address that the CNI uses between nodes. On a node with several addresses it may be another.
underlay := {family: {name: _underlay(name, family) | some name, _ in addresses} | some family, addresses in primary}

# METADATA
# scope: document
# description: The family in which nodes talk to each other. It is the family of their first InternalIP.
default node_family := 4

node_family := ip.family(first) if {
	first := [listed[0] | some name, listed in nodes.internal_ips; nodes.server_id[name]][0]
}

# METADATA
# description: The array of names of the Nodes whose `underlay` address is in a subnet, by family and then by the subnet's ID.
subnet_nodes := {family: {subnet_id: _nodes_in(family, subnet_id) | some subnet_id in subnet_ids} |
	some family, addresses in underlay
	subnet_ids := {address.subnet_id | some address in addresses}
}

# Every fixed IP of each Node's server. Those that the Node reports come first, in the Node's order.
_addresses := {name: array.concat(reported, [address | some address in fixed; not address in reported]) |
	some name, ports in nodes.ports
	fixed := [address |
		some port in ports
		some entry in port.fixed_ips
		address := {
			"port_id": port.id, "address": entry.ip_address,
			"subnet_id": entry.subnet_id, "family": ip.family(entry.ip_address),
		}
	]
	reported := [address | some text in nodes.internal_ips[name]; some address in fixed; address.address == text]
}

_addresses_in(name, family) := [address | some address in _addresses[name]; address.family == family]

_underlay(name, family) := found[0] if {
	count(_addresses_in(name, family)) > 1
	chosen := {ip.address(nodes.by_name[name].metadata.annotations[key]) | some key in cni.installed.address_annotations}
	found := [address | some address in _addresses_in(name, family); address.address in chosen]
} else := primary[family][name]

_nodes_in(family, subnet_id) := [name | some name, address in underlay[family]; address.subnet_id == subnet_id]
