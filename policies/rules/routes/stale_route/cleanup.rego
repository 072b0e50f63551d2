package rules.routes.stale_route

import data.lib.cloud
import data.lib.routing
import data.lib.teardown

# A deleted cluster's pod range is not known, so every route that leads to nothing on its network is stale.
findings contains finding if {
	some id, routes in teardown.routes
	some route in routes
	routing.dead(id, route.nexthop)

	finding := {
		"subject": cloud.ref("Router", teardown.routers[id]),
		"key": $"{route.destination} {route.nexthop}",
		"cause": "A route leads to a dead address on the cluster's network",
		"message": $"its route {route.destination} leads to {route.nexthop}, which no port holds",
		"evidence": {"route": route, "network_id": teardown.network, "next_hop_is": "dead"},
		"advice": "Remove the route: it keeps the router's interface on the network.",
		"actions": [routing.removal(id, route)],
	}
}
