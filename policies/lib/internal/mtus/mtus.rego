# The settings with which the CNI sends packets that do not fit the nodes' network.
package lib.internal.mtus

import data.lib.cloud
import data.lib.cni
import data.lib.pods

# An array of {network_id, setting, message, fix, evidence}.
excesses := [excess |
	not cni.problem
	some setting in cni.installed.mtus
	some id in networks
	mtu := of_network(id)
	overhead := object.get(setting, "overhead", 0)
	setting.value + overhead > mtu
	excess := {
		"network_id": id,
		"setting": setting.setting,
		"message": $"{cni.name} sends packets of up to {setting.value + overhead} bytes, but the network's MTU is {mtu}, so big packets are lost",
		"fix": $"Lower {setting.setting} from {setting.value} to {mtu - overhead}, then restart the CNI and the pods.",
		"evidence": {"network_mtu": mtu, "cni_mtu": setting.value, "overhead": overhead},
	}
]

# The IDs of the networks that carry the pods' traffic.
networks := {cloud.ports[address.port_id].network_id | some address in pods.underlay[pods.node_family]}

of_network(id) := cloud.networks[id].mtu if is_number(cloud.networks[id].mtu)
