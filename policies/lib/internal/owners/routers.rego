package lib.internal.owners

import data.lib.cloud
import data.lib.internal.occupants
import data.lib.internal.teardown
import data.lib.loadbalancers
import data.lib.reach

# Whose a router is. It follows what is on its networks.

router(id) := _judge(id, array.flatten([
	[_marks_on("Router", cloud.routers[id]), _other_project(cloud.routers[id]), {"doubts": _routes_of_absent_nodes(id)}],
	[object.remove(_on_network(network, "it serves"), {"shared"}) | some network in _networks_of_router(id)],
]))

_networks_of_router(id) := {port.network_id | some port in cloud.device_ports[id]; cloud.is_router_interface(port)}

# What is on a network. A cluster without servers shows only by its load balancers, or by the network's own mark.
_on_network(network, phrase) := object.union(seen, {
	"for": (seen.for | {$"{phrase} the deleted cluster's network" | network == teardown.network}),
	"doubts": (seen.doubts | {$"{phrase} load balancer {cloud.label(loadbalancers.by_id[id])}, which may be another cluster's" |
		some id in _others_load_balancers[network]
	}),
	"marks": {text | some text in _marks_on("Network", cloud.networks[network]).marks},
}) if {
	seen := _shared_by(object.get(occupants.servers_on, network, set()), phrase)
}

_others_load_balancers_entries contains [lb.vip_network_id, id] if {
	some id, lb in loadbalancers.by_id
	made_by_controller(id)
	count(grounds(id, "for")) == 0
}

_others_load_balancers := {key: values |
	some key in {entry[0] | some entry in _others_load_balancers_entries}
	values := {entry[1] | some entry in _others_load_balancers_entries; entry[0] == key}
}

_routes_of_absent_nodes(id) := {"it has routes to addresses that no port has, as the router of a hibernated cluster would" |
	count(_networks_of_router(id) & networks) == 0
	some route in cloud.routers[id].routes
	every network in _networks_of_router(id) {
		reach.holders(network, route.nexthop) == []
	}
}
