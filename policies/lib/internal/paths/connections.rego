package lib.internal.paths

import data.lib.cloud
import data.lib.cni
import data.lib.flows
import data.lib.internal.floating_ips
import data.lib.ip
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.settings
import data.lib.suggest

# In place of a flow, this asks only for the routes, and leaves out the rules and pairs of the two ports.
routes_only := "routes only"

# The hops of a flow (a `reach.traffic` value) between two places. For a load balancer they end at its VIP.
connect(source, target, flow) := _inbound(source, target, flow) if {
	source.outside
} else := array.concat(leaving, _inbound(outside(_public_address(_sender(source))), target, flow)) if {
	# A floating IP is reached from outside, even by a neighbour.
	leaving := _from_inside(source, outside(target.via), flow)
} else := _from_inside(source, target, flow)

_from_inside(source, target, flow) := [_pass("local", _host(source), "the traffic never leaves the server")] if {
	_same_host(source, target)
} else := [_unknown("pod network", null, "how pods reach other nodes is unknown; pass --pod-network")] if {
	true in {source.pod, target.pod}
	not pods.mode[ip.family(target.address)]
} else := _tunnel(source, target, flow) if {
	_tunnelled(source, target)
} else := array.concat([hop], _direct(_sender(source), target, flow)) if {
	_masqueraded(source, target)
	hop := _pass("masquerade", nodes.ref(source.node), $"the pod's traffic leaves from {_sender(source).address}")
} else := _direct(source, target, flow)

_same_host(source, target) if {
	source.port_id == target.port_id
	not target.carriers
}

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

# Where a CNI's pools differ, the target's pool decides.
_pool(target) := [pool | some pool in cni.installed.pools; ip.covers(pool.cidr, target.address)][0] if not settings.cluster.pod_network

_mode_between(source, target) := mode if {
	mode := _pool(target).path
} else := _mode(source)

_tunnel_to(target) := object.union(tunnel, {"family": pods.outer_family(tunnel)}) if {
	tunnel := _pool(target).tunnels[0]
} else := pods.tunnel[ip.family(target.address)]

_encapsulates(source, target) if _mode_between(source, target) == "overlay"

_encapsulates(source, target) if {
	_mode_between(source, target) == "hybrid"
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
	not is_private(target.address)
}

_hides_pods(_, target) if floating_ips.by_address[target.address]

_tunnel(source, target, inner) := array.concat([hop], _direct(from, to, _outer(inner, flow))) if {
	tunnel := _tunnel_to(target)
	flow := flows.cni_traffic(tunnel)
	[from, to] := [_place(end.address, end.port_id) | some name in [source.node, target.node]; end := pods.underlay[tunnel.family][name]]
	hop := _pass("tunnel", nodes.ref(source.node), $"Neutron sees {reach.describe(flow)} from {from.address} to {to.address}")
} else := [_unknown("tunnel", nodes.ref(source.node), "the tunnel's protocol is unknown; trace it between the nodes")]

_outer(inner, tunnel_flow) := routes_only if {
	inner == routes_only
} else := tunnel_flow

# The way back needs no rules, but a route or a tunnel of its own.
_reply(source, target) := [] if {
	_no_way_back_to_check(source, target)
} else := _tunnel(target, source, reach.all_ports("any")) if {
	_tunnelled(source, target)
} else := array.concat(_reply_pair(target), _route(target, _sender(source)).hops) if {
	_masqueraded(source, target)
} else := array.concat(_reply_pair(target), _route(target, source).hops)

# OVS lets the first packet in without a pair, and then drops the reply.
_reply_pair(target) := [_security("sender", target) | reach.receives_any_address; not target.carriers]

_no_way_back_to_check(source, target) if "" in {source.port_id, target.port_id}

_no_way_back_to_check(source, target) if _same_host(source, target)

_no_way_back_to_check(_, target) if target.via

_no_way_back_to_check(source, _) if {
	source.pod
	not _mode(source)
}

_direct(source, target, flow) := array.flatten([_private_vlan(source, target), route.hops, _forwarders(target, route)]) if {
	flow == routes_only
	route := _route(source, target)
} else := array.flatten([
	_stopped_server(source.port_id),
	_security("sender", source),
	filter("egress", source.port_id, target, flow),
	_private_vlan(source, target),
	route.hops,
	[hop | some id in _receivers(target, route); some hop in _arrive(source, object.union(target, {"port_id": id}), flow)],
]) if {
	route := _route(source, target)
}

# A server that passes packets on to the outside needs a pair for their addresses, or no port security.
_forwarders(target, route) := [object.union(hop, {"reason": "gateway-drops"}) |
	target.outside
	some id in route.receivers
	hop := _security("sender", object.union(target, {"port_id": id}))
]

# A known receiver is judged even if the route fails, so that every blocker shows.
_receivers(target, route) := [target.port_id] if {
	target.port_id != ""
} else := route.receivers

_inbound(source, target, flow) := array.concat(entry(source, target, flow), [hop |
	target.port_id != ""
	some hop in _arrive(source, target, flow)
])

# The hops at the receiver's own port. A load balancer's are in balancers.rego.
_arrive(source, target, flow) := [] if {
	target.balanced
} else := [] if {
	flow == routes_only
} else := [_blocked("receiver", "no-pair", _network_ref(target), detail, fix)] if {
	target.carriers == []
	detail := $"no node's port has an address pair for the virtual IP {target.address}"
	fix := suggest.command("Add the pair to the nodes' ports:", ["kubectl", "openstack", "reconcile", ["--rule", "connectivity/virtual-ip"]])
} else := _at_port(source, object.union(target, {"port_id": _telling_carrier(source, target, flow)}), flow) if {
	target.carriers
} else := [_blocked("receiver", "unbound-port", _port_ref(target.port_id), detail, "Attach the port to a server.")] if {
	cloud.ports[target.port_id].device_id == ""
	cloud.ports[target.port_id].device_owner == ""
	detail := "the port is attached to no server"
} else := array.concat(_at_port(source, target, flow), _stopped_server(target.port_id))

_at_port(source, target, flow) := [filter("ingress", target.port_id, source, flow), _security("receiver", target)]

# Any carrier may hold a virtual IP at the moment, so one whose rules fail decides.
_telling_carrier(source, target, flow) := id if {
	id := min(object.keys(reach.failures(target.carriers, _need("ingress", source, flow))))
} else := target.carriers[0]
