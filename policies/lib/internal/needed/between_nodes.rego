package lib.internal.needed

import data.lib.cloud
import data.lib.internal.paths
import data.lib.ip
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.routing

# The blockers on the routes from node to node and from pod to pod.
# Security groups, address pairs and each node's own route have rules of their own, which judge every node.
between_nodes := [blocker |
	some [source, target] in array.concat(_class_paths, _detour_paths)
	some blocker in _blockers(paths.connect(source, target, paths.routes_only), _effect_between[target.pod])
	in_network(blocker)
	not _is_pod_route(blocker, target)
]

_effect_between := {true: "pods cannot reach pods on other nodes", false: "nodes cannot reach each other"}

# With more classes than this, each is followed only to the first one, and within itself.
_most_classes := 8

# Each is followed both ways, because one of the two nodes may be the subnet's gateway.
_class_paths := [path |
	some i, names in _classes
	some j in _partners(i)
	some source in _ends(names[0])
	some target in _ends(_other_than(_classes[j], names[0]))
	_same_kind(source, target)
	some path in [[source, target], [target, source]]
]

_partners(i) := {0, i} if {
	count(_classes) > _most_classes
} else := {j | some j in numbers.range(0, i)}

_other_than(names, name) := [other | some other in array.slice(names, 0, 2); other != name][0]

_same_kind(source, target) if [source.pod, ip.family(source.address)] == [target.pod, ip.family(target.address)]

# A Node's own address, and a pod's address in each family.
_ends(name) := array.concat(
	[place | some place in paths.node_places(name); place.address == pods.primary[pods.node_family][name].address],
	[paths.pod_place(ip.address(range), name) |
		some family in pods.families
		range := [range | some range in pods.ranges[name]; ip.family(range) == family][0]
	],
)

# A host route, or a static route into a subnet of the nodes, may be for only some nodes. So each is followed too.
_detour_paths := [[source, target] |
	some names in _classes
	some destination in _detours(names[0])
	some target in _inside(destination)
	some source in _ends(_other_than(names, target.node))
	_same_kind(source, target)
]

_detours(name) := {ip.cidr(route.destination) |
	some port in nodes.ports[name]
	some fixed in port.fixed_ips
	some route in cloud.subnets[fixed.subnet_id].host_routes
} | _routes_into_node_subnets

_routes_into_node_subnets := {destination |
	count(_classes) > 1
	some table in reach.route_tables
	some destination, _ in table
	not pods.owners[destination]
	some subnet_id, _ in pods.subnet_nodes[ip.family(destination)]
	ip.covers(cloud.subnets[subnet_id].cidr, destination)
}

# A few places of nodes and pods in a range. One of them may be the route's own next hop, and one the sender.
_inside(destination) := array.concat(node_places, pod_places) if {
	family := ip.family(destination)
	node_addresses := [[name, each.address] | some name, each in pods.primary[family]; net.cidr_contains(destination, each.address)]
	node_places := [place |
		some [name, address] in array.slice(node_addresses, 0, 3)
		some place in paths.node_places(name)
		place.address == address
	]
	ranges := [range | some range in pods.family_ranges[family]; net.cidr_intersects(destination, range)]
	pod_places := [paths.pod_place(_shared_address(destination, range), pods.owners[range][0]) | some range in array.slice(ranges, 0, 3)]
}

_shared_address(one, other) := ip.address(one) if {
	ip.covers(other, one)
} else := ip.address(other)

# The rules routes/missing-route and routes/wrong-next-hop judge the routers that should lead to the target's node.
_is_pod_route(blocker, target) if {
	target.pod
	blocker.reason in {"no-route", "next-hop"}
	ip.family(target.address) in pods.routed
	not blocker.object.id in (pods.routers.value - routing.routers_of(target.node, ip.family(target.address)))
}
