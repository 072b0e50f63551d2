# METADATA
# title: The CNI's packets fit the network
# description: |
#   Finds an MTU set in the CNI that, with the tunnel's overhead, exceeds that of the nodes' network.
#   An automatic MTU passes.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports, openstack.networks]
#   why: Small packets pass and large ones vanish, so connections open and then hang, often in the TLS handshake.
#   fix: Set the MTU that the finding prints, or let the CNI choose, and restart the CNI and the pods.
package rules.connectivity.mtu

import data.lib.cloud
import data.lib.cni
import data.lib.installers
import data.lib.internal.mtus
import data.lib.pods

not_applicable if {
	not cni.problem
	not cni.hidden
	not cni.installed.mtus[0]
}

skipped contains $"the CNI's MTU is not known: {_doubt}" if _doubt

skipped contains reason if some reason in pods.unmatched

skipped contains $"network {id} does not show its MTU" if {
	cni.installed.mtus[0]
	some id in mtus.networks
	not mtus.of_network(id)
}

findings contains finding if {
	some excess in mtus.excesses
	finding := {
		"subject": cloud.ref("Network", cloud.networks[excess.network_id]),
		"key": excess.setting,
		"cause": "The CNI's packets do not fit the network",
		"message": excess.message,
		"evidence": excess.evidence,
		"advice": concat(" ", [excess.fix, installers.lasting_fix("mtu")]),
	}
}

_doubt := problem if {
	problem := cni.problem
} else := cni.hidden
