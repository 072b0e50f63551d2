# METADATA
# title: Pod ranges that lack a route or an address pair
package lib.internal.pod_gaps

import data.lib.cloud
import data.lib.ip
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.routing

# Each [name, range] that needs a route.
routed := [[name, range] |
	some name, _ in nodes.ports
	some range in pods.ranges[name]
	ip.family(range) in pods.routed
]

# Each {name, range, router_id} that lacks its route. A route for exactly this range that leads elsewhere is in `routing.astray`.
without_route := [{"name": name, "range": range, "router_id": router_id} |
	some [name, range] in routed
	some router_id in routing.routers_of(name, ip.family(range))
	table := reach.route_tables[router_id]
	not table[range]
	not _reached(router_id, name, range)
]

_reached(router_id, name, range) if {
	wider := reach.routes(router_id, range)
	wider != []
	every route in wider {
		pods.leads_to(router_id, route, name)
	}
}

_reached(router_id, name, range) if {
	parts := [part.destination |
		some part in _parts[range]
		part.router_id == router_id
		pods.leads_to(router_id, part.route, name)
	]
	ip.outside([range], parts, 1) == []
}

_inner_routes := [{"range": range, "router_id": router_id, "destination": destination, "route": route} |
	some router_id in routing.routers
	some destination, routes in reach.route_tables[router_id]
	not pods.owners[destination]
	some range in pods.ranges_around(destination)
	some route in routes
]

_parts := {range: parts |
	some {"range": range, "router_id": _, "destination": _, "route": _} in _inner_routes
	parts := [part | some part in _inner_routes; part.range == range]
}

# Each {name, port_id, pair, by}, where `by` is what may let the pods' traffic pass in place of the pair.
without_pair := {{"name": name, "port_id": address.port_id, "pair": routing.pair_for(range), "by": by} |
	some family in pods.native
	some name, addresses in pods.links[family]
	some address in addresses
	some range in _used(name, family)
	not _has_exact_pair(address.port_id, range)
	by := _passes_by(address.port_id, range)
	by in {"nothing", "vnic-type", "no-address-pairs"}
	not _always_tunnelled(family, addresses[0].subnet_id)
}

# This is the usual case, and it spares `may_use` from parsing the range again.
_has_exact_pair(port_id, range) if {
	port := cloud.ports[port_id]
	{"ip_address": range, "mac_address": port.mac_address} in port.allowed_address_pairs
}

_passes_by(port_id, range) := by if {
	by := reach.may_use(port_id, range).by
} else := "nothing"

# A node that has no block of a pool yet will get one with its first pod.
_used(name, family) := own if {
	own := [range | some range in pods.ranges[name]; ip.family(range) == family]
	own != []
} else := [pool | some pool in pods.pools; ip.family(pool) == family]

_always_tunnelled(family, subnet_id) if {
	pods.mode[family] == "hybrid"
	count(pods.subnet_nodes[family][subnet_id]) == 1
}
