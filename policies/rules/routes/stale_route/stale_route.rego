# METADATA
# title: Every route in the pod range belongs to a node
# description: |
#   Finds a route inside the cluster's pod range that belongs to no node. Routes outside that range are left alone.
# custom:
#   severity: warning
#   requires: [kubernetes.nodes, openstack.ports, openstack.routers]
#   cleanup: also
#   blocks_network: true
#   why: |
#     The route counts towards the router's limit, misdirects the traffic of the next node that gets the range,
#     and keeps the subnet from being removed from the router.
#   fix: |
#     The route is removed if its next hop is one of our nodes, or if nothing could answer for that address (safe).
#     The removal is disruptive where an address pair, a port without port security, or a physical or shared network could.
#     Nothing is removed while the cluster's pod range is only a guess: pass `--cluster-cidr`.
package rules.routes.stale_route

import data.lib.cloud
import data.lib.internal.teardown
import data.lib.ip
import data.lib.pods
import data.lib.routing

not_applicable if {
	not teardown.active
	routing.unneeded
}

skipped contains reason if {
	not teardown.active
	some reason in routing.doubts
}

findings contains routing.for_hop(hop, finding) if {
	not teardown.active
	some entry in routing.unowned
	route := entry.route
	hop := routing.behind(entry.router_id, route.nexthop)

	# shared-router reports another cluster's server. Inside a guessed range, a route to any other port may be wanted.
	hop.kind != "server"
	[hop.kind, entry.guessed] != ["other", true]
	not _may_be_its_own(hop, route)
	finding := object.union(_remedy(entry, hop), {
		"subject": cloud.ref("Router", cloud.routers[entry.router_id]),
		"key": $"{route.destination} {route.nexthop}",
		"cause": "A route in the pod range belongs to no node",
		"message": $"its route for {route.destination} belongs to no node, and leads to {route.nexthop}, {hop.label}",
		"evidence": {"route": route, "pod_range": entry.cidr, "guessed": entry.guessed, "next_hop_is": hop.kind},
	})
}

notices contains $"The pod range {text} that you gave is not used, because {objection}." if {
	some text, objection in pods.rejected_cidrs
}

# A node whose ranges are not known may well have this one. The rule is then skipped.
_may_be_its_own(hop, _) if hop.name in pods.rangeless

_may_be_its_own(hop, route) if {
	hop.kind == "node"
	pods.family_ranges[ip.family(route.destination)] == []
}

_remedy(entry, hop) := {"advice": advice} if {
	entry.guessed
	advice := $"The pod range {entry.cidr} is a guess. If it is right, pass --cluster-cidr {entry.cidr} to remove the route."
} else := {"advice": $"Remove the route if nothing uses {entry.route.nexthop}: {hop.reason}.", "actions": [_removal(entry)]} if {
	routing.removable(entry.router_id, entry.route)
	hop.reason
} else := {"advice": "Remove the route.", "actions": [_removal(entry)]} if {
	routing.removable(entry.router_id, entry.route)
} else := {"advice": "The route's next hop may be in use. Find out who added the route before you remove it."}

# A range that holds more than pods also holds routes that have nothing to do with them.
_removal(entry) := object.union(routing.removal(entry.router_id, entry.route), {"needs": ["disruptive"]}) if {
	pods.overreaches(entry.cidr)
} else := routing.removal(entry.router_id, entry.route)
