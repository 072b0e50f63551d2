package lib.internal.paths

import data.lib.cloud
import data.lib.internal.router_ports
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
_route(source, target) := _on_link(subnet, target, cloud.ref("Subnet", subnet), "both ends are on the subnet") if {
	subnet := _subnets_holding(source.port_id, target.address)[0]
	not _host_route_wins(subnet, target.address)
} else := _way([_pass("route", _network_ref(source), "the CNI routes from node to node on the subnet")], []) if {
	target.pod
	_mode(target) in {"direct", "hybrid"}
	_neighbours(source, target)
} else := _from_gateway(source, target, subnet, routing.first_hop(subnet, target.address)) if {
	subnet := _own_subnets(source)[0]
} else := _unseen_router(source, target)

_host_routes(subnet, address) := [route | some route in subnet.host_routes; ip.covers(route.destination, address)]

# A host route for a part of the subnet itself takes the place of the direct way.
_host_route_wins(subnet, address) if {
	some route in _host_routes(subnet, address)
	ip.length(route.destination) > ip.length(subnet.cidr)
	not route.nexthop in {"0.0.0.0", "::"}
}

_on_link(subnet, target, about, detail) := _way([_pass("route", about, detail)], []) if {
	cloud.ports[target.port_id].network_id == subnet.network_id
} else := _way([_blocked("route", "overlap", about, other, "Use ranges that do not overlap.")], []) if {
	target.port_id != ""
	other := $"{target.address} is on another network, but it is inside {subnet.cidr}, so it is looked for on that subnet"
} else := _way([_pass("route", about, detail)], ids) if {
	ids := [port.id | some port in _holders(subnet.network_id, target.address)]
	count(ids) > 0
} else := _way([_unknown("route", about, $"no visible port has {target.address}, but other projects use the network")], []) if {
	_shared(subnet.network_id)
} else := _way([_blocked("route", "no-port", about, $"no port has {target.address}", "Check the address.")], [])

_shared(network_id) if {
	cloud.networks[network_id]
	not sharing.private(network_id)
}

_router_at(network_id, address) := cloud.routers[min({interface.router_id |
	some interface in router_ports.interfaces
	interface.network_id == network_id
	interface.address == ip.address(address)
})]

# The first hop is the subnet's gateway, or the next hop of one of its host routes.
_from_gateway(source, target, subnet, first_hop) := _way(array.concat(_router_faults(router, crossed), way.hops), way.receivers) if {
	router := _router_at(subnet.network_id, first_hop)
	crossed := {subnet.id} | {other.id | some other in _own_subnets(target)}
	way := _from_router(router, source, target)
} else := _next_hops(cloud.ref("Subnet", subnet), target, [_first_hop(subnet, target, first_hop)]) if {
	is_string(first_hop)
	_answers_for(subnet, target, first_hop)
} else := _unseen_router(source, target) if {
	_may_have_unseen_gateway(subnet)
} else := _way([_no_router(subnet)], [])

# A gateway without a port is reported as a missing router. A host route has its own words.
_answers_for(subnet, target, first_hop) if {
	count(_holders(subnet.network_id, first_hop)) > 0
} else if {
	_host_routes(subnet, target.address) != []
}

_first_hop(subnet, target, address) := object.union(_first_hop_words(subnet, target, address), {
	"ports": _holders(subnet.network_id, address),
	"unseen": _may_be_unseen(subnet, target, address),
	"may_forward": true,
})

_first_hop_words(subnet, target, address) := {
	"text": $"the host route {route.destination} via {route.nexthop}",
	"reason": "host-route",
	"fix": "Remove or correct the subnet's host route. The nodes get the change with their next DHCP lease.",
	"commands": [["openstack", "subnet", "unset", ["--host-route", _route_value(route)], "--", subnet.id]],
} if {
	route := [route | some route in _host_routes(subnet, target.address); route.nexthop == address][0]
} else := {
	"text": $"the subnet's gateway {address}",
	"reason": "wrong-gateway",
	"fix": "Set the subnet's gateway to the address of its router.",
	"commands": [],
}

_may_be_unseen(subnet, target, address) if {
	_shared(subnet.network_id)
} else if {
	not ip.covers(subnet.cidr, address)
} else if {
	target.outside
	_may_be_physical(subnet.network_id)
} else if {
	not target.pod
	_may_answer_without_port(subnet.network_id, address)
} else := false

# A server that is no node, such as an appliance with a wide pair, may answer for an address that it does not hold.
_may_answer_without_port(network_id, address) if {
	some port in input.openstack.ports
	port.network_id == network_id
	cloud.is_server_port(port)
	_node_of(port.id) == ""
	reach.may_use(port.id, address)
}

_may_have_unseen_gateway(subnet) if _shared(subnet.network_id)

_may_have_unseen_gateway(subnet) if {
	is_string(subnet.gateway_ip)
	_interfaces_on(subnet) == []
	_may_be_physical(subnet.network_id)
	count(_idle_routers) == 0
}

# On a VLAN, a device needs no port. A member cannot see a network's type, but a tunnel takes a part of the usual MTU.
_may_be_physical(network_id) if {
	network := cloud.networks[network_id]
	not object.get(network, "provider:network_type", "") in {"vxlan", "geneve", "gre"}
	object.get(network, "mtu", 1500) in {1500, 9000}
}

_interfaces_on(subnet) := [interface | some interface in router_ports.interfaces; interface.subnet_id == subnet.id]

# A router without an interface has most likely lost the one that is missed.
_idle_routers := object.keys(cloud.routers) - {interface.router_id | some interface in router_ports.interfaces}

