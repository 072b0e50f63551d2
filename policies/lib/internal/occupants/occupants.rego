# The servers that hold each port and address. Clusters often use the same ranges, so an address is looked up in its subnet.
# A server counts in any state, stopped and shelved too, for as long as it has a port.

# METADATA
# custom:
#   optional: [openstack.servers]
package lib.internal.occupants

import data.lib.cloud
import data.lib.ip
import data.lib.lists
import data.lib.nodes
import data.lib.sources

# The server of each port that has one, by the port's ID. Amphorae do not count.
port_server := object.union(_direct, {sub.port_id: server |
	some id, server in _direct
	some sub in cloud.ports[id].trunk_details.sub_ports
})

# The set of servers that may hold an address in a subnet, given its ID or null.
servers_at(subnet, address) := found if {
	found := _holders[$"{subnet} {address}"]
} else := object.get(_holders, $"{subnet} {ip.address(address)}", set()) if {
	ip.covers(cloud.subnets[subnet].cidr, address)
} else := object.get(_holders_anywhere, ip.address(address), set())

# The set of names of the Nodes of each of our servers.
server_nodes := {server: {name | some name in names} | some server, names in nodes.of_server}

# The set of this project's servers on each network, by its ID.
servers_on := {network: found |
	some network in {port.network_id | some port in _resident_ports}
	found := {port_server[port.id] | some port in _resident_ports; port.network_id == network}
}

# A set of servers in a message, such as "beta-1 and 2 more".
label(ids) := lists.brief(sort([_server_name(id) | some id in ids]), 1)

_server_name(id) := name if {
	name := cloud.label(cloud.servers[id])
} else := id

_amphorae := {port.device_id | some port in cloud.ports; startswith(port.name, "octavia-lb-")}

_direct := {id: port.device_id |
	some id, port in cloud.ports
	port.device_id != ""
	_of_a_server(port)
	not port.device_id in _amphorae
	not sources.gone("Server", port.device_id)
}

# Load balancers, Manila and other services also set a `device_id` on their ports.
_of_a_server(port) if cloud.is_server_port(port)

_of_a_server(port) if {
	not startswith(port.device_owner, "trunk:")
	cloud.servers[port.device_id]
}

_resident_ports := [port |
	some id, _ in port_server
	port := cloud.ports[id]
	port.project_id == input.cloud.project_id
]

_held := [[subnet_address, fixed.ip_address, server] |
	some id, server in port_server
	some fixed in cloud.ports[id].fixed_ips
	subnet_address := $"{fixed.subnet_id} {fixed.ip_address}"
]

_holders := {subnet_address: found |
	some [subnet_address, _, _] in _held
	found := {entry[2] | some entry in _held; entry[0] == subnet_address}
}

# A member's subnet may be only the one that the load balancer reaches it from, so addresses also stand alone.
_holders_anywhere := {address: found |
	some [_, address, _] in _held
	found := {entry[2] | some entry in _held; entry[1] == address}
}
