# METADATA
# title: Routes and address pairs for pods
# description: What the `routes` rules share. Who is behind a next hop, and the actions that add or remove a route or a pair.
# custom:
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
package lib.routing

import data.lib.cloud
import data.lib.internal.sharing
import data.lib.ip
import data.lib.lifecycle
import data.lib.machines
import data.lib.nodes
import data.lib.pods
import data.lib.reach

# Reasons to skip a rule that judges routes.
doubts contains reason if {
	not unneeded
	some reason in pods.doubts
}

doubts contains $"the nodes' ports carry IPv{family} pod ranges, but no route leads to a node; pass --pod-network" if {
	some family in pods.native
	not pods.mode[family]
}

doubts contains pods.no_ranges(family) if {
	some family in pods.routed
	pods.family_ranges[family] == []
}

doubts contains reason if {
	pods.routed != set()
	some reason in pods.router_doubts
}

# The pod network is known to need no routes.
unneeded if {
	every family in pods.families {
		pods.mode[family] != "routed"
	}
}

unneeded if nodes.by_name == {}

# The IDs of the cluster's routers that have one of our nodes next to them, where pods are routed.
routers := {id | some subnet_id in subnets; some id in pods.routers_on(subnet_id); cloud.routers[id]}

# The IDs of the subnets on which the nodes take their pods' routed traffic.
subnets := {address.subnet_id | some family in pods.routed; some addresses in pods.links[family]; some address in addresses}

# The routes equal to or inside a Node's range that lead elsewhere, each {router_id, route, range, name}.
astray := [{"router_id": router_id, "route": route, "range": range, "name": name} |
	some router_id in routers
	some destination, routes in reach.route_tables[router_id]
	ip.family(destination) in pods.routed
	some range in pods.ranges_around(destination)
	some route in routes
	not _leads_to_owner(router_id, route, range)
	some name in pods.owners[range]
	router_id in routers_of(name, ip.family(range))
]

# The routes inside the cluster's pod range that touch no Node's range, each {router_id, route, cidr, guessed}.
# Inside a guessed range, only those that are as long as a Node's count.
unowned := [{"router_id": router_id, "route": route, "cidr": whole.cidr, "guessed": whole.guessed} |
	some router_id in routers
	some destination, routes in reach.route_tables[router_id]
	ip.family(destination) in pods.routed
	pods.ranges_around(destination) == set()
	whole := _whole(destination)
	not _holds_a_node_range(destination)
	some route in routes
]

# The IDs of the routers that must lead a Node's ranges of one family to it.
routers_of(name, family) := pods.routers_on(pods.links[family][name][0].subnet_id)

# Where the servers on a subnet send packets for an address or range. Its host routes reach them by DHCP.
first_hop(subnet, destination) := nexthop if {
	[_, nexthop] := max([[ip.length(route.destination), route.nexthop] |
		some route in subnet.host_routes
		ip.covers(route.destination, destination)
	])
} else := subnet.gateway_ip

# Who is behind a next hop, as {"kind", "label"}. The kind is "node" (with its "name"), "dead",
# "server" (a live one that is not ours), "changing" (a server that comes or goes), or "other".
behind(router_id, nexthop) := {"kind": "node", "name": name, "label": $"node {name}"} if {
	ports := _holders(router_id, nexthop)
	ports != []
	every port in ports {
		_node_ports[port.id]
	}
	name := _node_ports[ports[0].id]
} else := {"kind": "dead", "label": "which no port holds"} if {
	_holders(router_id, nexthop) == []
} else := {"kind": _server_kind(server, nexthop), "label": $"server {cloud.label(server)}"} if {
	server := [cloud.servers[port.device_id] | some port in _holders(router_id, nexthop); not _node_ports[port.id]][0]
} else := {"kind": "other", "label": $"port {cloud.label(_holders(router_id, nexthop)[0])}"}

# No port that we can see holds the next hop, as a fixed IP or a one-address pair.
dead(router_id, nexthop) if _holders(router_id, nexthop) == []

# The action that removes a route.
removal(router_id, route) := {
	"verb": "router.remove-route",
	"target": cloud.ref("Router", cloud.routers[router_id]),
	"params": {"destination": route.destination, "nexthop": route.nexthop},
	"needs": ["disruptive" | _may_be_in_use(router_id, route.nexthop)],
}

