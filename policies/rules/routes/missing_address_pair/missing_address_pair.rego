# METADATA
# title: Each node's port may use its pod range
# description: |
#   Finds a port with port security whose allowed address pairs do not cover its node's pod range.
#   A wider pair covers the range. A pair with host bits or another MAC address does not.
#   On an SR-IOV or bare-metal port the verdict is unknown. A cloud without address pairs gets a notice.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports]
#   why: |
#     Neutron drops every packet from and to the node's pods. The cloud controller adds a pair only as it
#     creates a route, and never repairs one.
#   fix: The pair is added and the others are kept (safe). Where the CNI hands out blocks of a pool, the pair is the pool.
package rules.routes.missing_address_pair

import data.lib.cloud
import data.lib.installers
import data.lib.internal.lists
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.routing

not_applicable if pods.tunnelled

skipped contains reason if some reason in pods.doubts

skipped contains $"port {labels} has no address pair for its pods, but may not need one: it is an SR-IOV or bare-metal port" if {
	found := {cloud.label(cloud.ports[entry.port_id]) | some entry in _missing; routing.may_bypass_firewall(cloud.ports[entry.port_id])}
	found != set()
	labels := lists.brief(found, 1)
}

notices contains "This cloud has no allowed address pairs. If its ports drop pod addresses, turn port security off or use an overlay." if {
	some entry in _missing
	not cloud.supports_address_pairs(cloud.ports[entry.port_id])
}

findings contains lifecycle.for_node(name, finding) if {
	some {"name": name, "port_id": port_id, "pair": pair} in _missing
	routing.pairs_apply(port_id)
	port := cloud.ports[port_id]
	finding := {
		"subject": nodes.ref(name),
		"key": $"{port_id} {pair}",
		"cause": "The node's port drops its pods' traffic",
		"message": $"port {cloud.label(port)} has no address pair for {pair}, so it drops its pods' traffic",
		"evidence": {"port": port_id, "range": pair, "allowed_address_pairs": object.get(port, "allowed_address_pairs", [])},
		"advice": concat(" ", array.concat([_advice(port_id, pair)], _look_alikes(port, pair))),
		"actions": routing.pairing(port_id, pair),
	}
}

_missing := [{"name": name, "port_id": port_id, "pair": pair} |
	some family in pods.native
	some name, addresses in pods.links[family]
	some port_id in {address.port_id | some address in addresses}
	some pair in {routing.pair_for(range) | some range in _used(name, family); not reach.may_use(port_id, range)}
	not _always_tunnelled(family, addresses[0].subnet_id)
]

# A node that has no block of a pool yet will get one with its first pod.
_used(name, family) := own if {
	own := [range | some range in pods.ranges[name]; ip.family(range) == family]
	own != []
} else := [pool | some pool in pods.pools; ip.family(pool) == family]

_always_tunnelled(family, subnet_id) if {
	pods.mode[family] == "hybrid"
	count(pods.subnet_nodes[family][subnet_id]) == 1
}

_advice(port_id, pair) := $"Ask the network's owner to add the address pair {pair}. No other project may add one." if {
	not routing.pairs_settable(port_id)
} else := $"Add the address pair {pair} to the port." if {
	# The cloud controller gives a new node its pair together with its route.
	pods.mode[ip.family(pair)] == "routed"
} else := $"Add the address pair {pair} to the port. {installers.lasting_fix("address_pair")}"

_look_alikes(port, range) := [$"The port's pair {pair.ip_address} does not count, because it has host bits or another MAC address." |
	some pair in port.allowed_address_pairs
	ip.covers(pair.ip_address, range)
]
