# METADATA
# title: Who holds an address
# description: |
#   Clusters often use the same ranges, so an address is looked up in its subnet. A server counts
#   in any state, stopped and shelved too, for as long as it has a port.
# custom:
#   optional: [openstack.servers]
package lib.members

import data.lib.cloud
import data.lib.formats
import data.lib.internal.lists
import data.lib.ip
import data.lib.loadbalancers
import data.lib.nodes
import data.lib.reach
import data.lib.sources

# The server of each port that has one, by the port's ID. Amphorae do not count.
port_server := object.union(_direct, {sub.port_id: server |
	some id, server in _direct
	some sub in cloud.ports[id].trunk_details.sub_ports
})

# METADATA
# description: The set of servers that may hold a member's address. It is empty for a dead member.
servers(member) := servers_at(member.subnet_id, member.address)

# As `servers`, for a subnet's ID (or null) and an address.
servers_at(subnet, address) := found if {
	found := _holders[$"{subnet} {address}"]
} else := object.get(_holders, $"{subnet} {ip.address(address)}", set()) if {
	ip.covers(cloud.subnets[subnet].cidr, address)
} else := object.get(_holders_anywhere, ip.address(address), set())

# A member without a subnet is reached from the subnet of its load balancer's VIP.
in_subnet_of(lb, member) := object.union(member, {"subnet_id": _first(member.subnet_id, lb.vip_subnet_id)})

# METADATA
# description: The name of the Node that a member leads to. Undefined if it is none of ours.
node(member) := min(names) if {
	names := {name | some server in servers(member); some name in server_nodes[server]}
}

# The set of names of the Nodes of each of our servers.
server_nodes := {server: {name | some name in names} | some server, names in nodes.of_server}

# The set of live servers among the members of each pool, by its ID.
pool_servers := {pool.id: found |
	some id, pools in loadbalancers.pools
	vip_subnet := loadbalancers.by_id[id].vip_subnet_id
	some pool in pools
	found := union({_servers_among(_first(kind.subnet_id, vip_subnet), addresses) |
		some kind, addresses in addresses_by_kind[pool.id]
	})
}

_servers_among(subnet, addresses) := {server | some address in addresses; some server in servers_at(subnet, address)}

# The set of addresses in each pool, by its ID and then by what those members have in common:
# {subnet_id, protocol_port, monitor_port, weight, admin_state_up}. Pools repeat the same nodes, so a function of such a set runs once.
addresses_by_kind := {id: _by_kind(found, kinds) |
	some id, found in loadbalancers.members
	kinds := {object.filter(member, _in_common) | some member in found}
}

_in_common := {"subnet_id", "protocol_port", "monitor_port", "weight", "admin_state_up"}

_by_kind(found, kinds) := {min(kinds): {member.address | some member in found}} if {
	count(kinds) == 1
} else := {kind: {member.address | some member in found; object.filter(member, _in_common) == kind} |
	some kind in kinds
}

# The set of live servers among the members of each load balancer, by its ID.
live := {id: union({pool_servers[pool.id] | some pool in pools}) | some id, pools in loadbalancers.pools}

# For each load balancer whose members are all dead, the set of networks that they were on.
# It holds "" for an address that is in no subnet in sight, and so not proven dead.
dead_on := {id: networks |
	some id, found in live
	count(found) == 0
	networks := {_network(member, loadbalancers.by_id[id]) |
		some pool in loadbalancers.pools[id]
		some member in loadbalancers.members[pool.id]
	}
	count(networks) > 0
}

# The set of this project's servers on each network, by its ID.
residents := {network: found |
	some network in {port.network_id | some port in _resident_ports}
	found := {port_server[port.id] | some port in _resident_ports; port.network_id == network}
}

# Every `lb-sg-` group by ID, as `lib.formats` parses it.
groups := {id: formats.group(group) | some id, group in cloud.groups}

# The set of IDs of the ports that carry each `lb-sg-` group.
group_ports := {id: {port.id | some port in reach.members[id]} | some id, _ in groups}

# The set of servers that carry each `lb-sg-` group.
group_servers := {group: _servers_of(ports) | some group, ports in group_ports}

_servers_of(ports) := {port_server[port] | some port in ports}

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

_held := [[place, fixed.ip_address, server] |
	some id, server in port_server
	some fixed in cloud.ports[id].fixed_ips
	place := $"{fixed.subnet_id} {fixed.ip_address}"
]

_holders := {place: found |
	some [place, _, _] in _held
	found := {entry[2] | some entry in _held; entry[0] == place}
}

# A member's subnet may be only the one that the load balancer reaches it from, so addresses also stand alone.
_holders_anywhere := {address: found |
	some [_, address, _] in _held
	found := {entry[2] | some entry in _held; entry[1] == address}
}

_network(member, lb) := subnet.network_id if {
	subnet := cloud.subnets[_first(member.subnet_id, lb.vip_subnet_id)]
	_on_network(subnet.network_id, member.address)
} else := ""

_first(id, fallback) := id if {
	is_string(id)
} else := fallback

_on_network(network, address) if {
	some id in cloud.networks[network].subnets
	ip.covers(cloud.subnets[id].cidr, address)
}
