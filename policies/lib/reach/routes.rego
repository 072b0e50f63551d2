package lib.reach

import data.lib.cloud
import data.lib.internal.router_ports
import data.lib.ip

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

# METADATA
# description: By router ID, its static routes grouped under the one spelling of their destination.
route_tables := {id: table |
	some id in {router.id | some router in input.openstack.routers}
	table := {key[1]: found | some key, found in _routes_by_key; key[0] == id}
}

_route_index := {id: ip.index(object.keys(table)) | some id, table in route_tables}

_longest(ranges) := {range | some range in ranges; ip.length(range) == max({ip.length(other) | some other in ranges})}

_attached(router_id, text, at_least) if {
	some interface in router_ports.interfaces
	interface.router_id == router_id
	subnet := cloud.subnets[interface.subnet_id]
	ip.length(subnet.cidr) >= at_least
	ip.covers(subnet.cidr, text)
}