# A dead next hop may be another project's hidden port.
_may_be_in_use(router_id, nexthop) if {
	dead(router_id, nexthop)
	not _all_visible(router_id, nexthop)
}

# A CNI that cannot be read may hand out the same ranges as podCIDRs do, to other nodes.
_may_be_in_use(router_id, nexthop) if {
	not dead(router_id, nexthop)
	not pods.cni_known
}

# The next hop is dead or one of our nodes, and the Nodes' ranges are no guess.
removable(router_id, route) if {
	pods.ranges_proven
	behind(router_id, route.nexthop).kind in {"dead", "node"}
}

# The finding as info with no actions while whatever is behind the next hop comes or goes.
for_hop(hop, finding) := lifecycle.for_node(hop.name, finding) if {
	hop.kind == "node"
} else := lifecycle.in_transition($"{hop.label} is joining or leaving", finding) if {
	hop.kind == "changing"
} else := finding

# The actions that lead a range to its Node. The pair comes too, since the cloud controller adds it only with a route.
# There are none for a range that the cloud controller would take for stale and delete.
addition(router_id, name, range) := [] if {
	ip.family(range) in pods.controller_families
	not range in {ip.cidr(text) | some text in nodes.by_name[name].spec.podCIDRs}
} else := array.concat(pairing(address.port_id, range), [action]) if {
	address := pods.links[ip.family(range)][name][0]
	action := {
		"verb": "router.add-route",
		"target": cloud.ref("Router", cloud.routers[router_id]),
		"params": {"destination": range, "nexthop": address.address},
	}
}

# The actions that let a port use a pod range. There are none if it may already, or if we may not set pairs.
pairing(port_id, range) := [action |
	not reach.may_use(port_id, range)
	pairs_settable(port_id)
	action := {
		"verb": "port.add-address-pair",
		"target": cloud.ref("Port", cloud.ports[port_id]),
		"params": {"ip_address": pair_for(range)},
	}
]

# The pair that a pod range needs. It is the whole pool where a node may get more of it at any time.
pair_for(range) := min(around) if {
	around := {pool | some pool in pods.pools; ip.covers(pool, range)}
	around != set()
} else := range

# Only the project that owns a network may set pairs on its ports.
pairs_settable(port_id) if cloud.networks[cloud.ports[port_id].network_id].project_id == input.cloud.project_id

_leads_to_owner(router_id, route, range) if {
	some name in pods.owners[range]
	pods.leads_to(router_id, route, name)
}

_whole(destination) := {"cidr": min(around), "guessed": false} if {
	around := {cidr | some cidr in pods.cidrs[ip.family(destination)].value; ip.covers(cidr, destination)}
	around != set()
} else := {"cidr": cidr, "guessed": true} if {
	cidr := pods.guessed_cidrs[ip.family(destination)][0]
	ip.covers(cidr, destination)
	ip.length(destination) == ip.length(pods.family_ranges[ip.family(destination)][0])
}

_holds_a_node_range(destination) if destination in _masked_ranges(ip.family(destination), ip.length(destination))

_masked_ranges(family, length) := {ip.mask(range, length) | some range in pods.family_ranges[family]}

_node_ports := {port.id: names[0] | some names in nodes.of_server; some port in nodes.ports[names[0]]}

_networks(router_id) := {interface.network_id | some interface in reach.interfaces; interface.router_id == router_id}

_holders(router_id, nexthop) := [port | some id in _networks(router_id); some port in reach.holders(id, nexthop)]

_all_visible(router_id, nexthop) if {
	some interface in reach.interfaces
	interface.router_id == router_id
	ip.covers(cloud.subnets[interface.subnet_id].cidr, nexthop)
	sharing.private(interface.network_id)
}

# A server can be ours without being matched: its Node lacks a providerID, or is not there yet or any more.
_server_kind(server, nexthop) := "other" if {
	ip.address(nexthop) in _unmatched_addresses
} else := "changing" if {
	_in_flux(server)
	lifecycle.recent(server.updated)
} else := "changing" if {
	key := machines.server_keys[server.id][0]
	lifecycle.for_machine(key, {}).transition
} else := "other" if {
	machines.server_keys[server.id]
} else := "server"

_in_flux(server) if server.status in {"BUILD", "REBUILD"}

_in_flux(server) if server["OS-EXT-STS:task_state"] in {"deleting", "soft-deleting"}

_unmatched_addresses := {address | some name, listed in nodes.internal_ips; not nodes.ports[name]; some address in listed}
