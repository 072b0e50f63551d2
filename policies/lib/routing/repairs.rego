# The actions that add or remove a route or an address pair.
package lib.routing

import data.lib.cloud
import data.lib.ip
import data.lib.nodes
import data.lib.pods
import data.lib.reach

# METADATA
# description: A route may be removed. Its next hop is one of our nodes or no port's address, and the Nodes' ranges are no guess.
removable(router_id, route) if {
	pods.ranges_proven
	behind(router_id, route.nexthop).kind in {"dead", "unproven", "node"}
}

# METADATA
# description: The action that removes a route. It is disruptive unless the route is shown to carry nothing that is needed.
removal(router_id, route) := {
	"verb": "router.remove-route",
	"target": cloud.ref("Router", cloud.routers[router_id]),
	"params": {"destination": route.destination, "nexthop": route.nexthop},
	"needs": _removal_gates(behind(router_id, route.nexthop).kind),
}

# METADATA
# description: |
#   The array of actions that lead a range to the named Node: the address pair if it is missing, and the route.
#   It is empty for a range whose route the cloud controller would delete.
addition(router_id, name, range) := [] if {
	ip.family(range) in pods.controller_families
	not range in {ip.cidr(text) | some text in nodes.by_name[name].spec.podCIDRs}
} else := array.concat(pairing(address.port_id, range), [action]) if {
	address := pods.links[ip.family(range)][name][0]
	action := {
		"verb": "router.add-route",
		"target": cloud.ref("Router", cloud.routers[router_id]),
		"params": {"destination": range, "nexthop": address.address},
	}
}

# METADATA
# description: The array of actions that let a port use a pod range. It is empty if the port already may, or if we may not set pairs.
pairing(port_id, range) := [action |
	not reach.may_use(port_id, range)
	pairs_settable(port_id)
	action := {
		"verb": "port.add-address-pair",
		"target": cloud.ref("Port", cloud.ports[port_id]),
		"params": {"ip_address": pair_for(range)},
	}
]

# METADATA
# description: The address pair that a pod range needs. It is the CNI's whole pool where a node may get more of the pool at any time.
pair_for(range) := min(around) if {
	around := {pool | some pool in pods.pools; ip.covers(pool, range)}
	around != set()
} else := range

# METADATA
# description: This project may set address pairs on a port, because it owns the port's network.
pairs_settable(port_id) if cloud.networks[cloud.ports[port_id].network_id].project_id == input.cloud.project_id

_removal_gates(kind) := [] if {
	kind == "dead"
} else := [] if {
	# A CNI that cannot be read may give the same range to the node that the route leads to.
	kind == "node"
	pods.cni_known
} else := ["disruptive"]
