# METADATA
# title: Routes and address pairs for pods
# description: |
#   What the `routes` rules share: the routes that look wrong, who is behind their next hops, and the actions that repair them.
#   A *route* is {destination, nexthop}, as Neutron spells it.
#
#   For example, add the route 10.244.2.0/24 via 10.0.1.19 to `fixture.healthy`, where that range is node-2's:
#
#       routing.astray                          == [{"router_id": "router", "route": route, "range": "10.244.2.0/24", "name": "node-2"}]
#       routing.behind("router", "10.0.1.19")   == {"kind": "dead", "label": "an address that no port has"}
#       routing.removal("router", route).verb   == "router.remove-route"
# custom:
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
package lib.routing

import data.lib.cloud
import data.lib.ip
import data.lib.nodes
import data.lib.pods
import data.lib.reach

# METADATA
# scope: document
# description: Reasons to skip a rule that judges routes.
doubts contains reason if {
	not unneeded
	some reason in pods.doubts
}

doubts contains $"the nodes' ports carry IPv{family} pod ranges, but no route leads to a node; pass --pod-network" if {
	some family in pods.native
	not pods.mode[family]
}

doubts contains pods.no_ranges(family) if {
	some family in pods.routed
	pods.family_ranges[family] == []
}

doubts contains reason if {
	pods.routed != set()
	some reason in pods.router_doubts
}

# METADATA
# scope: document
# description: The pod network is known to need no routes.
unneeded if {
	object.keys(pods.mode) == pods.families
	pods.routed == set()
}

unneeded if nodes.by_name == {}

# METADATA
# description: The set of IDs of the cluster's routers that are on a subnet of our nodes, where pods are routed.
routers := {id | some subnet_id in subnets; some id in pods.routers_on(subnet_id); cloud.routers[id]}

# METADATA
# description: The set of IDs of the subnets on which the nodes take their pods' routed traffic.
subnets := {address.subnet_id | some family in pods.routed; some addresses in pods.links[family]; some address in addresses}

# METADATA
# description: The set of IDs of the routers that must lead the named Node's ranges of one family to it.
routers_of(name, family) := pods.routers_on(pods.links[family][name][0].subnet_id)

# METADATA
# description: The array of routes equal to or inside a Node's range that do not lead to that Node, each {router_id, route, range, name}.
astray := [{"router_id": router_id, "route": route, "range": range, "name": name} |
	some router_id in routers
	some destination, routes in reach.route_tables[router_id]
	ip.family(destination) in pods.routed
	some range in pods.ranges_around(destination)
	some route in routes
	not _leads_to_owner(router_id, route, range)
	some name in pods.owners[range]
	router_id in routers_of(name, ip.family(range))
]

# METADATA
# description: |
#   The array of routes inside the cluster's pod range that touch no Node's range, each {router_id, route, cidr, guessed}.
#   `cidr` is the cluster's range. Where it is `guessed`, only a route with the prefix length of a Node's range counts.
unowned := [{"router_id": router_id, "route": route, "cidr": whole.cidr, "guessed": whole.guessed} |
	some router_id in routers
	some destination, routes in reach.route_tables[router_id]
	ip.family(destination) in pods.routed
	pods.ranges_around(destination) == set()
	whole := _cluster_range_around(destination)
	not _holds_a_node_range(destination)
	some route in routes
]

# METADATA
# description: The address to which the servers on a subnet send packets for an address or range. It is a host route's, or the gateway.
first_hop(subnet, destination) := nexthop if {
	[_, nexthop] := max([[ip.length(route.destination), route.nexthop] |
		some route in subnet.host_routes
		ip.covers(route.destination, destination)
	])
} else := subnet.gateway_ip

# METADATA
# description: How many routes a router may hold. It is the `router_route` quota, or else the parameter `limit` of routes/headroom.
# custom:
#   optional: [openstack.network_quotas]
limit := min(limits) if {
	limits := {quota.limit | some quota in input.openstack.network_quotas; quota.id == "router_route"}
	limits != set()
} else := _configured_limit

default _configured_limit := 30

_configured_limit := data.user.params.routes.headroom.limit

_leads_to_owner(router_id, route, range) if {
	some name in pods.owners[range]
	pods.leads_to(router_id, route, name)
}

_cluster_range_around(destination) := {"cidr": min(around), "guessed": false} if {
	around := {cidr | some cidr in pods.cidrs[ip.family(destination)].value; ip.covers(cidr, destination)}
	around != set()
} else := {"cidr": cidr, "guessed": true} if {
	cidr := pods.guessed_cidrs[ip.family(destination)][0]
	ip.covers(cidr, destination)
	ip.length(destination) == ip.length(pods.family_ranges[ip.family(destination)][0])
}

_holds_a_node_range(destination) if destination in _masked_ranges(ip.family(destination), ip.length(destination))

# The result is cached, so the ranges are masked once for each prefix length.
_masked_ranges(family, length) := {ip.mask(range, length) | some range in pods.family_ranges[family]}