_no_router(subnet) := _with_commands(hop, [["openstack", "subnet", "set", ["--gateway", interface.address], "--", subnet.id]]) if {
	interface := _interfaces_on(subnet)[0]
	detail := $"the subnet's gateway is not the address of its router, {interface.address}"
	hop := _blocked("route", "wrong-gateway", cloud.ref("Subnet", subnet), detail, "Set the subnet's gateway to the router's address.")
} else := _with_commands(hop, commands) if {
	commands := [["openstack", "router", "add", "subnet", "--", min(_idle_routers), subnet.id] | count(_idle_routers) == 1]
	hop := _blocked("route", "no-router", cloud.ref("Subnet", subnet), "the subnet has no router", "Attach the subnet to a router.")
}

_unseen_router(source, target) := _way([_pass("route", _network_ref(source), "the network is external")], []) if {
	target.outside
	not is_private(target.address)
	_on_external_network(source)
} else := _way([_unknown("route", _network_ref(source), "the network's router cannot be seen from this project")], [])

# Blocked hops for a router, or its ports on a set of subnets, that are switched off.
_router_faults(router, subnet_ids) := array.concat(
	[_disabled("route", cloud.ref("Router", router), {"what": "the router", "noun": "router", "group": "router"}) |
		router.admin_state_up == false
	],
	[_interface_down(router, port) | some port in router_ports.down(router.id, subnet_ids)],
)

_interface_down(router, port) := object.union(hop, {"object": cloud.ref("Router", router), "reason": "interface-down"}) if {
	hop := _disabled("route", cloud.ref("Port", port), {"what": $"the router's port {cloud.label(port)}", "noun": "port", "group": "port"})
}

_attached(router_id, address) := [subnet |
	some interface in router_ports.interfaces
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
} else := _way([_blocked("route", "no-port", cloud.ref("Router", router), detail, "Check the address.")], []) if {
	_among_pods(target.address)
	detail := $"no route leads to {target.address}, and no node has that address in its pod range"
} else := _way([_exit(router, source, target)], [])

_beyond_gateway(target) if _on_external_network(target)

_beyond_gateway(target) if {
	not is_private(target.address)
	not target.pod
	ip.family(target.address) == 6
}

# A next hop, of a router or of a subnet, is {text, reason, fix, commands, ports, unseen, may_forward}.
# `ports` hold its address. `unseen` says that something may hold it which has no visible port.
_static(router, route, target) := {
	"text": $"the route {route.destination} via {route.nexthop}",
	"reason": "next-hop",
	"fix": _route_fix(target),
	"commands": array.concat(
		[["openstack", "router", "remove", "route", ["--route", _route_value(route)], "--", router.id] | _is_only_for(route, target)],
		_add_route(router, target),
	),
	"ports": [port | some subnet in subnets; some port in _holders(subnet.network_id, route.nexthop)],
	"unseen": {_may_be_unseen(subnet, target, route.nexthop) | some subnet in subnets} != {false},
	"may_forward": target.pod == false,
} if {
	subnets := _attached(router.id, route.nexthop)
}

# A wider route may serve other destinations too.
_is_only_for(route, target) if ip.covers(_range(target), route.destination)

_add_route(router, target) := [["openstack", "router", "add", "route", ["--route", _route_value(route)], "--", router.id] |
	target.pod
	nexthop := pods.link[target.node][ip.family(target.address)].address
	count(_attached(router.id, nexthop)) > 0
	route := {"destination": _range(target), "nexthop": nexthop}
	not route in router.routes
]

_route_value(route) := $"destination={route.destination},gateway={route.nexthop}"

# Several next hops share the flows, so each must be right.
_next_hops(about, target, entries) := _way(
	[_next_hop(about, target, each, count(entries)) | some each in entries],
	[port.id | some each in entries; some port in each.ports; not cloud.is_router_interface(port)],
)

_next_hop(about, target, next, ways) := _pass("route", about, $"takes {next.text}") if {
	some port in next.ports
	_same_host(_place("", port.id), target)
} else := _unknown("route", about, $"{next.text} leads to a router or a device that is not followed") if {
	_leads_on(next, target)
} else := _pass("route", about, $"{next.text} leads to port {name}") if {
	target.port_id == ""
	name := cloud.label(next.ports[0])
} else := _with_commands(_blocked("route", next.reason, about, detail, next.fix), next.commands) if {
	reached := _some({$"port {cloud.label(port)}" | some port in next.ports} | {"an address that no port has" | next.ports == []})
	detail := $"{next.text} leads to {reached}{concat("", [" and takes a share of the flows" | ways > 1])}"
}

_leads_on(next, _) if cloud.is_router_interface(next.ports[0])

_leads_on(next, _) if {
	next.ports == []
	next.unseen
}

# A server that is no node, such as a VPN gateway, may pass the packet on.
_leads_on(next, target) if {
	next.may_forward
	target.port_id != ""
	next.ports[0].device_id != ""
	_node_of(next.ports[0].id) == ""
}

_route_fix(target) := $"Route {_range(target)} to node {target.node} alone." if {
	target.pod
} else := "Correct or remove the route."

_no_route(router, target) := _with_commands(hop, _add_route(router, target)) if {
	detail := $"the router has no route to {target.address}"
	hop := _blocked("route", "no-route", cloud.ref("Router", router), detail, _missing_link(router, target))
}

_missing_link(router, target) := $"Add a route for {_range(target)} to node {target.node}." if {
	count(_add_route(router, target)) > 0
} else := $"Attach the subnet of port {cloud.label(cloud.ports[target.port_id])} to the router."
