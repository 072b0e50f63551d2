# METADATA
# title: The traffic that a cluster needs
# description: |
#   A flow is one `reach` need on many ports: {name, ports, need, admit, severity}. `ports` maps a port's ID to its
#   Node's name, and `admit` holds what `admit.fix` should add where the flow is blocked.
#   A node in transition is judged, but is nobody's peer.
# custom:
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
package lib.flows

import data.lib.cloud
import data.lib.cni
import data.lib.internal.sharing
import data.lib.ip
import data.lib.lifecycle
import data.lib.machines
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.settings

# The flows between pods and nodes, where pod addresses cross the ports.
pod := [_flow(peer.name, ends, {"direction": direction, "traffic": kind.traffic}, peer, kind.fix) |
	some family in pods.native
	some names in _domains(family)
	ends := {name: pods.links[family][name] | some name in names}
	some peer in [_pod_peers(ends, family), _node_peers("other nodes", ends, _all_roles)]
	some direction in ["ingress", "egress"]
	some kind in _pod_kinds
]

# The flows of the API server, the kubelets and etcd.
node := array.flatten([
	_between("API server", _everyone, control_plane, pods.primary[pods.node_family], _tcp(_api_server_port)),
	_between("kubelet", control_plane, _everyone, pods.primary[pods.node_family], _tcp(10250)),
	_between("etcd client", control_plane | etcd, _etcd_members, pods.primary[pods.node_family], _tcp(2379)),
	_between("etcd peer", etcd, _etcd_members, pods.primary[pods.node_family], _tcp(2380)),
])

# The flows of the installed CNI.
cni_own := array.flatten(array.concat(
	[_tunnel_flows(entry) | not cni.problem; some entry in cni.installed.tunnels],
	[_cni_flows(entry, _everyone, _everyone) | not cni.problem; some entry in cni.installed.traffic],
))

# Reasons why the CNI may need more than `cni_own`.
cni_doubts contains cni.problem

cni_doubts contains $"the CNI cannot be detected: {reason}" if {
	reason := cni.hidden
	not _recognised
}

cni_doubts contains "no CNI is recognised; describe it under cni.NAME in a data file, or pass --pod-network routed or direct" if {
	not cni.name
	not cni.problem
	not cni.hidden
	some family in pods.families
	not _needs_no_tunnel(family)
}

# The names of the control plane's Nodes.
control_plane := machines.control_plane_nodes | {name |
	some role in ["control-plane", "controlplane", "master"]
	some name in _with_role(role)
}

# The names of the Nodes that run etcd.
etcd := _with_role("etcd") if {
	_with_role("etcd") != set()
} else := control_plane

# Every flow is known, and surely passes on the port without the group, and on the ports whose rules name the group.
# It says nothing of traffic from outside the cluster.
survives_without(port_id, group_id) if {
	count(pods.doubts | cni_doubts) == 0
	not _fails_without(group_id, port_id)
	not _relied_on(group_id)
}

_relied_on(group_id) if {
	some namer in _namers[group_id]
	some port in reach.members[namer]
	_fails_without(group_id, port.id)
} else := false

_fails_without(group_id, port_id) if {
	some flow in _all
	flow.ports[port_id]
	reach.admits_without(group_id, port_id, flow.need).reason
	not _minor_and_failing(flow.severity, reach.admits(port_id, flow.need))
}

_minor_and_failing("info", verdict) if verdict.reason

_all := array.flatten([pod, node, cni_own])

_mentions := [{"named": rule.remote_group_id, "by": group.id} |
	some group in cloud.groups
	some rule in group.security_group_rules
	is_string(rule.remote_group_id)
]

_namers := {named: ids |
	some {"named": named, "by": _} in _mentions
	ids := {mention.by | some mention in _mentions; mention.named == named}
}

_recognised if cni.name != "kubenet"

_recognised if cni.problem

_needs_no_tunnel(family) if {
	family in pods.native
	not _crosses_subnets(family)
}

_crosses_subnets(family) if {
	pods.mode[family] == "hybrid"
	count(pods.subnet_nodes[family]) > 1
}

_everyone := object.keys(nodes.by_name)

_all_roles := ["controlplane", "worker"]

_with_role(role) := {name | some name, node in nodes.by_name; node.metadata.labels[label]} if {
	label := $"node-role.kubernetes.io/{role}"
}

# Nothing on a Node shows that its API server uses an etcd or a database elsewhere, so the user says it.
_etcd_members := _with_role("etcd") if {
	data.user.params.connectivity.node_traffic.external_etcd == true
} else := etcd

# The parameter of connectivity/node-traffic.
default _api_server_port := 6443

_api_server_port := data.user.params.connectivity.node_traffic.api_server_port

_tcp(port) := {"traffic": reach.traffic("tcp", port, port)}

# Both directions are asked for, which covers the replies of a stateless group.
_both_ways(protocol) := object.union(reach.all_ports(protocol), {"one_way": true})

_pod_kinds := [
	{"traffic": [_both_ways("tcp"), _both_ways("udp")], "fix": {"traffic": _both_ways("any")}},
	{"traffic": [_both_ways("any")], "fix": {"traffic": _both_ways("any"), "severity": "info", "rest": true}},
]

