# The other side of a flow. A peer is {name, ranges, own, sources, optional note}:
#
#   ranges   the exact ranges that must pass
#   own      by port ID, those of the ranges that are the port's own node, and so never cross the port
#   sources  the few ranges that new rules should name, each {range, optional disruptive, optional of_nodes}
package lib.flows

import data.lib.cloud
import data.lib.internal.sharing
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.pods

# More new rules than this would use up too much of the project's usual quota of 100.
_most_rules := 16

# `addresses` has the array of each Node's addresses, by its name.
_pod_peer(addresses, family) := object.union(_pod_sources(family), {"name": "other nodes' pods", "ranges": pools, "own": {}}) if {
	pools := sort([pool | some pool in pods.pools; ip.family(pool) == family])
	pools != []
	count(addresses) > 1
} else := object.union(_pod_sources(family), {
	"name": "other nodes' pods",
	"ranges": [range | some name, _ in addresses; _settled(name); some range in pods.ranges[name]; ip.family(range) == family],
	"own": _own_ranges(addresses, pods.ranges),
})

_pod_sources(family) := {"sources": [{"range": range, "disruptive": pods.overreaches(range)} | some range in ranges]} if {
	whole := pods.cidrs[family].value
	ranges := ip.merge(array.concat(whole, ip.outside(pods.family_ranges[family], whole, _most_rules)))
} else := {"sources": [{"range": range} | some range in merged], "note": _range_note} if {
	merged := ip.merge(pods.family_ranges[family])
	count(merged) <= _most_rules
} else := {"sources": [{"range": range, "disruptive": true} | some range in pods.guessed_cidrs[family]], "note": _range_note}

_range_note := "Pass --cluster-cidr to admit the ranges of future nodes too."

_node_peer(label, addresses, roles) := {
	"name": label,
	"ranges": [range | some name, own in ranges; _settled(name); some range in own],
	"own": _own_ranges(addresses, ranges),
	"sources": [object.union(source, {"of_nodes": true}) | some source in _node_sources(addresses, roles)],
} if {
	ranges := {name: [_as_range(address) | some address in listed] | some name, listed in addresses}
}

# A subnet stands for its nodes only while no other server is on it.
_node_sources(addresses, roles) := [{"range": cloud.subnets[id].cidr} | some id in _subnet_ids(addresses)] if {
	roles == _all_roles
	_subnet_ids(addresses) - subnets_of_nodes_alone == set()
} else := [{"range": range} | some range in merged] if {
	merged := ip.merge([_as_range(address) | some listed in addresses; some address in listed])
	count(merged) <= _most_rules
} else := [{"range": cloud.subnets[id].cidr, "disruptive": true} | some id in _subnet_ids(addresses)]

# METADATA
# description: The IDs of the subnets that have no server but the cluster's nodes.
subnets_of_nodes_alone := private - used_by_others if {
	private := {id | some id, subnet in cloud.subnets; sharing.private(subnet.network_id)}
	used_by_others := {fixed.subnet_id |
		some id, _ in cloud.servers
		not nodes.of_server[id]
		some port in cloud.device_ports[id]
		some fixed in port.fixed_ips
	}
}

_subnet_ids(addresses) := {address.subnet_id | some listed in addresses; some address in listed}

_as_range(address) := $"{address.address}/{ip.address_length[address.family]}"

_own_ranges(addresses, ranges_by_name) := {port_id: ranges_by_name[name] | some port_id, name in _node_names_by_port(addresses)}

_settled(name) if not lifecycle.node_transition[name]
