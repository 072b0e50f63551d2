# METADATA
# title: No other cluster routes our pod range
# description: |
#   Finds routes in our pod range that lead to live servers that are not our nodes.
#   Where the range is only a guess and no node's own range is hit, it is a warning.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports, openstack.routers, openstack.servers]
#   why: |
#     A cloud controller deletes every route in its `--cluster-cidr` that is not one of its nodes'. Two clusters
#     with overlapping ranges on one router erase each other's routes every few seconds.
#   fix: Give one cluster its own router, or a pod range that does not overlap. No route is changed.
package rules.routes.shared_router

import data.lib.cloud
import data.lib.lists
import data.lib.routing

not_applicable if routing.unneeded

skipped contains reason if some reason in routing.doubts

findings contains finding if {
	some router_id in routing.routers
	entries := [entry | some entry in _foreign; entry.router_id == router_id]
	routes := sort({entry.route | some entry in entries})
	hop := routing.behind(router_id, routes[0].nexthop)
	destinations := lists.brief([route.destination | some route in routes], 1)
	finding := {
		"subject": cloud.ref("Router", cloud.routers[router_id]),
		"severity": _severity({object.get(entry, "guessed", false) | some entry in entries}),
		"cause": "Another cluster routes our pod range",
		"message": $"it routes {destinations}, in our pod range, to a machine outside this cluster ({hop.label})",
		"evidence": {"routes": routes},
		"advice": "Give one cluster its own router or pod range. If the server is a former node, remove its route.",
	}
}

_foreign := [entry |
	some entry in array.concat(routing.astray, routing.unowned)
	routing.behind(entry.router_id, entry.route.nexthop).kind == "server"
]

_severity(guessed) := "warning" if {
	guessed == {true}
} else := "error"
