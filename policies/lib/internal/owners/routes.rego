package lib.internal.owners

import data.lib.cloud
import data.lib.internal.peers
import data.lib.internal.teardown
import data.lib.ip
import data.lib.nodes
import data.lib.pods
import data.lib.routing
import data.lib.settings

# Whose a route is. Clusters may share a router, so a route of our pods is ours there too. Any other route follows its router.

# The judgement on a route that is to be added.
new_route(router_id, wanted) := _judge(router_id, [_through_node(hop.name)]) if {
	hop := routing.behind(router_id, wanted.nexthop)
	hop.kind == "node"
	_for_our_pods(wanted.destination)
} else := router(router_id)

# The judgement on a route that exists.
route(router_id, found) := _judge(router_id, [{"against": {$"it is the route of a Node of peer {min(names)}"}}]) if {
	not for_a_node(found.destination)
	names := _peers_by_route[[ip.cidr(found.destination), ip.address(found.nexthop)]]
} else := _judge(router_id, [_through_node(hop.name)]) if {
	hop := routing.behind(router_id, found.nexthop)
	hop.kind == "node"
} else := _judge(router_id, [{"for": {"its next hop was on the deleted cluster's network, and no port has that address"}}]) if {
	some entry in portless_routes
	[entry.router_id, entry.route.nexthop] == [router_id, found.nexthop]
} else := _judge(router_id, [seen]) if {
	routing.behind(router_id, found.nexthop).kind in {"dead", "unproven"}
	count(router(router_id).for) > 0
	_for_our_pods(found.destination)
	seen := {"for": {"the route is for this cluster's pod range, and no port has its next hop"}}
} else := router(router_id)

# Nothing that is needed can pass by this route, so its removal needs no gate.
useless_route(router_id, found) if {
	_for_our_pods(found.destination)
	routing.behind(router_id, found.nexthop).kind == "dead"
}

useless_route(router_id, found) if {
	_for_our_pods(found.destination)
	name := routing.behind(router_id, found.nexthop).name
	not _may_forward(name, found)
	every range in pods.ranges[name] {
		not ip.overlaps(range, found.destination)
	}
}

useless_route(router_id, found) if {
	some entry in portless_routes
	[entry.router_id, entry.route.destination, entry.route.nexthop] == [router_id, found.destination, found.nexthop]
	_led_to_a_deleted_node(entry)
}

# The route is for a range that a Node has now, so it has an owner.
for_a_node(destination) if count(pods.ranges_around(ip.cidr(destination))) > 0

# In `cleanup`, the routes on the network whose next hop no port has, each {router_id, route, hop, pattern}.
portless_routes := [{"router_id": id, "route": found, "hop": hop, "pattern": _pattern(found.destination)} |
	some id, routes in teardown.routes
	some found in routes
	hop := routing.behind(id, found.nexthop)
	hop.kind in {"dead", "unproven"}
]

# A node can also be a gateway, such as a VPN's, for a range that a wide --cluster-cidr covers.
_may_forward(name, found) if {
	not for_a_node(found.destination)
	some held in nodes.ports[name]
	some pair in held.allowed_address_pairs
	ip.cidr(pair.ip_address) == ip.cidr(found.destination)
}

# A controller routes only to a node's fixed addresses, so a person made a route to any other, such as a virtual IP.
_may_forward(name, found) if {
	not for_a_node(found.destination)
	not ip.cidr(found.nexthop) in {ip.cidr(fixed.ip_address) | some held in nodes.ports[name]; some fixed in held.fixed_ips}
}

_for_our_pods(destination) if for_a_node(destination)

_for_our_pods(destination) if {
	some cidr in pods.cidrs[ip.family(destination)].value
	ip.covers(cidr, destination)
	not pods.overreaches(cidr)
}

_through_node(name) := _part_of($"Node {name}", server(nodes.server_id[name]))

_peers_by_route_entries contains [key, peer.cluster.context] if {
	some peer in peers.separate
	some node in peer.kubernetes.nodes
	some range in node.spec.podCIDRs
	some entry in node.status.addresses
	entry.type == "InternalIP"
	key := [ip.cidr(range), ip.address(entry.address)]
}

_peers_by_route := {key: values |
	some key in {entry[0] | some entry in _peers_by_route_entries}
	values := {entry[1] | some entry in _peers_by_route_entries; entry[0] == key}
}

# A deleted cluster's pod range is not known, so its routes are recognised by their pattern.
# A port that may use any address says nothing about these addresses in particular.
_led_to_a_deleted_node(entry) if {
	_pod_route(entry)
	object.get(entry.hop, "answered_by", "nothing") in {"nothing", "any-address", "physical"}
}

# A project member cannot see whether a network is physical. So beside pod routes, another kind of route stays.
_led_to_a_deleted_node(entry) if {
	entry.hop.kind == "dead"
	not _may_lead_to_a_device(entry)
}

_may_lead_to_a_device(entry) if {
	not cloud.networks[teardown.network]["provider:network_type"]
	not entry.pattern.block in {known.block | some known in _pod_patterns}
	some pattern in _pod_patterns
	pattern.family == entry.pattern.family
}

_pod_route(entry) if entry.pattern in _pod_patterns

_pod_route(entry) if {
	some cidr in settings.cluster.cidrs.value
	ip.covers(cidr, entry.route.destination)
}

# Nodes get ranges of one length out of one block, each through another next hop.
_pattern(destination) := {"family": family, "length": length, "block": block} if {
	family := ip.family(destination)
	length := ip.length(destination)
	block := ip.mask(destination, min([length, {4: 16, 6: 48}[family]]))
}

_pod_patterns := {pattern |
	some pattern in {entry.pattern | some entry in portless_routes}
	hops := {entry.route.nexthop | some entry in portless_routes; entry.pattern == pattern}
	_were_nodes(hops)
}

_were_nodes(hops) if count(hops) >= 3

_were_nodes(hops) if hops & _member_addresses != set()

# METADATA
# custom:
#   cleanup: only
#   optional: [openstack.members]
_member_addresses := {member.address | some member in input.openstack.members}
