# METADATA
# title: No port holds another node's pod range
# description: |
#   Finds a node's port with an allowed address pair that is exactly another node's pod range.
#   Wider pairs and VIPs are left alone.
# custom:
#   severity: warning
#   requires: [kubernetes.nodes, openstack.ports]
#   why: The node can send packets as the other node's pods, and a port may have only ten pairs.
#   fix: The pair is removed (disruptive).
package rules.routes.stale_address_pair

import data.lib.cloud
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.pods
import data.lib.routing

not_applicable if pods.tunnelled

skipped contains reason if some reason in pods.doubts

findings contains lifecycle.for_node(name, lifecycle.for_node(owner, finding)) if {
	some name, ports in nodes.ports
	some port in ports
	some pair in port.allowed_address_pairs
	not pair.ip_address in pods.ranges[name]
	range := ip.cidr(pair.ip_address)
	owner := pods.owners[range][0]
	not name in pods.owners[range]
	ip.family(range) in pods.native
	ip.address(pair.ip_address) == ip.address(range)

	finding := {
		"subject": nodes.ref(name),
		"key": $"{port.id} {pair.ip_address} {pair.mac_address}",
		"cause": "The node's port holds another node's pod range",
		"message": $"port {cloud.label(port)} has an address pair for {pair.ip_address}, the pod range of node {owner}",
		"evidence": {"port": port.id, "pair": pair, "owner": owner},
		"advice": "Remove the address pair, unless this node forwards traffic for the other node's pods.",
		"actions": [{"verb": "port.remove-address-pair", "target": cloud.ref("Port", port), "params": pair} |
			pods.ranges_proven
			routing.pairs_settable(port.id)
		],
	}
}
