# Where the packets between pods are lost, and what to look at there.
package rules.probes.lost_packets

import data.lib.cloud
import data.lib.internal.mtus
import data.lib.internal.probes
import data.lib.ip
import data.lib.pods
import data.lib.routing
import data.lib.suggest

_where(blame, _) := "mtu" if blame.size == "large"

_where(blame, lost) := "node" if {
	blame.size == "small"
	blame.direction in {"in", "both"}
	every family in {probe.family | some probe in lost} {
		_gateway_answers(blame.nodes[0], family, lost)
		_takes_the_same_way(family, blame.entries)
	}
} else := "cloud" if {
	blame.size == "small"
	blame.direction == "both"
	_is_allowed(blame.entries)
	every probe in lost {
		_only_its_range_is_silent(blame.nodes[0], probe)
	}
} else := "unknown" if {
	blame.size == "small"
}

# The gateway's packets take the pods' way through the cloud. A refusal is the node's own only if the pods' packets met none.
_gateway_answers(name, family, _) if ["gateway", family, name, "passed"] in probes.witnesses

_gateway_answers(name, family, lost) if {
	["gateway", family, name, "refused"] in probes.witnesses
	{probe.status | some probe in lost} == {"lost"}
}

# The gateway is tried on the kubelet's port, which a security group may admit alone. The cloud sees no port inside a tunnel.
_takes_the_same_way(family, _) if pods.mode[family] == "overlay"

_takes_the_same_way(_, entries) if _is_allowed(entries)

# The same pods reach the same port at the node's own address, so only the route and the address pair differ.
_only_its_range_is_silent(name, probe) if {
	probe.status == "lost"
	pods.mode[probe.family] == "routed"
	["gateway", probe.family, name, "lost"] in probes.witnesses
	not _answers("gateway", probe.family, name)
	_answers("node", probe.family, name)
	_answers("own gateway", probe.family, name)
}

_answers(kind, family, name) if {
	some status in ["passed", "refused"]
	[kind, family, name, status] in probes.witnesses
}

_verdicts := {
	"node": {
		"cause": "The node itself drops its pods' packets",
		"text": "The cloud delivers packets for the pod range to the node, so the node itself drops them",
	},
	"cloud": {
		"cause": "Packets that Neutron should deliver do not reach the node",
		"text": "The node answers at its own address and not in its pod range, which Neutron routes to it. That points below Neutron",
	},
	"mtu": {"cause": "Large packets are lost between pods", "text": "That is the sign of an MTU that is too high for the path"},
	"unknown": {"cause": "Packets between pods are lost for an unknown reason", "text": "The cause is unknown"},
}

_steps("node", _, _) := [concat(" ", [
	"On the node, look at the firewall's forward chain (nftables, iptables, firewalld or ufw), at the kernel's forwarding setting,",
	"and at the CNI's agent.",
])]

_steps("cloud", blame, lost) := array.flatten([
	"To be sure, see with tcpdump on the node's interface that the packets do not arrive.",
	_ticket_text(blame, lost),
	[suggest.commands("A route that OVN has lost comes back if you remove it and add it again:", commands) |
		commands := [["openstack", "router", verb, ["--route", route], "--", id] |
			some [id, route] in _routes(blame.nodes[0], lost)
			some verb in ["unset", "set"]
		]
		commands != []
	],
])

_steps("mtu", blame, lost) := [
	$"Compare the MTU of the nodes' and the pods' interfaces with the network's{_mtu_text}, less any tunnel's overhead.",
	"If they fit, the path carries less than the network declares, or a firewall drops large packets.",
	_ticket_text(blame, lost),
]

_steps("unknown", blame, lost) := [
	"Look at the nodes' firewall and routes, at the CNI's agent, and at any policy that the CNI applies to the whole cluster.",
	"If tcpdump shows packets leave one node and not arrive at the other, the fault is below Neutron.",
	_ticket_text(blame, lost),
]

_routes(name, lost) := {[id, text] |
	some probe in lost
	probe.to == name
	some id in routing.routers_of(name, probe.family)
	some route in cloud.routers[id].routes
	ip.cidr(route.destination) in pods.ranges[name]
	ip.covers(route.destination, probe.address)
	text := $"destination={route.destination},gateway={route.nexthop}"
}

_mtu_text := concat("", [$" ({mtu})" | mtu := min({mtus.of_network(id) | some id in mtus.networks})])

_ticket_text(blame, lost) := $"For a ticket to the cloud's operator: {flow} was lost just before {input.takenAt}{concat("", ends)}." if {
	probe := lost[0]
	flow := $"TCP from {probe.source} to {probe.address} port {probe.port}"
	ends := [$"; {name} has port {ticket.port} ({ticket.mac}) on server {ticket.server}" |
		some name in _few(blame, lost)
		ticket := _ticket(name)
	]
}

_ticket(name) := {
	"node": name, "port": port.id, "mac": port.mac_address, "network": port.network_id, "server": port.device_id,
	"host_id": object.get(cloud.servers, [port.device_id, "hostId"], ""),
} if {
	port := cloud.ports[pods.underlay[pods.node_family][name].port_id]
}
