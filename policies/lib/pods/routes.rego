# The routes, on any router, that lead a node's pod range to that node. Nothing here depends on the mode.
package lib.pods

import data.lib.internal.router_ports
import data.lib.ip
import data.lib.reach

# METADATA
# description: The address of one of our nodes that a router's next hop stands for. Undefined for any other next hop.
next_hop(router_id, nexthop) := address if {
	address := _router_neighbours[router_id][nexthop]
} else := address if {
	address := _router_neighbours[router_id][ip.address(nexthop)]
}

# METADATA
# description: The next hop of a router's route, {destination, nexthop}, is an address of the named Node in the route's own family.
leads_to(router_id, route, name) if {
	address := next_hop(router_id, route.nexthop)
	address.family == ip.family(route.destination)
	address in _addresses[name]
}

# METADATA
# description: The set of families for which the cloud controller keeps the routes.
controller_families := {ip.family(text) |
	some controller in input.kubernetes.cloud_controllers
	_keeps_routes(controller)
	some text in _controller_cidrs(controller).value
}

# The flag is on by default, so only a router's ID shows that the controller acts.
_keeps_routes(controller) if {
	controller.config.route["router-id"] != ""
	object.get(controller.flags, "configure-cloud-routes", "true") != "false"
	chosen := {trim_space(word) | some word in split(object.get(controller.flags, "controllers", "*"), ",")}
	chosen & {"-route", "-node-route-controller"} == set()
	chosen & {"*", "route", "node-route-controller"} != set()
}

# Each {router_id, name, address}: the router leads all or part of the named Node's range to this address of the Node.
_pod_routes := [{"router_id": router_id, "name": name, "address": next_hop(router_id, route.nexthop)} |
	some router_id, table in reach.route_tables
	_router_neighbours[router_id]
	some destination, routes in table
	some range in ranges_around(destination)
	some name in owners[range]
	some route in routes
	leads_to(router_id, route, name)
]

_families_with_routes := {route.address.family | some route in _pod_routes}

_routers_with_routes := {route.router_id | some route in _pod_routes}

# The rest are indexes, which keep the rules above linear.

_pod_routes_by_node := {name: found |
	some name in {route.name | some route in _pod_routes}
	found := [route | some route in _pod_routes; route.name == name]
}

_subnet_routers := {subnet_id: ids |
	some subnet_id in {interface.subnet_id | some interface in router_ports.interfaces}
	ids := {interface.router_id | some interface in router_ports.interfaces; interface.subnet_id == subnet_id}
}

_neighbours := [{"router_id": router_id, "address": address} |
	some addresses in _addresses
	some address in addresses
	some router_id in _subnet_routers[address.subnet_id]
]

# The nodes' addresses on each router's subnets, by the router's ID and then by the address as text.
_router_neighbours := {router_id: {address.address: address | some address in found} |
	some router_id in {neighbour.router_id | some neighbour in _neighbours}
	found := [neighbour.address | some neighbour in _neighbours; neighbour.router_id == router_id]
}
