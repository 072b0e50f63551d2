package lib.internal.paths

import data.lib.cloud
import data.lib.internal.floating_ips
import data.lib.ip
import data.lib.loadbalancers
import data.lib.reach
import data.lib.suggest

# The hops by which a connection from outside the project gets to a place's port.
entry(source, target, flow) := [_unknown("route", null, "neither end is in this project")] if {
	target.outside
} else := [_nowhere(target.address)] if {
	target.port_id == ""
} else := misleading_addresses(target) if {
	misleading_addresses(target) != []
} else := array.concat([_floating_hop(floating, target)], _router_to(floating, target)) if {
	floating := _floating_ip(target)
} else := array.concat([hop], _router_to(forwarding.floating, target)) if {
	forwarding := [forwarding | some forwarding in _forwardings_to(target); reach.within(flow, forwarding.inner)][0]
	detail := $"forwards {reach.describe(forwarding.outer)} to {reach.describe(forwarding.inner)} of {target.address}"
	hop := _pass("floating IP", _floating_ref(forwarding.floating), detail)
} else := [_pass("route", _network_ref(target), "the network is external")] if {
	_on_external_network(target)
	not target.pod
} else := [_unknown("route", _network_ref(target), $"how {source.address} is routed to the project cannot be seen")] if {
	is_private(source.address)
} else := _route(target, source).hops if {
	ip.family(target.address) == 6
	not is_private(target.address)
	not target.pod
} else := [_blocked("floating IP", "no-floating-ip", _host(target), $"{target.address} has no floating IP", _exposure(target))]

_floating_ref(floating) := cloud.ref("FloatingIP", floating)

_floating_ip(place) := [floating |
	some floating in floating_ips.by_port[place.port_id]
	floating.fixed_ip_address == place.address
][0]

_forwardings_to(place) := [forwarding |
	some forwarding in floating_ips.forwardings_by_port[place.port_id]
	forwarding.address == place.address
]

_forwardings_from(address) := [forwarding | some forwarding in floating_ips.forwardings; forwarding.floating.floating_ip_address == address]

# For a floating IP with port forwardings: the {asked, target} to which the port that is asked for leads.
_forwarded(asked, target) := [inner |
	some forwarding in _forwardings_from(target.via)
	protocol := reach.port_protocol_names[forwarding.outer.protocol]
	asked.protocol in {"", protocol}
	reach.within(reach.traffic(protocol, asked.port, asked.port), forwarding.outer)
	inner := {
		"asked": {"protocol": protocol, "port": min([forwarding.inner.min + (asked.port - forwarding.outer.min), forwarding.inner.max])},
		"target": object.union(_held(forwarding.address, forwarding.port_id), {"via": target.via}),
	}
][0]

_nowhere(address) := _blocked("floating IP", "not-forwarded", _floating_ref(floating_ips.by_address[address]), detail, fix) if {
	forwarded := {reach.describe(forwarding.outer) | some forwarding in _forwardings_from(address)}
	count(forwarded) > 0
	detail := $"the floating IP forwards only {_some(forwarded)}"
	fix := "Pass one of these ports with --port, or add a port forwarding."
} else := _blocked("floating IP", "floating-ip-lost", _floating_ref(floating), $"{address} is attached to no port", fix) if {
	floating := floating_ips.by_address[address]
	fix := suggest.command("Attach the floating IP:", ["openstack", "floating", "ip", "set", ["--port", "PORT"], "--", floating.id])
} else := _blocked("floating IP", "no-floating-ip", null, $"no port has {address}", "Check the address.")

_floating_hop(floating, target) := _blocked("floating IP", "floating-ip-error", _floating_ref(floating), detail, fix) if {
	floating.status == "ERROR"
	detail := "the floating IP has the status ERROR"
	fix := "Detach the floating IP and attach it again. If the status stays, ask the cloud's operator."
} else := _pass("floating IP", _floating_ref(floating), $"leads to {target.address}")

# The router that translates a floating IP must be up, with its gateway and its port on the target's subnet.
_router_to(floating, target) := [hop |
	router := cloud.routers[floating.router_id]
	some hop in array.concat(
		_router_faults(router, {subnet.id | some subnet in _own_subnets(target)}),
		[_no_gateway(router) | not router.external_gateway_info.network_id],
	)
]

# A blocked hop for each address that clients are given for a load balancer, and that does not lead to it.
misleading_addresses(target) := [_misleading(address, target) |
	some address in target.shown
	not address in _addresses_of(target.balancer)
]

_addresses_of(id) := union({
	{ip.address(lb.vip_address)},
	_additional_vips(lb),
	{floating.floating_ip_address | some floating in loadbalancers.floating_ips[id]},
	{forwarding.floating.floating_ip_address | some forwarding in floating_ips.forwardings_by_port[lb.vip_port_id]},
}) if {
	lb := loadbalancers.by_id[id]
}

_misleading(address, target) := object.union(hop, {"commands": [command], "actions": [action]}) if {
	floating := floating_ips.by_address[address]
	not is_string(floating.port_id)
	_forwardings_from(address) == []
	not _floating_ip(target)
	detail := $"floating IP {address} is attached to no port"
	hop := _blocked("floating IP", "floating-ip-lost", _floating_ref(floating), detail, "Attach the floating IP to the load balancer again.")
	command := ["openstack", "floating", "ip", "set", ["--port", target.port_id], "--", floating.id]
	action := {"verb": "floating-ip.attach", "target": _floating_ref(floating), "params": {"port_id": target.port_id}}
} else := _blocked("floating IP", "floating-ip-lost", _floating_ref(floating), detail, _stale_address_fix(target)) if {
	floating := floating_ips.by_address[address]
	detail := $"floating IP {address} is attached to {_attached_to(floating)}, not to the load balancer"
} else := _blocked("floating IP", "address-gone", loadbalancers.ref(target.balancer), detail, _stale_address_fix(target)) if {
	detail := $"the load balancer does not have the address {address}, and the project has no such floating IP"
}

_attached_to(floating) := $"port {cloud.label(cloud.ports[floating.port_id])}" if {
	cloud.ports[floating.port_id]
} else := "another port" if {
	is_string(floating.port_id)
} else := "no port"

_stale_address_fix(target) := $"Move the address back to the load balancer if you can. {_sync} That may change its address." if {
	target.service != ""
} else := "Move the address back to the load balancer if you can. Otherwise give the clients the new address."

_exposure(target) := "Put a Service of type LoadBalancer in front of the pod." if {
	target.pod
} else := "Give the port a public IPv6 address." if {
	ip.family(target.address) == 6
} else := "Attach a floating IP. The cloud controller does so for a Service that is not marked internal." if {
	target.balanced
} else := "Attach a floating IP to the port."

# The address is in a range that the internet does not route.
is_private(address) if {
	some range in ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16", "fc00::/7", "fe80::/10"]
	ip.covers(range, address)
}

_on_external_network(place) if cloud.networks[cloud.ports[place.port_id].network_id]["router:external"]

_network_ref(place) := cloud.ref("Network", object.get(cloud.networks, id, {"id": id})) if {
	id := cloud.ports[place.port_id].network_id
}

# The address that a place has outside. Where the address of the router's gateway is hidden, it may be any.
_public_address(place) := address if {
	address := _floating_ip(place).floating_ip_address
} else := address if {
	some subnet in _own_subnets(place)
	address := _gateway_address(_router_at(subnet.network_id, subnet.gateway_ip))
} else := ip.anywhere[4]

_gateway_address(router) := min({fixed.ip_address |
	some fixed in router.external_gateway_info.external_fixed_ips
	ip.family(fixed.ip_address) == 4
})
