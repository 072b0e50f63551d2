# The flows of the installed CNI: its tunnels and its control traffic.
package lib.flows

import data.lib.cni
import data.lib.pods
import data.lib.reach
import data.lib.settings

# METADATA
# description: The array of flows of the installed CNI.
cni_own := array.flatten(array.concat(
	[_tunnel_flows(entry) | not cni.problem; some entry in cni.installed.tunnels],
	[_cni_flows(entry, _everyone, _everyone) | not cni.problem; some entry in cni.installed.traffic],
))

# METADATA
# scope: document
# description: Reasons why the CNI may need more than `cni_own`.
cni_doubts contains cni.problem

cni_doubts contains $"the CNI cannot be detected: {reason}" if {
	reason := cni.hidden
	not _cni_recognised
}

cni_doubts contains "no CNI is recognised; describe it under cni.NAME in a data file, or pass --pod-network routed or direct" if {
	not cni.name
	not cni.problem
	not cni.hidden
	some family in pods.families
	not _needs_no_tunnel(family)
}

# METADATA
# description: The `reach.traffic` value of an entry {protocol, optional port, optional last_port}, such as `pods.tunnel[family]`.
cni_traffic(entry) := object.union(_entry_ports(entry), {"one_way": _is_udp(entry)})

_entry_ports(entry) := reach.traffic(entry.protocol, entry.port, object.get(entry, "last_port", entry.port)) if {
	entry.port
} else := reach.all_ports(entry.protocol)

# Every node sends to the same UDP port of every other, so nothing answers to an ephemeral port.
_is_udp(entry) := lower($"{entry.protocol}") in {"udp", "17"}

_cni_recognised if cni.name != "kubenet"

_cni_recognised if cni.problem

_needs_no_tunnel(family) if {
	family in pods.native
	not _tunnels_across_subnets(family)
}

_tunnels_across_subnets(family) if {
	pods.mode[family] == "hybrid"
	count(pods.subnet_nodes[family]) > 1
}

# In an overlay every node needs the tunnel. In a hybrid network, only nodes on different subnets do.
_tunnel_flows(entry) := _cni_flows(entry, _everyone, _everyone) if {
	"overlay" in _modes_of(entry)
} else := [flow |
	"hybrid" in _modes_of(entry)
	some names in pods.subnet_nodes[pods.outer_family(entry)]
	inside := {name | some name in names}
	some flow in _cni_flows(entry, _everyone - inside, inside)
]

_modes_of(entry) := {entry.path} if {
	entry.path
	not settings.cluster.pod_network
} else := {mode | some family, mode in pods.mode; object.get(entry, "family", family) == family}

_cni_flows(entry, senders, receivers) := _between({
	"name": $"{cni.name} {entry.name}",
	"from": senders,
	"to": receivers,
	"addresses": _addresses_for(entry)[pods.outer_family(entry)],
	"traffic": cni_traffic(entry),
	"severity": object.get(entry, "severity", "error"),
})

_addresses_for(entry) := pods.primary if {
	entry.on_primary
} else := pods.underlay
