package views.trace

import data.lib.cloud
import data.lib.flows
import data.lib.ip
import data.lib.nodes
import data.lib.pods
import data.lib.reach

_connect(source, target, flow) := _inbound(source, target, flow) if {
	source.outside
} else := array.concat(leaving, _inbound(_outside(_public_address(_sender(source))), target, flow)) if {
	# A floating IP is reached from outside, even by a neighbour.
	leaving := _from_inside(source, _outside(target.via), flow)
} else := _from_inside(source, target, flow)

_from_inside(source, target, flow) := [_pass("local", _host(source), "the traffic never leaves the server")] if {
	_same_host(source, target)
} else := [_unknown("pod network", null, "how pods reach other nodes is unknown; pass --pod-network")] if {
	true in {source.pod, target.pod}
	not pods.mode[ip.family(target.address)]
} else := _tunnel(source, target) if {
	_tunnelled(source, target)
} else := array.concat([hop], _direct(_sender(source), target, flow)) if {
	_masqueraded(source, target)
	hop := _pass("masquerade", nodes.ref(source.node), $"the pod's traffic leaves from {_sender(source).address}")
} else := _direct(source, target, flow)

_same_host(source, target) if source.port_id == target.port_id

_same_host(source, target) if {
	source.node != ""
	source.node == target.node
}

_host(place) := nodes.ref(place.node) if {
	place.node != ""
} else := _port_ref(place.port_id)

_sender(place) := _place(link.address, link.port_id) if {
	place.pod
	link := _link(place.node, ip.family(place.address))
} else := place

_mode(place) := pods.mode[ip.family(place.address)]

_neighbours(one, other) if {
	family := ip.family(one.address)
	pods.underlay[family][one.node].subnet_id == pods.underlay[family][other.node].subnet_id
}

_tunnelled(source, target) if {
	target.pod
	source.node != ""
	_encapsulates(source, target)
}

_encapsulates(source, _) if _mode(source) == "overlay"

_encapsulates(source, target) if {
	_mode(source) == "hybrid"
	not _neighbours(source, target)
}

_masqueraded(source, target) if {
	source.pod
	ip.family(_sender(source).address) == ip.family(source.address)
	_hides_pods(source, target)
}

_hides_pods(source, target) if _encapsulates(source, target)

_hides_pods(source, target) if {
	_mode(source) == "direct"
	target.node == ""
}

_hides_pods(_, target) if {
	target.outside
	not _private(target.address)
}

_hides_pods(_, target) if target.address in _floating_addresses

_floating_addresses := {floating.floating_ip_address | some floating in input.openstack.floatingips}

_tunnel(source, target) := array.concat([hop], _direct(from, to, flow)) if {
	tunnel := pods.tunnel[ip.family(target.address)]
	flow := flows.cni_traffic(tunnel)
	[from, to] := [_place(end.address, end.port_id) | some name in [source.node, target.node]; end := pods.underlay[tunnel.family][name]]
	hop := _pass("tunnel", nodes.ref(source.node), $"Neutron sees {reach.describe(flow)} from {from.address} to {to.address}")
} else := [_unknown("tunnel", nodes.ref(source.node), "the tunnel's protocol is unknown; trace it between the nodes")]

# The way back needs the same pairs and no rules, but a route or a tunnel of its own.
_reply(source, target) := [] if {
	_no_way_back_to_check(source, target)
} else := _tunnel(target, source) if {
	_tunnelled(source, target)
} else := _route(target, _sender(source)).hops if {
	_masqueraded(source, target)
} else := _route(target, source).hops

_no_way_back_to_check(source, target) if "" in {source.port_id, target.port_id}

_no_way_back_to_check(source, target) if _same_host(source, target)

_no_way_back_to_check(_, target) if target.via

_no_way_back_to_check(source, _) if {
	source.pod
	not _mode(source)
}

_direct(source, target, flow) := array.flatten([
	_stopped_server(source.port_id),
	_security("sender", source),
	_filter("egress", source.port_id, target, flow),
	route.hops,
	[hop | some id in _receivers(target, route); some hop in _arrive(source, object.union(target, {"port_id": id}), flow)],
]) if {
	route := _route(source, target)
}

# A known receiver is judged even if the route fails, so that every blocker shows.
_receivers(target, route) := [target.port_id] if {
	target.port_id != ""
} else := route.receivers

_arrive(source, target, flow) := [] if {
	target.balanced
} else := [_blocked("receiver", _port_ref(target.port_id), "nothing is attached to the port", "Attach it to a server.", [])] if {
	cloud.ports[target.port_id].device_id == ""
	cloud.ports[target.port_id].device_owner == ""
} else := array.concat(
	[_filter("ingress", target.port_id, source, flow), _security("receiver", target)],
	_stopped_server(target.port_id),
)

_inbound(source, target, flow) := array.concat(_entry(source, target), [hop |
	target.port_id != ""
	some hop in _arrive(source, target, flow)
])

_floating_ip(place) := floating if {
	[floating] := array.slice(
		[floating |
			some floating in input.openstack.floatingips
			floating.port_id == place.port_id
			floating.fixed_ip_address == place.address
		],
		0, 1,
	)
}

_entry(source, target) := [_unknown("route", null, "neither end is in this project")] if {
	target.outside
} else := [_blocked("floating IP", null, $"{target.address} leads to no port", "Attach it, or use another address.", [])] if {
	target.port_id == ""
} else := array.concat([hop], [_router_down(router) | router := cloud.routers[floating.router_id]; not router.admin_state_up]) if {
	floating := _floating_ip(target)
	hop := _pass("floating IP", cloud.ref("FloatingIP", floating), $"leads to {target.address}")
} else := [_pass("route", _network_ref(target), "the network is external")] if {
	_on_external_network(target)
	not target.pod
} else := [_unknown("route", _network_ref(target), $"how {source.address} is routed to the project cannot be seen")] if {
	_private(source.address)
} else := _route(target, source).hops if {
	ip.family(target.address) == 6
	not _private(target.address)
	not target.pod
} else := [_blocked("floating IP", _host(target), $"{target.address} has no floating IP", _exposure(target), [])]

_exposure(target) := "Put a Service of type LoadBalancer in front of the pod." if {
	target.pod
} else := "Give the port a public IPv6 address." if {
	ip.family(target.address) == 6
} else := "Attach one. The cloud controller does so for a Service that is not marked internal." if {
	target.balanced
} else := "Attach a floating IP to the port."

_private(address) if {
	some range in ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16", "fc00::/7", "fe80::/10"]
	ip.covers(range, address)
}

_on_external_network(place) if cloud.networks[cloud.ports[place.port_id].network_id]["router:external"]

_network_ref(place) := cloud.ref("Network", object.get(cloud.networks, id, {"id": id})) if {
	id := cloud.ports[place.port_id].network_id
}

# Where the address that the router translates to is hidden, any must be admitted.
_public_address(place) := address if {
	address := _floating_ip(place).floating_ip_address
} else := address if {
	some subnet in _own_subnets(place)
	router := _router_at(subnet.network_id, subnet.gateway_ip)
	address := min({fixed.ip_address |
		some fixed in router.external_gateway_info.external_fixed_ips
		ip.family(fixed.ip_address) == 4
	})
} else := ip.anywhere[4]
