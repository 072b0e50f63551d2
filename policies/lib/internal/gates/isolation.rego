# A node can also be isolated on the other nodes' ports, which then look broken. Their repair must not let it back in.
package lib.internal.gates

import data.lib.cloud
import data.lib.flows
import data.lib.internal.restrictions
import data.lib.ip
import data.lib.pods
import data.lib.reach

# Why a port with these groups must not gain an opening that has a restricted node among its peers.
_reconnection(group_ids, opening) := $"it would admit {_words(gap)}, and {_restricted(_restricted_at[gap.peers[0]])}" if {
	count(_restricted_at) > 0
	suspects := [range |
		some range in _restricted_ranges(opening.direction, group_ids)
		some peer in opening.peers
		ip.overlaps(peer, range)
	]
	gap := reach.beyond(object.union(opening, {"peers": suspects}), group_ids, [])[0]
}

# A cordon alone does not make a fault of the whole cluster deliberate. The groups must also treat the node worse than others.
_restricted_ranges(direction, group_ids) := sort(_isolated_ranges[direction] | _singled_out(group_ids))

_isolated_ranges := {
	"egress": {range | some range, id in _restricted_at; id in restrictions.isolated},
	"ingress": {range | some range, id in _restricted_at; id in restrictions.isolated; _can_send(cloud.ports[id])},
}

_singled_out(group_ids) := {range |
	some id in group_ids
	some rule in cloud.groups[id].security_group_rules
	opening := reach.opening(rule, [])
	some pair in _comparisons
	_touches_any(opening.peers, pair.others)
	reach.beyond(object.union(opening, {"peers": pair.restricted}), group_ids, []) != []
	some range in pair.restricted
}

_touches_any(ranges, others) if {
	some range in ranges
	some other in others
	ip.overlaps(range, other)
}

# The restricted nodes' addresses beside those of two ordinary nodes, and likewise their pod ranges.
_comparisons := [pair |
	some family in [4, 6]
	some kind in ["addresses", "pods"]
	pair := {
		"restricted": [range | some port in _restricted_ports; _is_main(port); some range in _ranges(port)[kind]; ip.family(range) == family],
		"others": [range | some port in _ordinary_ports; some range in _ranges(port)[kind]; ip.family(range) == family],
	}
	pair.restricted != []
]

_restricted_ports := [port | some port in _node_ports; restrictions.of_port[port.id]]

# Workers come first, since others admit more from the control plane.
_ordinary_ports := array.slice(array.concat(workers, ordinary), 0, 2) if {
	ordinary := [port | some port in _node_ports; not restrictions.of_port[port.id]; _is_main(port)]
	workers := [port | some port in ordinary; not restrictions.node_of[port.id] in flows.control_plane]
}

_is_main(port) if restrictions.main_port(port).id == port.id

_ranges(port) := {
	"addresses": [ip.cidr(fixed.ip_address) | some fixed in port.fixed_ips],
	"pods": [range | _is_main(port); some range in pods.ranges[restrictions.node_of[port.id]]],
}

# The ID of the restricted port behind each address and pod range.
_restricted_at := object.union_n([{range: port.id} | some port in _restricted_ports; some ranges in _ranges(port); some range in ranges])

_can_send(port) if {
	port.admin_state_up != false
	_has_way_out(port)
}

_has_way_out(port) if not reach.filtered(port)

_has_way_out(port) if {
	some id in port.security_groups
	not cloud.groups[id]
}

_has_way_out(port) if {
	some id in port.security_groups
	some rule in cloud.groups[id].security_group_rules
	rule.direction == "egress"
	_touches_any(reach.opening(rule, []).peers, [cloud.subnets[subnet_id].cidr | some subnet_id in _node_subnets])
}
