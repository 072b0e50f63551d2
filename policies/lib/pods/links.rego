package lib.pods

import data.lib.cloud
import data.lib.cni
import data.lib.ip
import data.lib.nodes
import data.lib.reach
import data.lib.settings

# The address that each Node uses towards the others, by family and then by its name: its first InternalIP,
# or else its first fixed IP. An address is {port_id, address, subnet_id, family}.
primary := {family: {name: found[0] | some name, _ in nodes.ports; found := _addresses_in(name, family)} |
	some family in [4, 6]
}

# As `primary`, for the address between which the CNI carries pod traffic. On a node with several it may choose another.
underlay := {family: {name: _underlay(name, family) | some name, _ in addresses} | some family, addresses in primary}

# The family in which nodes talk to each other, which is that of their first InternalIP.
default node_family := 4

node_family := ip.family(first) if {
	first := [listed[0] | some listed in nodes.internal_ips][0]
}

# The array of names of the Nodes whose `underlay` address is in a subnet, by family and then by its ID.
subnet_nodes := {family: {subnet_id: _nodes_in(family, subnet_id) | some subnet_id in subnet_ids} |
	some family, addresses in underlay
	subnet_ids := {address.subnet_id | some address in addresses}
}

# The array of addresses whose ports carry a Node's pod traffic, by family and then by its name.
# Where pods are routed they are those that its routes lead to, or else its first on a router.
links := {family: {name: _links(name, family) | some name, _ in primary[family]} | some family in families}

# The first of `links`, by the Node's name and then by family.
link := {name: {family: found[name][0] | some family, found in links} | some name, _ in nodes.ports}

# The routers that hold the pods' routes, as {value, origin}. The value is a set of IDs.
routers := {"value": ids, "origin": settings.cluster.routers.origin} if {
	settings.cluster.routers
	ids := {id | some given in settings.cluster.routers.value; count(_named(given)) == 1; some id in _named(given)}
} else := {"value": ids, "origin": "the cloud controller's cloud.conf"} if {
	ids := {id | some controller in input.kubernetes.cloud_controllers; id := _configured_router(controller)}
	ids != set()
} else := {"value": (_serving | _gateways), "origin": "routes that lead to the nodes"} if {
	_serving != set()
} else := {"value": _gateways, "origin": "the gateway of the nodes' subnets"}

# Reasons why the routers that should hold the routes are not known.
router_doubts contains $"{count(_named(given))} routers are called {given}; pass --router with the ID of one" if {
	some given in settings.cluster.routers.value
	count(_named(given)) != 1
}

router_doubts contains $"router {id} cannot be read; use credentials of its project, or pass --router" if {
	some id in routers.value
	not cloud.routers[id]
}

router_doubts contains "no router of this project is on the nodes' subnets; pass --router or --pod-network" if {
	not settings.cluster.routers
	routers.value == set()
}

# The IDs of the cluster's routers that have an interface on a subnet.
routers_on(subnet_id) := object.get(_subnet_routers, subnet_id, set()) & routers.value

# The address of one of our nodes that a router's next hop stands for. Undefined for any other next hop.
next_hop(router_id, nexthop) := address if {
	address := _router_neighbours[router_id][nexthop]
} else := address if {
	address := _router_neighbours[router_id][ip.address(nexthop)]
}

# The route's next hop is an address of the named Node, in the route's own family.
leads_to(router_id, route, name) if {
	address := next_hop(router_id, route.nexthop)
	address.family == ip.family(route.destination)
	address in _addresses[name]
}

_addresses := {name: array.concat(reported, [address | some address in fixed; not address in reported]) |
	some name, ports in nodes.ports
	fixed := [address |
		some port in ports
		some entry in port.fixed_ips
		address := {
			"port_id": port.id, "address": entry.ip_address,
			"subnet_id": entry.subnet_id, "family": ip.family(entry.ip_address),
		}
	]
	reported := [address | some text in nodes.internal_ips[name]; some address in fixed; address.address == text]
}

_addresses_in(name, family) := [address | some address in _addresses[name]; address.family == family]

_links(name, family) := led if {
	mode[family] == "routed"
	led := sort({served.address |
		some served in _served_by_node[name]
		served.address.family == family
		served.router_id in routers.value
	})
	led != []
} else := [address] if {
	mode[family] == "routed"
	address := [entry | some entry in _addresses_in(name, family); routers_on(entry.subnet_id) != set()][0]
} else := [underlay[family][name]]

_underlay(name, family) := found[0] if {
	count(_addresses_in(name, family)) > 1
	chosen := {ip.address(nodes.by_name[name].metadata.annotations[key]) | some key in cni.installed.address_annotations}
	found := [address | some address in _addresses_in(name, family); address.address in chosen]
} else := primary[family][name]

_subnet_routers := {subnet_id: ids |
	some subnet_id in {interface.subnet_id | some interface in reach.interfaces}
	ids := {interface.router_id | some interface in reach.interfaces; interface.subnet_id == subnet_id}
}

_neighbours := [{"router_id": router_id, "address": address} |
	some addresses in _addresses
	some address in addresses
	some router_id in _subnet_routers[address.subnet_id]
]

_router_neighbours := {router_id: {address.address: address | some address in found} |
	some router_id in {neighbour.router_id | some neighbour in _neighbours}
	found := [neighbour.address | some neighbour in _neighbours; neighbour.router_id == router_id]
}

# The routes, on any router, that lead all or part of a node's range to that node.
_served := [{"router_id": router_id, "name": name, "address": next_hop(router_id, route.nexthop)} |
	some router_id, table in reach.route_tables
	_router_neighbours[router_id]
	some destination, routes in table
	some range in ranges_around(destination)
	some name in owners[range]
	some route in routes
	leads_to(router_id, route, name)
]

_served_by_node := {name: found |
	some name in {served.name | some served in _served}
	found := [served | some served in _served; served.name == name]
}

_serving := {served.router_id | some served in _served}

# A node that no serving router reaches needs the gateway of its first subnet that has one.
_gateways := {_first_gateway(subnet_ids) |
	some subnet_ids in {[address.subnet_id | some address in _addresses_in(name, family)] |
		some family in families
		some name, _ in nodes.ports
	}
	{id | some subnet_id in subnet_ids; some id in _subnet_routers[subnet_id]} & _serving == set()
}

_first_gateway(subnet_ids) := [_gateway(subnet_id) | some subnet_id in subnet_ids][0]

_gateway(subnet_id) := min(ids) if {
	ids := {interface.router_id |
		some interface in reach.interfaces
		interface.subnet_id == subnet_id
		interface.address == cloud.subnets[subnet_id].gateway_ip
	}
	ids != set()
} else := min(_subnet_routers[subnet_id]) if count(_subnet_routers[subnet_id]) == 1

_named(given) := {given} if {
	cloud.routers[given]
} else := {id | some id, router in cloud.routers; router.name == given}

_configured_router(controller) := controller.config.route["router-id"] if _keeps_routes(controller)

_nodes_in(family, subnet_id) := [name | some name, address in underlay[family]; address.subnet_id == subnet_id]
