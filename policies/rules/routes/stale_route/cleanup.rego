# In `cleanup` the cluster is gone, and so is all knowledge of its pod range. The model of ownership recognises its routes.
package rules.routes.stale_route

import data.lib.cloud
import data.lib.internal.owners
import data.lib.internal.teardown
import data.lib.routing

findings contains finding if {
	some entry in owners.portless_routes
	finding := object.union(_cleanup_remedy(entry), {
		"subject": cloud.ref("Router", teardown.routers[entry.router_id]),
		"key": $"{entry.route.destination} {entry.route.nexthop}",
		"message": $"its route for {entry.route.destination} leads to {entry.route.nexthop}, {entry.hop.label}",
		"evidence": {"route": entry.route, "network_id": teardown.network, "next_hop_is": entry.hop.kind},
	})
}

_cleanup_remedy(entry) := {
	"cause": "A route leads to a dead address on the cluster's network",
	"advice": "Remove the route. While it exists, Neutron does not let the router leave the network.",
	"actions": [_cleanup_removal(entry, [])],
} if {
	owners.useless_route(entry.router_id, entry.route)
} else := {
	"cause": "A route on the cluster's network may still be in use",
	"advice": $"The route may be in use, because {reason}. If you know that it is not, remove it with --allow disruptive.",
	"actions": [_cleanup_removal(entry, ["disruptive"])],
} if {
	reason := object.get(entry.hop, "reason", "it does not look like the cluster's pod routes, and a physical device needs no port")
}

_cleanup_removal(entry, gates) := object.union(routing.removal(entry.router_id, entry.route), {"needs": gates})
