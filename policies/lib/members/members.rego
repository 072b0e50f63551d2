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
import data.lib.ip
import data.lib.loadbalancers
import data.lib.nodes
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
} else := object.get(_holders, ip.address(address), set())

# METADATA
# description: The name of the Node that a member leads to. Undefined if it is none of ours.
node(member) := min(names) if {
	names := {name | some server in servers(member); some name in server_nodes[server]}
}

# The set of names of the Nodes of each of our servers. A Node without a providerID is matched by name and address.
server_nodes := {server: names |
	some server in _node_server
	names := {name | some name, id in _node_server; id == server}
}

# The set of live servers among the members of each pool, by its ID.
pool_servers := {pool.id: found |
	some id, pools in loadbalancers.pools
	vip_subnet := loadbalancers.by_id[id].vip_subnet_id
	some pool in pools
	found := {server |
		some member in loadbalancers.members[pool.id]
		some server in servers_at(_first(member.subnet_id, vip_subnet), member.address)
	}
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
group_ports := {id: object.get(_group_ports, id, set()) | some id, _ in groups}

_group_ports := {id: found |
	some id in {entry[0] | some entry in _carried}
	found := {entry[1] | some entry in _carried; entry[0] == id}
}

# The set of servers that carry each `lb-sg-` group.
group_servers := {group: {port_server[port] | some port in ports} | some group, ports in group_ports}

# A set of servers in a message, such as "beta-1 and 2 more".
label(ids) := _server_name(min(ids)) if {
	count(ids) == 1
} else := $"{_server_name(min(ids))} and {count(ids) - 1} more"

_server_name(id) := name if {
	name := cloud.label(cloud.servers[id])
} else := id

_amphorae := {port.device_id | some port in cloud.ports; startswith(port.name, "octavia-lb-")}

_direct := {id: port.device_id |
	some id, port in cloud.ports
	port.device_id != ""
	not strings.any_prefix_match(port.device_owner, ["network:", "ovn-lb-hm", "Octavia", "trunk:"])
	not port.device_id in _amphorae
	not sources.gone("Server", port.device_id)
}

_resident_ports := [port |
	some id, _ in port_server
	port := cloud.ports[id]
	port.project_id == input.cloud.project_id
]

# A member's subnet may be only the one that the load balancer reaches it from, so addresses also stand alone.
_held := [[place, server] |
	some id, server in port_server
	some fixed in cloud.ports[id].fixed_ips
	some place in [$"{fixed.subnet_id} {fixed.ip_address}", fixed.ip_address]
]

_holders := {place: found |
	some [place, _] in _held
	found := {entry[1] | some entry in _held; entry[0] == place}
}

_node_server := object.union(_matched_by_name, nodes.server_id)

_matched_by_name := {name: min(found) |
	some name, addresses in nodes.internal_ips
	not nodes.server_id[name]
	found := {id | some address in addresses; some id in _holders[address]; cloud.servers[id].name == name}
	count(found) == 1
}

_carried := [[group, id] | some id, port in cloud.ports; some group in port.security_groups; groups[group]]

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
