package views.trace

import data.lib.cloud
import data.lib.internal.sharing
import data.lib.ip
import data.lib.pods
import data.lib.reach
import data.lib.routing

_subnets(port_id) := [cloud.subnets[fixed.subnet_id] | some fixed in cloud.ports[port_id].fixed_ips]

_subnets_holding(port_id, address) := [subnet | some subnet in _subnets(port_id); ip.covers(subnet.cidr, address)]

_own_subnets(place) := holding if {
	holding := _subnets_holding(place.port_id, place.address)
	count(holding) > 0
} else := array.slice([subnet | some subnet in _subnets(place.port_id); subnet.ip_version == ip.family(place.address)], 0, 1)

_way(hops, receivers) := {"hops": hops, "receivers": receivers}

# Gives the hops between the two ports, and the ports that the packet reaches.
_route(source, target) := _on_link(subnet, target, cloud.ref("Subnet", subnet), "both ends are on it") if {
	subnet := _subnets_holding(source.port_id, target.address)[0]
} else := _way([_pass("route", _network_ref(source), "the CNI routes from node to node on the subnet")], []) if {
	target.pod
	_mode(target) in {"direct", "hybrid"}
	_neighbours(source, target)
} else := _from_gateway(source, target, subnet, routing.first_hop(subnet, target.address)) if {
	subnet := _own_subnets(source)[0]
} else := _unseen_router(source, target)

_on_link(subnet, target, about, detail) := _way([_pass("route", about, detail)], []) if {
	cloud.ports[target.port_id].network_id == subnet.network_id
} else := _way([_blocked("route", about, other, "Use ranges that do not overlap.", [])], []) if {
	target.port_id != ""
	other := $"{target.address} is looked for in {subnet.cidr} of another network"
} else := _way([_pass("route", about, detail)], ids) if {
	ids := [port.id | some port in _holders(subnet.network_id, target.address)]
	count(ids) > 0
} else := _way([_unknown("route", about, $"no port in sight has {target.address}, but other projects use the network")], []) if {
	_shared(subnet.network_id)
} else := _way([_blocked("route", about, $"no port has {target.address}", "Check the address.", [])], [])

_shared(network_id) if {
	cloud.networks[network_id]
	not sharing.private(network_id)
}

_router_at(network_id, address) := cloud.routers[min({interface.router_id |
	some interface in reach.interfaces
	interface.network_id == network_id
	interface.address == ip.address(address)
})]

_from_gateway(source, target, subnet, gateway) := _way(array.concat(down, way.hops), way.receivers) if {
	router := _router_at(subnet.network_id, gateway)
	crossed := {subnet.id} | {other.id | some other in _own_subnets(target)}
	down := array.concat(
		[_router_down(router) | not router.admin_state_up],
		[_interface_down(router, port) | some port in reach.down_interfaces(router.id, crossed)],
	)
	way := _from_router(router, source, target)
} else := _next_hops(cloud.ref("Subnet", subnet), target, [entry]) if {
	is_string(gateway)
	entry := {"text": $"its gateway {gateway}", "ports": _holders(subnet.network_id, gateway), "commands": []}
	count(entry.ports) > 0
} else := _unseen_router(source, target) if {
	_shared(subnet.network_id)
} else := _way([_blocked("route", cloud.ref("Subnet", subnet), "it has no router", "Attach the subnet to a router.", [])], [])

_unseen_router(source, target) := _way([_pass("route", _network_ref(source), "the network is external")], []) if {
	target.outside
	not _private(target.address)
	_on_external_network(source)
} else := _way([_unknown("route", _network_ref(source), "its router cannot be seen from this project")], [])

_router_down(router) := _blocked(
	"route", cloud.ref("Router", router), "the router is administratively down",
	"Enable the router.", [$"openstack router set --enable {router.id}"],
)

_interface_down(router, port) := _blocked(
	"route", cloud.ref("Router", router), $"its port {cloud.label(port)} is administratively down",
	"Enable the port.", [$"openstack port set --enable {port.id}"],
)

_attached(router_id, address) := [subnet |
	some interface in reach.interfaces
	interface.router_id == router_id
	subnet := cloud.subnets[interface.subnet_id]
	ip.covers(subnet.cidr, address)
]

_from_router(router, source, target) := _next_hops(cloud.ref("Router", router), target, entries) if {
	entries := [_static(router, route, target) | some route in reach.routes(router.id, target.address)]
	count(entries) > 0
} else := _on_link(subnet, target, cloud.ref("Router", router), $"subnet {cloud.label(subnet)} is attached") if {
	subnet := _attached(router.id, target.address)[0]
} else := _way([_no_route(router, target)], []) if {
	target.port_id != ""
	not _beyond_gateway(target)
} else := _way([_blocked("route", cloud.ref("Router", router), detail, "Check the address.", [])], []) if {
	_among_pods(target.address)
	detail := $"no route leads to {target.address}, and no node has it in its pod range"
} else := _way([_exit(router, source, target)], [])

