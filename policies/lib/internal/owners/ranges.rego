package lib.internal.owners

import data.lib.cloud
import data.lib.internal.occupants
import data.lib.internal.owners.clusters
import data.lib.internal.peers
import data.lib.ip
import data.lib.pods
import data.lib.reach

# Whose the addresses in a pod range are. A Node's podCIDR and --cluster-cidr can be wrong, and cover the addresses of others.

# Why a range for this cluster's pods is not its alone, as a set of phrases. It is empty for a range that is not for pods.
range_conflicts(range) := {$"{range} overlaps {taken}, {owner}" |
	some [taken, owner] in _taken_ranges
	ip.overlaps(range, taken)
	_meets_our_pods(ip.cidr(range))
}

# A range for this cluster's pods lies in a route that leads to something of no cluster, such as a VPN gateway.
# That is the design if another of our pod routes already overrides that route.
overrides_a_route(range) if {
	count({wide | some wide in _routes_not_overridden; ip.overlaps(wide, range)}) > 0
	_meets_our_pods(ip.cidr(range))
}

_routes_not_overridden contains found.destination if {
	some router_id, routes in _routes_to_others
	some found in routes
	count({own | some own in _our_routes[router_id]; ip.covers(found.destination, own)}) == 0
}

_meets_our_pods(range) if for_a_node(range)

_meets_our_pods(range) if {
	some own in array.concat(pods.family_ranges[ip.family(range)], [pool | some pool in pods.pools])
	ip.overlaps(range, own)
}

_our_routers := {id | some id, _ in cloud.routers; count(_networks_of_router(id) & networks) > 0}

_reachable_networks := networks | {network | some id in _our_routers; some network in _networks_of_router(id)}

_taken_ranges contains [ip.cidr(subnet.cidr), $"the subnet {cloud.label(subnet)}"] if {
	some subnet in cloud.subnets
	subnet.network_id in _reachable_networks
	occupants.servers_on[subnet.network_id]
}

_taken_ranges contains [ip.cidr(range), $"the pod range of a Node of peer {peer.cluster.context}"] if {
	some peer in peers.separate
	count(peers.servers_of(peer) & _reachable_servers) > 0
	_is_routed(peer)
	some node in peer.kubernetes.nodes
	some range in node.spec.podCIDRs
}

_taken_ranges contains [ip.cidr(found.destination), "which a route leads to a server that may be another cluster's node"] if {
	some routes in _routes_to_others
	some found in routes
	found.in_a_cluster
}

# A project cannot list the subnets of an external network, but has addresses in them.
_taken_ranges contains [ip.cidr(address), "an address on the external network"] if {
	some address in ({found.floating_ip_address | some found in input.openstack.floatingips} | {fixed.ip_address |
		some id in _our_routers
		some fixed in cloud.routers[id].external_gateway_info.external_fixed_ips
	})
}

_reachable_servers := {id | some network in _reachable_networks; some id in occupants.servers_on[network]}

# Clusters with overlays often have the same pod range, and never see each other's pod addresses.
_is_routed(peer) if {
	some id in peers.servers_of(peer)
	some found in cloud.device_ports[id]
	count(found.allowed_address_pairs) > 0
}

_led_to := [{"router": id, "destination": found.destination, "port": holder.id} |
	some id in _our_routers
	some network in _networks_of_router(id)
	some found in cloud.routers[id].routes
	ip.length(found.destination) > 0
	some holder in reach.holders(network, found.nexthop)
]

_our_routes_entries contains [entry.router, entry.destination] if {
	some entry in _led_to
	occupants.port_server[entry.port] in servers
}

_our_routes := {key: values |
	some key in {entry[0] | some entry in _our_routes_entries}
	values := {entry[1] | some entry in _our_routes_entries; entry[0] == key}
}

# A route for one of our Nodes' own ranges is ours with a wrong next hop, which the rules for routes deal with.
_routes_to_others_entries contains [entry.router, {"destination": entry.destination, "in_a_cluster": _in_a_cluster(entry)}] if {
	some entry in _led_to
	not _leads_to_us(entry)
}

_routes_to_others := {key: values |
	some key in {entry[0] | some entry in _routes_to_others_entries}
	values := {entry[1] | some entry in _routes_to_others_entries; entry[0] == key}
}

_leads_to_us(entry) if occupants.port_server[entry.port] in servers

_leads_to_us(entry) if {
	pods.owners[ip.cidr(entry.destination)]
	not reach.may_use(entry.port, entry.destination)
}

# The route alone makes a VPN gateway look like a node, so a wide route needs a second sign.
_in_a_cluster(entry) if {
	id := occupants.port_server[entry.port]
	count({sign | some sign in clusters.marks_on(id)}) + count({id} & peers.servers) > 0
} else if {
	ip.length(entry.destination) > {4: 16, 6: 48}[ip.family(entry.destination)]
	occupants.port_server[entry.port]
} else := false
