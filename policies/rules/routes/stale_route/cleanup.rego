# In `cleanup` the cluster is gone, and so is all knowledge of its pod range. Its routes are recognised by their pattern.
package rules.routes.stale_route

import data.lib.cloud
import data.lib.internal.teardown
import data.lib.ip
import data.lib.routing
import data.lib.settings

findings contains finding if {
	some entry in _portless
	finding := object.union(_cleanup_remedy(entry), {
		"subject": cloud.ref("Router", teardown.routers[entry.router_id]),
		"key": $"{entry.route.destination} {entry.route.nexthop}",
		"message": $"its route for {entry.route.destination} leads to {entry.route.nexthop}, {entry.hop.label}",
		"evidence": {"route": entry.route, "network_id": teardown.network, "next_hop_is": entry.hop.kind},
	})
}

# The routes on the network whose next hop no port has, each {router_id, route, hop, pattern}.
_portless := [{"router_id": id, "route": route, "hop": hop, "pattern": _pattern(route.destination)} |
	some id, routes in teardown.routes
	some route in routes
	hop := routing.behind(id, route.nexthop)
	hop.kind in {"dead", "unproven"}
]

_cleanup_remedy(entry) := {
	"cause": "A route leads to a dead address on the cluster's network",
	"advice": "Remove the route. While it exists, Neutron does not let the router leave the network.",
	"actions": [_cleanup_removal(entry, [])],
} if {
	_unused(entry)
} else := {
	"cause": "A route on the cluster's network may still be in use",
	"advice": $"The route may be in use, because {reason}. If you know that it is not, remove it with --allow disruptive.",
	"actions": [_cleanup_removal(entry, ["disruptive"])],
} if {
	reason := object.get(entry.hop, "reason", "it does not look like the cluster's pod routes, and a physical device needs no port")
}

_cleanup_removal(entry, gates) := object.union(routing.removal(entry.router_id, entry.route), {"needs": gates})

# A port that may use any address says nothing about these addresses in particular.
_unused(entry) if {
	_pod_route(entry)
	object.get(entry.hop, "answered_by", "nothing") in {"nothing", "any-address", "physical"}
}

# A project member cannot see whether a network is physical. So beside pod routes, another kind of route stays.
_unused(entry) if {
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
	some pattern in {entry.pattern | some entry in _portless}
	hops := {entry.route.nexthop | some entry in _portless; entry.pattern == pattern}
	_were_nodes(hops)
}

_were_nodes(hops) if count(hops) >= 3

_were_nodes(hops) if hops & _member_addresses != set()

# METADATA
# custom:
#   cleanup: only
#   optional: [openstack.members]
_member_addresses := {member.address | some member in input.openstack.members}