# The sets of nodes whose pods exchange plain packets.
_domains(family) := [names | some names in pods.subnet_nodes[family]] if {
	pods.mode[family] == "hybrid"
} else := [object.keys(pods.links[family])]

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

_cni_flows(entry, senders, receivers) := _between(title, senders, receivers, _addresses_for(entry)[family], fix) if {
	title := $"{cni.name} {entry.name}"
	family := pods.outer_family(entry)
	fix := {
		"traffic": cni_traffic(entry),
		"severity": object.get(entry, "severity", "error"),
	}
}

_addresses_for(entry) := pods.primary if {
	entry.on_primary
} else := pods.underlay

# The `reach.traffic` value of an entry of the CNI's table, such as `pods.tunnel[family]`.
cni_traffic(entry) := object.union(_cni_ports(entry), {"one_way": _one_way(entry)})

_cni_ports(entry) := reach.traffic(entry.protocol, entry.port, object.get(entry, "last_port", entry.port)) if {
	entry.port
} else := reach.all_ports(entry.protocol)

# Every node sends to the same UDP port of every other, so nothing answers to an ephemeral one.
_one_way(entry) := lower($"{entry.protocol}") in {"udp", "17"}

_between(title, senders, receivers, addresses, fix) := [flow |
	some [direction, here, there] in [["ingress", receivers, senders], ["egress", senders, receivers]]
	ends := {name: [addresses[name]] | some name in here}
	others := {name: [addresses[name]] | some name in there}
	peer := _node_peers(_who(there), others, _roles(there))
	flow := _flow(title, ends, {"direction": direction, "traffic": [fix.traffic]}, peer, fix)
]

_who(names) := "the control plane" if {
	names - (control_plane | etcd) == set()
} else := "other nodes"

_roles(names) := ["controlplane"] if {
	names - control_plane == set()
} else := _all_roles

_flow(title, ends, question, peer, fix) := {
	"name": title,
	"peer": peer.name,
	"ports": ports,
	"port_ids": sort(object.keys(ports)),
	"need": object.union(question, {"peers": peer.ranges, "own": peer.own}),
	"admit": [object.union(source, {"direction": question.direction, "traffic": fix.traffic}) | some source in peer.admit],
	"note": object.get(peer, "note", ""),
	"severity": object.get(fix, "severity", "error"),
	"rest": object.get(fix, "rest", false),
} if {
	peer.ranges != []
	ports := _ports(ends)
}

# Two Nodes can name one server, so a port goes to the first.
_ports(ends) := {address.port_id: name |
	some name, addresses in ends
	nodes.of_server[nodes.server_id[name]][0] == name
	some address in addresses
}

_settled(name) if not lifecycle.node_transition[name]

_own(ends, by_name) := {port_id: by_name[name] | some port_id, name in _ports(ends)}

# More new rules than this would eat the project's quota of 100.
_most_rules := 16

_pod_peers(ends, family) := object.union(_pod_sources(family), {
	"name": "other nodes' pods",
	"ranges": pooled,
	"own": {},
}) if {
	pooled := sort([pool | some pool in pods.pools; ip.family(pool) == family])
	pooled != []
	count(ends) > 1
} else := object.union(_pod_sources(family), {
	"name": "other nodes' pods",
	"ranges": [range | some name, _ in ends; _settled(name); some range in pods.ranges[name]; ip.family(range) == family],
	"own": _own(ends, pods.ranges),
})

_pod_sources(family) := {"admit": [{"range": range, "disruptive": pods.overreaches(range)} | some range in ranges]} if {
	whole := pods.cidrs[family].value
	ranges := ip.merge(array.concat(whole, ip.outside(pods.family_ranges[family], whole, _most_rules)))
} else := {"admit": [{"range": range} | some range in merged], "note": _note} if {
	merged := ip.merge(pods.family_ranges[family])
	count(merged) <= _most_rules
} else := {"admit": [{"range": range, "disruptive": true} | some range in pods.guessed_cidrs[family]], "note": _note}

_note := "Pass --cluster-cidr to admit the ranges of future nodes too."

_node_peers(who, ends, roles) := {
	"name": who,
	"ranges": [range | some name, own in addresses; _settled(name); some range in own],
	"own": _own(ends, addresses),
	"admit": [object.union(source, {"roles": roles}) | some source in _node_sources(ends, roles)],
} if {
	addresses := {name: [_single(entry) | some entry in entries] | some name, entries in ends}
}

_single(entry) := $"{entry.address}/{ip.address_length[entry.family]}"

# A subnet stands for its nodes only while no other server lives there.
_node_sources(ends, roles) := [{"range": cloud.subnets[id].cidr} | some id in _subnets(ends)] if {
	roles == _all_roles
	_subnets(ends) - _private_subnets == set()
} else := [{"range": range} | some range in merged] if {
	merged := ip.merge([_single(entry) | some entries in ends; some entry in entries])
	count(merged) <= _most_rules
} else := [{"range": cloud.subnets[id].cidr, "disruptive": true} | some id in _subnets(ends)]

_subnets(ends) := {entry.subnet_id | some entries in ends; some entry in entries}

_private_subnets := {id |
	some id, subnet in cloud.subnets
	sharing.private(subnet.network_id)
} - {fixed.subnet_id |
	some id, _ in cloud.servers
	not nodes.of_server[id]
	some port in cloud.device_ports[id]
	some fixed in port.fixed_ips
}
