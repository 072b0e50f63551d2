# METADATA
# title: Each Node uses an address that the other Nodes can reach
# description: >-
#   Finds a Node with several ports whose first InternalIP, or whose address in the CNI, is on a subnet that has no router and
#   that other Nodes lack, such as a storage network.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports, openstack.routers]
#   why: The control plane, the pod network and load balancers all send to that address, and nothing arrives.
#   fix: Have the cloud controller, the kubelet or the CNI choose the other address. The second network needs no router.
package rules.addresses.wrong_network

import data.lib.cloud
import data.lib.events
import data.lib.internal.ends
import data.lib.lifecycle
import data.lib.nodes

findings contains lifecycle.for_node(stray.node, finding) if {
	some stray in ends.strays
	subnet := cloud.label(cloud.subnets[stray.used.subnet_id])
	finding := {
		"subject": nodes.ref(stray.node),
		"key": stray.used.address,
		"cause": "The Node uses an address that the other Nodes cannot reach",
		"message": $"{_role(stray)} is {stray.used.address}, on subnet {subnet}, but other Nodes reach only {stray.better.address}",
		"evidence": {"address": stray.used.address, "subnet_id": stray.used.subnet_id, "reachable": stray.better.address},
		"advice": _advice(stray),
		"explains": [{"rule": rule, "subject": nodes.ref(stray.node)} | some rule in _effects(stray)],
	}
}

_effects(stray) := array.concat(["connectivity/node-traffic", "connectivity/cni-traffic", "connectivity/pod-traffic"], [rule |
	_is_refused_next_hop(stray)
	some rule in ["routes/missing-route", "routes/missing-address-pair", "nodes/not-ready"]
])

# The cloud controller routes a Node's pods through its first InternalIP, and Neutron refuses a next hop that the router cannot reach.
_is_refused_next_hop(stray) if {
	some event in events.of("Node", nodes.by_name[stray.node])
	event.reason == "FailedToCreateRoute"
	contains(event.message, $"'{stray.used.address}'")
}

_role(stray) := "its first InternalIP" if {
	stray.chosen_by == "InternalIP"
} else := $"its address in {stray.chosen_by}"

_advice(stray) := [sentence, "A load balancer that was built on the wrong subnet stays there, so create its Service again."] if {
	stray.chosen_by == "InternalIP"
	network := cloud.label(cloud.networks[cloud.ports[stray.better.port_id].network_id])
	sentence := $"Set internal-network-name={network} or address-sort-order under [Networking] in cloud.conf{_or_node_ip(stray)}."
} else := "Set Calico's IP autodetection method to kubernetes-internal-ip, and restart calico-node." if {
	stray.chosen_by == "calico"
} else := "Tell the CNI which interface to use, as with Flannel's --iface, and restart its pod on that Node."

_or_node_ip(stray) := "" if {
	contains(nodes.by_name[stray.node].metadata.annotations["alpha.kubernetes.io/provided-node-ip"], stray.better.address)
} else := ", or the kubelet's --node-ip"
