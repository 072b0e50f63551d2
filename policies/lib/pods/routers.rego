# The routers that hold the pods' routes, and the nodes' addresses that carry pod traffic.
package lib.pods

import data.lib.cloud
import data.lib.internal.router_ports
import data.lib.nodes
import data.lib.settings

# METADATA
# description: The routers that hold the pods' routes, as {value, origin}. The value is a set of IDs.
routers := {"value": ids, "origin": settings.cluster.routers.origin} if {
	settings.cluster.routers
	ids := {id | some given in settings.cluster.routers.value; count(_routers_named(given)) == 1; some id in _routers_named(given)}
} else := {"value": ids, "origin": "the cloud controller's cloud.conf"} if {
	ids := {controller.config.route["router-id"] | some controller in input.kubernetes.cloud_controllers; _keeps_routes(controller)}
	ids != set()
} else := {"value": (_routers_with_routes | _gateways), "origin": "routes that lead to the nodes"} if {
	_routers_with_routes != set()
} else := {"value": _gateways, "origin": "the gateway of the nodes' subnets"}

# METADATA
# description: The set of IDs of the cluster's routers that have an interface on a subnet.
routers_on(subnet_id) := object.get(_subnet_routers, subnet_id, set()) & routers.value

# METADATA
# description: |
#   The array of addresses whose ports carry a Node's pod traffic, by family and then by its name. Where pods are routed,
#   they are the addresses to which its routes lead, or else its first address on a router. Elsewhere it is its `underlay`.
links := {family: {name: _links(name, family) | some name, _ in primary[family]} | some family in families}

# METADATA
# description: The first address of `links`, by the Node's name and then by family.
link := {name: {family: found[name][0] | some family, found in links} | some name, _ in nodes.ports}

_links(name, family) := next_hops if {
	mode[family] == "routed"
	next_hops := sort({route.address |
		some route in _pod_routes_by_node[name]
		route.address.family == family
		route.router_id in routers.value
	})
	next_hops != []
} else := [address] if {
	mode[family] == "routed"
	address := [entry | some entry in _addresses_in(name, family); routers_on(entry.subnet_id) != set()][0]
} else := [underlay[family][name]]

# A node that is next to no router with pod routes needs the gateway of its first subnet that has one.
_gateways := {_first_gateway(subnet_ids) |
	some subnet_ids in _distinct_subnet_lists
	{id | some subnet_id in subnet_ids; some id in _subnet_routers[subnet_id]} & _routers_with_routes == set()
}

_distinct_subnet_lists := {[address.subnet_id | some address in _addresses_in(name, family)] |
	some family in families
	some name, _ in nodes.ports
}

_first_gateway(subnet_ids) := [_gateway(subnet_id) | some subnet_id in subnet_ids][0]

_gateway(subnet_id) := min(ids) if {
	ids := {interface.router_id |
		some interface in router_ports.interfaces
		interface.subnet_id == subnet_id
		interface.address == cloud.subnets[subnet_id].gateway_ip
	}
	ids != set()
} else := min(_subnet_routers[subnet_id]) if count(_subnet_routers[subnet_id]) == 1

_routers_named(given) := {given} if {
	cloud.routers[given]
} else := {id | some id, router in cloud.routers; router.name == given}
