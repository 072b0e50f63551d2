package lib.reach

import data.lib.cloud
import data.lib.ip

# The interfaces of routers, each {router_id, port_id, network_id, subnet_id, address}.
interfaces := [interface |
	some port in input.openstack.ports
	cloud.is_router_interface(port)
	some fixed in port.fixed_ips
	interface := {
		"router_id": port.device_id, "port_id": port.id, "network_id": port.network_id,
		"subnet_id": fixed.subnet_id, "address": ip.address(fixed.ip_address),
	}
]

# The ports by which a router is on any of a set of subnets, and that are administratively down.
down_interfaces(router_id, subnet_ids) := {port |
	some interface in interfaces
	interface.router_id == router_id
	interface.subnet_id in subnet_ids
	port := cloud.ports[interface.port_id]
	port.admin_state_up == false
}

# METADATA
# description: |
#   The static routes that a router uses for all of an address or range, as Neutron spells them: those with
#   the longest prefix that holds it. Several share the flows. It is empty where an attached subnet wins.
routes(router_id, text) := route_tables[router_id][best] if {
	some best in _longest(ip.around(_route_index[router_id], text))
	not _attached(router_id, text, ip.length(best))
} else := []

_routes := [{"key": [router.id, ip.cidr(route.destination)], "route": route} |
	some router in input.openstack.routers
	some route in router.routes
]

_routes_by_key := {key: found |
	some {"key": key, "route": _} in _routes
	found := [entry.route | some entry in _routes; entry.key == key]
}

# By router ID, its static routes grouped under the one spelling of their destination.
route_tables := {router.id: table |
	some router in input.openstack.routers
	table := {range: _routes_by_key[[router.id, range]] |
		some route in router.routes
		range := ip.cidr(route.destination)
	}
}

_route_index := {id: ip.index(object.keys(table)) | some id, table in route_tables}

_longest(ranges) := {range | some range in ranges; ip.length(range) == max({ip.length(other) | some other in ranges})}

_attached(router_id, text, at_least) if {
	some interface in interfaces
	interface.router_id == router_id
	subnet := cloud.subnets[interface.subnet_id]
	ip.length(subnet.cidr) >= at_least
	ip.covers(subnet.cidr, text)
}
