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
	some id in _networks
	not _mtu(id)
}

findings contains finding if {
	not cni.problem
	some setting in cni.installed.mtus
	some id in _networks
	mtu := _mtu(id)
	overhead := object.get(setting, "overhead", 0)
	setting.value + overhead > mtu
	finding := {
		"subject": cloud.ref("Network", cloud.networks[id]),
		"key": setting.setting,
		"cause": "The CNI's packets do not fit the network",
		"message": $"{cni.name} sends packets of up to {setting.value + overhead} bytes, but the network's MTU is {mtu}, so big packets are lost",
		"evidence": {"network_mtu": mtu, "cni_mtu": setting.value, "overhead": overhead},
		"advice": concat(" ", [
			$"Lower {setting.setting} from {setting.value} to {mtu - overhead}, then restart the CNI and the pods.",
			installers.lasting_fix("mtu"),
		]),
	}
}

_doubt := problem if {
	problem := cni.problem
} else := cni.hidden

_networks := {cloud.ports[address.port_id].network_id | some address in pods.underlay[pods.node_family]}

_mtu(id) := cloud.networks[id].mtu if is_number(cloud.networks[id].mtu)
