# Who is behind a route's next hop. A next hop is dead only if nothing could answer for it.
package lib.routing

import data.lib.cloud
import data.lib.internal.router_ports
import data.lib.internal.sharing
import data.lib.ip
import data.lib.lifecycle
import data.lib.machines
import data.lib.nodes
import data.lib.reach

# METADATA
# description: |
#   Who is behind a router's next hop, as {kind, label}. `label` is a noun phrase for a message. The kinds are:
#   "node", one of our nodes, with its `name`; "server", a live server that is not ours; "changing", a server that
#   is being built or deleted; "other", any other port; "unproven", where no port has the address but something
#   could answer for it, as `reason` and `answered_by` say (see `could_answer`); and "dead", where nothing could.
behind(router_id, nexthop) := _without_port(router_id, nexthop) if {
	_holders(router_id, nexthop) == []
} else := _with_ports(_holders(router_id, nexthop), nexthop)

# METADATA
# description: The finding as info with no actions, while the node or server in a result of `behind` joins or leaves.
for_hop(hop, finding) := lifecycle.for_node(hop.name, finding) if {
	hop.kind == "node"
} else := lifecycle.in_transition($"{hop.label} is joining or leaving", finding) if {
	hop.kind == "changing"
} else := finding

# METADATA
# description: |
#   Why something may answer for an address on a network although no port has that address, as {kind, reason}.
#   The kind is "pair" (a range of addresses, as for a virtual IP), "any-address" (a port that may use every address),
#   "physical" (a VLAN or flat network) or "hidden" (a shared network). Undefined where nothing could answer.
could_answer(network_id, address) := {"kind": "pair", "reason": reason} if {
	some range, port in _pair_ranges[network_id]
	ip.length(range) > 0
	ip.covers(range, address)
	reason := $"port {cloud.label(port)} may use it through the address pair {range}"
} else := {"kind": "hidden", "reason": "other projects may have ports on the network that this project cannot see"} if {
	not sharing.private(network_id)
} else := {"kind": "any-address", "reason": $"port {cloud.label(port)} has an address pair for every address"} if {
	port := _pair_ranges[network_id][ip.anywhere[ip.family(address)]]
} else := {"kind": "any-address", "reason": $"port {cloud.label(port)} has no port security, so it may use any address"} if {
	port := _unfiltered_ports[network_id][0]
} else := {"kind": "physical", "reason": $"a device on a {type} network needs no port"} if {
	type := cloud.networks[network_id]["provider:network_type"]
	type in {"vlan", "flat"}
}

_without_port(router_id, nexthop) := _unproven(answer) if {
	answer := could_answer(_network_of(router_id, nexthop), nexthop)
} else := {"kind": "dead", "label": "an address that no port has"} if {
	_network_of(router_id, nexthop)
} else := _unproven({"kind": "hidden", "reason": "the address is on none of the router's subnets that this project can read"})

_unproven(answer) := {
	"kind": "unproven", "label": "an address that no port has, but that may be in use",
	"reason": answer.reason, "answered_by": answer.kind,
}

_with_ports(ports, _) := {"kind": "node", "name": name, "label": $"node {name}"} if {
	every port in ports {
		_node_of_port[port.id]
	}
	name := _node_of_port[ports[0].id]
}

_with_ports(ports, nexthop) := _foreign(others, nexthop) if {
	others := [port | some port in ports; not _node_of_port[port.id]]
	others != []
}

_foreign(ports, nexthop) := {"kind": _server_kind(server, nexthop), "label": $"server {cloud.label(server)}"} if {
	server := [cloud.servers[port.device_id] | some port in ports][0]
} else := {"kind": "other", "label": $"port {cloud.label(ports[0])}"}

# A server can be ours without being joined: its Node may be uncertain, not there yet, or not there any more.
_server_kind(server, nexthop) := "other" if {
	ip.address(nexthop) in _addresses_of_unjoined_nodes
} else := "changing" if {
	_being_built_or_deleted(server)
	lifecycle.recent(server.updated)
} else := "changing" if {
	_machine_in_transition(machines.server_keys[server.id][0])
} else := "other" if {
	machines.server_keys[server.id]
} else := "server"

_being_built_or_deleted(server) if server.status in {"BUILD", "REBUILD"}

_being_built_or_deleted(server) if server["OS-EXT-STS:task_state"] in {"deleting", "soft-deleting"}

# `for_machine` gives the key "transition" to any finding about a Machine that joins or leaves.
_machine_in_transition(key) if lifecycle.for_machine(key, {}).transition

_holders(router_id, nexthop) := [port | some id in _networks(router_id); some port in reach.holders(id, nexthop)]

_networks(router_id) := {interface.network_id | some interface in router_ports.interfaces; interface.router_id == router_id}

_network_of(router_id, nexthop) := min({interface.network_id |
	some interface in router_ports.interfaces
	interface.router_id == router_id
	ip.covers(cloud.subnets[interface.subnet_id].cidr, nexthop)
})

# Neutron's and Octavia's own ports never answer for another address, and nothing runs behind an unbound port.
_may_run_anything(port) if {
	not strings.any_prefix_match(port.device_owner, ["network:", "ovn-lb", "Octavia"])
	[port.device_id, port.status] != ["", "DOWN"]
}

# The rest are indexes. They are built only once a route looks wrong.

_addresses_of_unjoined_nodes := {address | some name, listed in nodes.internal_ips; not nodes.ports[name]; some address in listed}

_node_of_port := {port.id: names[0] | some names in nodes.of_server; some port in nodes.ports[names[0]]}

_unfiltered := [port | some port in input.openstack.ports; not reach.filtered(port); _may_run_anything(port)]

_unfiltered_ports := {id: ports |
	some id in {port.network_id | some port in _unfiltered}
	ports := [port | some port in _unfiltered; port.network_id == id]
}

# Pairs for pod ranges lie outside the network's subnets, so few pairs are left.
_local_pairs := [{"network_id": port.network_id, "range": range, "port": port} |
	some port in input.openstack.ports
	some pair in port.allowed_address_pairs
	range := ip.cidr(pair.ip_address)
	family := ip.family(range)
	ip.length(range) < ip.address_length[family]
	some cidr in _subnet_cidrs(port.network_id, family)
	net.cidr_intersects(cidr, range)
	_may_run_anything(port)
]

_subnet_cidrs(network_id, family) := {ip.cidr(subnet.cidr) |
	some subnet in cloud.subnets
	subnet.network_id == network_id
	ip.family(subnet.cidr) == family
}

# One port that may use each range, by the network's ID and then by the range.
_pair_ranges := {id: {range: _first_port_with(id, range) | some range in ranges} |
	some id in {pair.network_id | some pair in _local_pairs}
	ranges := {pair.range | some pair in _local_pairs; pair.network_id == id}
}

_first_port_with(network_id, range) := [pair.port | some pair in _local_pairs; pair.network_id == network_id; pair.range == range][0]
