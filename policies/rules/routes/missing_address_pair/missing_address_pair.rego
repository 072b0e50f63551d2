# METADATA
# title: Each node's port may use its pod range
# description: |
#   Finds a port with port security whose allowed address pairs do not cover its node's pod range.
#   A wider pair covers the range. A pair with another MAC address does not, nor on OVN one with host bits.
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
import data.lib.internal.pod_gaps
import data.lib.ip
import data.lib.lifecycle
import data.lib.lists
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.routing

not_applicable if pods.tunnelled

skipped contains reason if some reason in pods.doubts

skipped contains $"port {lists.brief(labels, 1)} has no address pair for its pods, but an SR-IOV or bare-metal port may need none" if {
	labels := {cloud.label(cloud.ports[entry.port_id]) | some entry in pod_gaps.without_pair; entry.by == "vnic-type"}
	labels != set()
}

notices contains "This cloud has no allowed address pairs. If its ports drop pod addresses, turn port security off or use an overlay." if {
	some entry in pod_gaps.without_pair
	entry.by == "no-address-pairs"
}

findings contains lifecycle.for_node(entry.name, object.union(finding, _verdict(port, entry.pair))) if {
	some entry in pod_gaps.without_pair
	entry.by == "nothing"
	port := cloud.ports[entry.port_id]
	finding := {
		"subject": nodes.ref(entry.name),
		"key": $"{port.id} {entry.pair}",
		"evidence": {"port": port.id, "range": entry.pair, "allowed_address_pairs": port.allowed_address_pairs},
		"advice": concat(" ", array.concat([_advice(port.id, entry.pair)], _look_alikes(port, entry.pair))),
		"actions": routing.pairing(port.id, entry.pair),
	}
}

_verdict(port, pair) := {
	"severity": "warning",
	"cause": "The node's port may drop its pods' traffic",
	"message": $"port {cloud.label(port)} may drop its pods' traffic: {doubt}",
} if {
	doubt := reach.use_doubt(port.id, pair)
} else := {
	"cause": "The node's port drops its pods' traffic",
	"message": $"port {cloud.label(port)} has no address pair for {pair}, so it drops its pods' traffic",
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
	not reach.use_doubt(port.id, range)
]
