# METADATA
# title: Routes for a node's pods lead only to that node
# description: |
#   Finds a route equal to or inside a node's pod range that leads elsewhere. A second next hop counts.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports, openstack.routers]
#   why: Traffic for the pods is lost; with two next hops, a share of the connections is.
#   fix: |
#     That exact route is removed if its next hop is dead or one of our nodes, and the right one is added (safe).
#     The removal is disruptive if something could still answer for the next hop, or while the CNI cannot be read.
package rules.routes.wrong_next_hop

import data.lib.cloud
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.routing
import data.lib.suggest

not_applicable if routing.unneeded

skipped contains reason if some reason in routing.doubts

findings contains _for_both_ends(entry.name, hop, finding) if {
	some entry in routing.astray
	route := entry.route
	hop := routing.behind(entry.router_id, route.nexthop)
	router := cloud.label(cloud.routers[entry.router_id])
	finding := object.union(_remedy(entry), {
		"subject": nodes.ref(entry.name),
		"key": $"{entry.router_id} {route.destination} {route.nexthop}",
		"cause": "A route for the node's pods leads elsewhere",
		"message": $"router {router} sends its pods' traffic ({route.destination}) to {route.nexthop}, {hop.label}",
		"evidence": {"router": entry.router_id, "route": route, "range": entry.range, "next_hop_is": hop.kind},
		"caused_by": [{"rule": "routes/shared-router", "subject": cloud.ref("Router", cloud.routers[entry.router_id])} |
			hop.kind == "server"
		],
	})
}

# The finding waits while the node, or whatever is behind the next hop, joins or leaves.
_for_both_ends(name, hop, finding) := lifecycle.for_node(name, finding) if {
	lifecycle.node_transition[name]
} else := lifecycle.for_node(name, routing.for_hop(hop, finding))

_remedy(entry) := {"actions": actions, "advice": $"Replace that route with the route {entry.range} via {address}."} if {
	routing.removable(entry.router_id, entry.route)
	ip.cidr(entry.route.destination) == entry.range
	not _also_right(entry)
	address := pods.links[ip.family(entry.range)][entry.name][0].address
	actions := array.concat(
		[routing.removal(entry.router_id, entry.route)],
		routing.addition(entry.router_id, entry.name, entry.range),
	)
} else := {"actions": [routing.removal(entry.router_id, entry.route)], "advice": "Remove that route."} if {
	routing.removable(entry.router_id, entry.route)
} else := {"advice": suggest.command("Find out who added the route. To remove it:", command)} if {
	text := $"destination={entry.route.destination},gateway={entry.route.nexthop}"
	command := ["openstack", "router", "remove", "route", ["--route", text], "--", entry.router_id]
}

_also_right(entry) if {
	some route in reach.route_tables[entry.router_id][entry.range]
	pods.leads_to(entry.router_id, route, entry.name)
}
