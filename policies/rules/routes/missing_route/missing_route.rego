# METADATA
# title: A route leads each node's pod range to it
# description: |
#   Finds a pod range that no route leads to its node, where pods are routed. A wider route elsewhere is left alone.
#   No route can serve two nodes that have the same range, or help on a router to which the nodes send nothing.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports, openstack.routers]
#   why: The router sends traffic for the node's pods out of the cluster, so no other node reaches them.
#   fix: |
#     The route is added, after its address pair (safe). For new nodes to get theirs, give the cloud controller
#     `[Route] router-id` and `--cluster-cidr`.
package rules.routes.missing_route

import data.lib.cloud
import data.lib.events
import data.lib.installers
import data.lib.internal.pod_gaps
import data.lib.internal.router_ports
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.routing
import data.lib.symptom

not_applicable if routing.unneeded

skipped contains reason if some reason in routing.doubts

findings contains lifecycle.for_node(name, symptom.advising(_refusals(name), finding)) if {
	some {"name": name, "range": range, "router_id": router_id} in pod_gaps.without_route
	router := cloud.label(cloud.routers[router_id])
	address := pods.links[ip.family(range)][name][0].address
	actions := routing.addition(router_id, name, range)
	finding := {
		"subject": nodes.ref(name),
		"key": $"{router_id} {range}",
		"cause": "No route leads to the node's pods",
		"message": $"router {router} has no route to its pods ({range}), so {_consequence(range)}",
		"evidence": {"router": router_id, "range": range, "nexthop": address, "wider_routes": reach.routes(router_id, range)},
		"advice": _advice(actions, range, address),
		"actions": actions,
	}
}

findings contains lifecycle.for_node(name, finding) if {
	pods.router_doubts == set()
	some [name, range] in pod_gaps.routed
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

findings contains finding if {
	some subnet_id in _beside_other_routers
	subnet := cloud.subnets[subnet_id]
	lost := {range: router_id |
		some [name, range] in pod_gaps.routed
		ip.family(range) == subnet.ip_version
		not lifecycle.node_transition[name]
		hop := routing.first_hop(subnet, range)
		is_string(hop)
		router_id := _other_router_at(subnet_id, hop)
		not _passes_on(router_id, name, range)
	}
	first := min(object.keys(lost))
	router := cloud.label(cloud.routers[lost[first]])
	finding := {
		"subject": cloud.ref("Subnet", subnet),
		"cause": "The nodes send pod traffic to a router without the pods' routes",
		"message": $"its nodes send pod traffic (such as to {first}) to router {router}, which has no route for it",
		"evidence": {"router": lost[first], "ranges": object.keys(lost), "routers": pods.routers.value},
		"advice": $"Make {lost[first]} the cluster's router ([Route] router-id, --router), or add a host route to the subnet.",
	}
}

# The nodes' subnets on which there is also a router that does not hold the pods' routes.
_beside_other_routers := {interface.subnet_id |
	pods.router_doubts == set()
	some interface in router_ports.interfaces
	interface.subnet_id in routing.subnets
	not interface.router_id in pods.routers.value
}

_other_router_at(subnet_id, address) := min({interface.router_id |
	some interface in router_ports.interfaces
	interface.subnet_id == subnet_id
	interface.address == ip.address(address)
	not interface.router_id in pods.routers.value
	cloud.routers[interface.router_id]
})

_passes_on(router_id, name, range) if {
	some route in reach.routes(router_id, range)
	pods.leads_to(router_id, route, name)
}

# The path from one router to another is not followed.
_passes_on(router_id, _, range) if {
	some route in reach.routes(router_id, range)
	ip.address(route.nexthop) in _router_addresses
}

_router_addresses := {interface.address | some interface in router_ports.interfaces}

# Why the cloud controller has not made the route itself.
_refusals(name) := symptom.last_event([event |
	some event in events.of("Node", nodes.by_name[name])
	event.reason == "FailedToCreateRoute"
])

_on_a_router(name, family) if routing.routers_of(name, family) != set()

_consequence(range) := "other nodes cannot reach them" if {
	pods.mode[ip.family(range)] == "routed"
} else := "traffic that goes through the router does not reach them"

_advice(actions, range, address) := "The cloud controller would delete this route. Turn its routes off, or have the CNI use podCIDRs." if {
	actions == []
} else := $"Add the route {range} via {address}. {installers.lasting_fix("route")}" if {
	installers.current.keeps_routes
} else := $"Add the route {range} via {address}."
