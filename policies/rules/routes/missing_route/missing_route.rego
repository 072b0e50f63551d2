# METADATA
# title: A route leads each node's pod range to it
# description: |
#   Finds a pod range that no route leads to its node, where pods are routed. A wider route elsewhere is left alone.
#   No route can serve two nodes that have the same range.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports, openstack.routers]
#   why: The router sends traffic for the node's pods out of the cluster, so no other node reaches them.
#   fix: |
#     The route is added, after its address pair (safe). For new nodes to get theirs, give the cloud controller
#     `[Route] router-id` and `--cluster-cidr`.
package rules.routes.missing_route

import data.lib.cloud
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.routing

not_applicable if routing.unneeded

skipped contains reason if some reason in routing.doubts

findings contains lifecycle.for_node(name, finding) if {
	some [name, range] in _wanted
	some router_id in routing.routers_of(name, ip.family(range))

	# A route for exactly this range that leads elsewhere is wrong-next-hop's.
	table := reach.route_tables[router_id]
	not table[range]
	not _reached(router_id, name, range)

	router := cloud.label(cloud.routers[router_id])
	address := pods.links[ip.family(range)][name][0].address
	actions := routing.addition(router_id, name, range)
	finding := {
		"subject": nodes.ref(name),
		"key": $"{router_id} {range}",
		"cause": "No route leads to the node's pods",
		"message": $"router {router} has no route to its pods ({range}), so other nodes cannot reach them",
		"evidence": {"router": router_id, "range": range, "nexthop": address, "wider_routes": reach.routes(router_id, range)},
		"advice": _advice(actions, range, address),
		"actions": actions,
	}
}

findings contains lifecycle.for_node(name, finding) if {
	pods.router_doubts == set()
	some [name, range] in _wanted
	family := ip.family(range)
	not _on_a_router(name, family)
	finding := {
		"subject": nodes.ref(name),
		"key": range,
		"cause": "The node has no address on the router",
		"message": $"it has no IPv{family} address on the cluster's router, so no route can lead to its pods ({range})",
		"evidence": {"routers": pods.routers.value, "range": range},
		"advice": "Attach one of the node's subnets to the router, or name the right router with --router.",
	}
}

# A route that leads to either node looks right, so no other check sees this.
findings contains lifecycle.for_node(name, lifecycle.for_node(other, finding)) if {
	some range, names in pods.owners
	count(names) > 1
	ip.family(range) in pods.routed
	some i, name in names
	other := names[(i + 1) % count(names)]
	other != name
	finding := {
		"subject": nodes.ref(name),
		"key": $"{range} shared",
		"cause": "Two nodes have the same pod range",
		"message": $"node {other} also has its pod range ({range}), and a route can lead to only one of them",
		"evidence": {"range": range, "nodes": names},
		"advice": "Drain and delete one of the Nodes, then restart its kubelet, so that it gets a range of its own.",
	}
}

_wanted := [[name, range] |
	some name, _ in nodes.ports
	some range in pods.ranges[name]
	ip.family(range) in pods.routed
]

_on_a_router(name, family) if routing.routers_of(name, family) != set()

_reached(router_id, name, range) if {
	wider := reach.routes(router_id, range)
	wider != []
	every route in wider {
		pods.leads_to(router_id, route, name)
	}
}

_reached(router_id, name, range) if {
	parts := [part.destination |
		some part in _parts[range]
		part.router_id == router_id
		pods.leads_to(router_id, part.route, name)
	]
	ip.outside([range], parts, 1) == []
}

_inner_routes := [{"range": range, "router_id": router_id, "destination": destination, "route": route} |
	some router_id in routing.routers
	some destination, routes in reach.route_tables[router_id]
	not pods.owners[destination]
	some range in pods.ranges_around(destination)
	some route in routes
]

_parts := {range: parts |
	some {"range": range, "router_id": _, "destination": _, "route": _} in _inner_routes
	parts := [part | some part in _inner_routes; part.range == range]
}

_advice(actions, range, address) := $"Add the route {range} via {address}." if {
	actions != []
} else := "The cloud controller would delete this route: turn its routes off, or have the CNI use the Nodes' podCIDRs."
