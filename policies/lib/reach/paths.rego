package lib.reach

import data.lib.cloud
import data.lib.ip

# METADATA
# description: |
#   Why a port may send from, and receive for, all of an address or range. Undefined if it may not.
#   It is {"by": "port-security-off"}, {"by": "fixed-ip"} or {"by": "pair", "pairs": [...]}.
may_use(port_id, text) := {"by": "port-security-off"} if {
	not filtered(cloud.ports[port_id])
	cloud.ports[port_id]
} else := {"by": "pair", "pairs": [pair]} if {
	pair := {"ip_address": ip.cidr(text), "mac_address": cloud.ports[port_id].mac_address}
	pair in cloud.ports[port_id].allowed_address_pairs
} else := {"by": "fixed-ip"} if {
	some fixed in cloud.ports[port_id].fixed_ips
	ip.cidr(fixed.ip_address) == ip.cidr(text)
} else := {"by": "pair", "pairs": pairs} if {
	port := cloud.ports[port_id]
	pairs := [pair |
		some pair in port.allowed_address_pairs
		lower(object.get(pair, "mac_address", port.mac_address)) == lower(port.mac_address)
		ip.overlaps(_pair_range(pair), text)
	]
	ip.outside([ip.cidr(text)], [_pair_range(pair) | some pair in pairs], 1) == []
}

# Neutron accepts a pair with host bits, and OVN then allows that one address.
_pair_range(pair) := ip.cidr(pair.ip_address) if {
	ip.cidr(pair.ip_address) == pair.ip_address
} else := ip.cidr(pair.ip_address) if {
	ip.address(ip.cidr(pair.ip_address)) == ip.address(pair.ip_address)
} else := ip.cidr(ip.address(pair.ip_address))

# METADATA
# description: The array of ports that hold an address on a network, as a fixed IP or a one-address pair.
holders(network_id, address) := object.get(_holders, $"{network_id} {ip.cidr(address)}", [])

_holdings := [{"key": key, "port": port} |
	some port in input.openstack.ports
	some entry in array.concat(port.fixed_ips, object.get(port, "allowed_address_pairs", []))
	address := entry.ip_address
	regex.match(`^[^/]*$|^[^:]*/32$|/128$`, address)
	key := $"{port.network_id} {ip.cidr(address)}"
]

_holders := {key: ports |
	some {"key": key, "port": _} in _holdings
	ports := [holding.port | some holding in _holdings; holding.key == key]
}

# The interfaces of routers, each {router_id, port_id, network_id, subnet_id, address}.
interfaces := [interface |
	some port in input.openstack.ports
	port.device_owner in {
		"network:router_interface", "network:router_interface_distributed",
		"network:ha_router_replicated_interface",
	}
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