_beyond_gateway(target) if _on_external_network(target)

_beyond_gateway(target) if {
	not _private(target.address)
	not target.pod
	ip.family(target.address) == 6
}

_static(router, route, target) := {
	"text": $"{route.destination} via {route.nexthop}",
	"ports": [port | some subnet in _attached(router.id, route.nexthop); some port in _holders(subnet.network_id, route.nexthop)],
	"hidden": [subnet | some subnet in _attached(router.id, route.nexthop); _shared(subnet.network_id)] != [],
	"elsewhere": _attached(router.id, route.nexthop) == [],
	"commands": array.concat(
		[$"openstack router remove route --route destination={route.destination},gateway={route.nexthop} {router.id}" |
			target.pod
			ip.covers(_range(target), route.destination)
		],
		_add_route(router, target),
	),
}

_add_route(router, target) := [$"openstack router add route --route destination={_range(target)},gateway={nexthop} {router.id}" |
	target.pod
	nexthop := pods.link[target.node][ip.family(target.address)].address
	count(_attached(router.id, nexthop)) > 0
	not {"destination": _range(target), "nexthop": nexthop} in router.routes
]

# Several next hops share the flows, so each must be right.
_next_hops(about, target, entries) := _way(
	[_next_hop(about, target, entry, count(entries)) | some entry in entries],
	[port.id | some entry in entries; some port in entry.ports; not _is_router(port)],
)

_is_router(port) if startswith(port.device_owner, "network:router")

_next_hop(about, target, entry, ways) := _pass("route", about, entry.text) if {
	some port in entry.ports
	_same_host(_place("", port.id), target)
} else := _unknown("route", about, $"{entry.text} leads to a router or port that is not followed") if {
	_leads_on(entry, target)
} else := _pass("route", about, $"{entry.text} leads to port {name}") if {
	target.port_id == ""
	name := cloud.label(entry.ports[0])
} else := _blocked("route", about, detail, _route_fix(target), entry.commands) if {
	reached := _some({$"port {cloud.label(port)}" | some port in entry.ports} | {"no port" | entry.ports == []})
	detail := $"{entry.text} leads to {reached}{concat("", [" and takes a share of the flows" | ways > 1])}"
}

_leads_on(entry, _) if _is_router(entry.ports[0])

_leads_on(entry, _) if {
	entry.ports == []
	true in {entry.hidden, entry.elsewhere}
}

# A server that is no node, such as a VPN gateway, may pass on what is not for a pod.
_leads_on(entry, target) if {
	target.port_id != ""
	not target.pod
	_node_of(entry.ports[0].id) == ""
}

_route_fix(target) := $"Route {_range(target)} to node {target.node} alone." if {
	target.pod
} else := "Correct or remove the route."

_no_route(router, target) := _blocked("route", cloud.ref("Router", router), detail, fix, _add_route(router, target)) if {
	detail := $"no route leads to {target.address}"
	fix := _missing_link(router, target)
}

_missing_link(router, target) := $"Add a route for {_range(target)} to node {target.node}." if {
	count(_add_route(router, target)) > 0
} else := $"Attach the subnet of port {cloud.label(cloud.ports[target.port_id])} to the router."

_exit(router, source, target) := _blocked("gateway", about, detail, "Give the router an external gateway.", []) if {
	not router.external_gateway_info.network_id
	about := cloud.ref("Router", router)
	detail := $"no route leads to {_who(target.address)}, and there is no external gateway"
} else := _unknown("gateway", cloud.ref("Router", router), detail) if {
	_private(target.address)
	target.port_id == ""
	not target.address in _floating_addresses
	detail := $"no route leads to {target.address}, so it leaves by the external gateway, beyond which nothing is known"
} else := _pass("floating IP", cloud.ref("FloatingIP", floating), $"stands for {source.address} outside") if {
	floating := _floating_ip(source)
} else := _pass("gateway", cloud.ref("Router", router), "translates the source and sends it to the external network") if {
	ip.family(source.address) == 4
	object.get(router.external_gateway_info, "enable_snat", true) != false
} else := _pass("gateway", cloud.ref("Router", router), "links the subnet to the external network") if {
	not _private(source.address)
} else := _blocked("gateway", cloud.ref("Router", router), detail, _exposure(source), []) if {
	detail := $"{source.address} is private and is not translated"
}
