package lib.internal.gates

import data.lib.cloud
import data.lib.flows
import data.lib.internal.port_groups
import data.lib.internal.restrictions
import data.lib.internal.virtual_ips
import data.lib.ip
import data.lib.pods
import data.lib.routing

_pair_proof(port_id, pair) := reason if {
	reason := _restricted(port_id)
} else := _needed if {
	port := cloud.ports[port_id]
	lower(object.get(pair, "mac_address", port.mac_address)) == lower(port.mac_address)
	_needs_address(port_id, ip.cidr(pair.ip_address))
} else := $"{pair.ip_address} is no pod range, virtual IP or declared address pair of this port's node"

_needs_address(port_id, range) if {
	name := restrictions.node_of[port_id]
	ip.family(range) in pods.native
	_is_for_pods_of(name, range)
	some address in pods.links[ip.family(range)][name]
	address.port_id == port_id
}

_needs_address(port_id, range) if {
	some declared in port_groups.by_port[port_id].pairs
	ip.covers(declared, range)
}

_needs_address(port_id, range) if {
	vip := virtual_ips.by_address[ip.address(range)]
	range == ip.cidr(vip.address)
	_may_announce(restrictions.node_of[port_id], vip)
	some fixed in cloud.ports[port_id].fixed_ips
	fixed.subnet_id == vip.subnet_id
}

_may_announce(name, vip) if {
	vip in virtual_ips.of_api
	name in flows.control_plane
}

_may_announce(_, vip) if vip in virtual_ips.of_ingress

_may_announce(_, vip) if vip in _announced

_announced := {vip | virtual_ips.announcer; some vips in virtual_ips.of_service; some vip in vips}

_is_for_pods_of(name, range) if {
	some own in pods.ranges[name]
	ip.covers(own, range)
}

_is_for_pods_of(_, range) if {
	some pool in pods.pools
	ip.covers(pool, range)
	not _holds_a_subnet(pool)
}

_route_proof(router_id, route) := _port_proof(pods.next_hop(router_id, route.nexthop).port_id) if {
	name := restrictions.node_of[pods.next_hop(router_id, route.nexthop).port_id]
	pods.leads_to(router_id, route, name)
	router_id in routing.routers_of(name, ip.family(route.destination))
	some own in pods.ranges[name]
	ip.covers(own, route.destination)
} else := "it is not the route from one of the cluster's routers to a node's own pods"

# A route to nowhere may be how a node's pods were cut off.
_route_removal_proof(route) := _restricted(min(cut_off)) if {
	cut_off := {id | some range, id in _restricted_at; ip.overlaps(range, route.destination)}
	cut_off != set()
} else := _needed

_port_proof(port_id) := reason if {
	reason := _restricted(port_id)
} else := _needed
