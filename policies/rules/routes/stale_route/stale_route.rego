# METADATA
# title: Every route in the pod range belongs to a node
# description: |
#   Finds a route inside the cluster's pod range that is no node's. Routes outside it are never ours.
# custom:
#   severity: warning
#   requires: [kubernetes.nodes, openstack.ports, openstack.routers]
#   cleanup: also
#   blocks_network: true
#   why: |
#     It uses up the router's few routes, misleads the next node that gets the range,
#     and stops the subnet's removal from the router.
#   fix: |
#     It is removed if its next hop is dead or one of our nodes (safe; disruptive on a shared network).
#     Nothing is removed while the cluster's pod range is only a guess: pass `--cluster-cidr`.
package rules.routes.stale_route

import data.lib.cloud
import data.lib.ip
import data.lib.pods
import data.lib.routing

not_applicable if {
	not data.user.cleanup
	routing.unneeded
}

skipped contains reason if {
	not data.user.cleanup
	some reason in routing.doubts
}

findings contains routing.for_hop(hop, finding) if {
	not data.user.cleanup
	some entry in routing.unowned
	route := entry.route
	hop := routing.behind(entry.router_id, route.nexthop)

	# Another's live server is shared-router's, and within a guess any other live port is somebody's choice.
	hop.kind != "server"
	[hop.kind, entry.guessed] != ["other", true]
	not _may_be_its_own(hop, route)
	finding := object.union(_remedy(entry), {
		"subject": cloud.ref("Router", cloud.routers[entry.router_id]),
		"key": $"{route.destination} {route.nexthop}",
		"cause": "A route in the pod range belongs to no node",
		"message": $"no node has {route.destination}, yet a route leads it to {route.nexthop}, {hop.label}",
		"evidence": {"route": route, "pod_range": entry.cidr, "guessed": entry.guessed, "next_hop_is": hop.kind},
	})
}

# A node whose ranges are not known may well have this one. The rule is then skipped.
_may_be_its_own(hop, _) if hop.name in pods.rangeless

_may_be_its_own(hop, route) if {
	hop.kind == "node"
	pods.family_ranges[ip.family(route.destination)] == []
}

_remedy(entry) := {"advice": $"The pod range is a guess. If it is right, pass --cluster-cidr {entry.cidr} to remove the route."} if {
	entry.guessed
} else := {"advice": "Remove the route.", "actions": [_removal(entry)]} if {
	routing.removable(entry.router_id, entry.route)
} else := {"advice": "Its next hop may be in use. Find out who added the route before you remove it."}

# A range that holds more than pods also holds routes that have nothing to do with them.
_removal(entry) := object.union(routing.removal(entry.router_id, entry.route), {"needs": ["disruptive"]}) if {
	pods.overreaches(entry.cidr)
} else := routing.removal(entry.router_id, entry.route)
