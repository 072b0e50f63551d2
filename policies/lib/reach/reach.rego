# METADATA
# title: What Neutron lets through
# description: |
#   The one model of security groups, address pairs and routes. A new connection must pass the sender's
#   port security and egress rules, a route, and the receiver's ingress rules and port security.
#
#   A *need* is what one port must let through, in one family: {"direction": "ingress" or "egress",
#   "peers": an array of ranges as `ip.cidr` spells them, "traffic": an array of `traffic` values}.
#   Its optional "own" maps a port's ID to the array of peers that are that port's own node and do not count.
#
#   A *verdict* has "verdict": "allowed", "blocked" or "unknown". Unless allowed, it has a "reason" ("rules",
#   "no-groups" or "port-down"; for unknown "firewall", "address-group" or "unreadable-group"), a phrase
#   in "detail", and "gaps": a sample of what does not pass, each {direction, protocol, min, max, peers}.
# custom:
#   optional: [openstack.address_groups]
package lib.reach

import data.lib.cloud
import data.lib.ip

# METADATA
# description: |
#   Traffic of a protocol (a name, a number, or "any") on a range of ports; for ICMP, of types.
#   Add "one_way": true where nothing answers on the same connection, as in a tunnel.
traffic(protocol, low, high) := {"protocol": _protocol_number(protocol), "min": low, "max": high}

# METADATA
# description: Traffic of a protocol on every port.
all_ports(protocol) := traffic(protocol, 1, 65535) if {
	_protocol_number(protocol) in _port_protocols
} else := traffic(protocol, 0, 65535)

# METADATA
# description: Traffic or a gap as people write it, such as "TCP 2379-2380".
describe(flow) := _protocol_label(flow.protocol) if {
	not flow.protocol in _port_protocols
} else := $"{_protocol_label(flow.protocol)} {flow.min}" if {
	flow.min == flow.max
} else := _protocol_label(flow.protocol) if {
	[flow.min, flow.max] == [1, 65535]
} else := $"{_protocol_label(flow.protocol)} {flow.min}-{flow.max}"

# METADATA
# description: The verdict of a port's security groups on a need. Ports with like groups share the work.
admits(port_id, need) := _port_verdict(_classes[port_id], port_id, need, "")

# A node's own ranges never cross its port. They matter only to the few ports whose class's verdict names them.
_port_verdict(class, port_id, need, without) := shared if {
	shared := _verdict(class, need, without)
	[peer | some peer in need.own[port_id]; peer in _named_peers(shared)] == []
} else := _verdict(class, object.union(need, {"peers": others}), without) if {
	others := [peer | some peer in need.peers; not peer in need.own[port_id]]
}

_named_peers(verdict) := {peer | some gap in verdict.gaps; some peer in gap.peers}

# METADATA
# description: The verdicts that are not "allowed", by port ID. For many ports it is much quicker than `admits`.
failures(port_ids, need) := {id: verdict |
	doubtful := {shared | some shared in _shared_classes(port_ids); _verdict(shared, need, "") != _allowed}
	doubtful != set()
	some id in port_ids
	_shared_part(_classes[id]) in doubtful
	verdict := admits(id, need)
	verdict != _allowed
}

# The verdict of `admits` as if a group were on no port, so that rules that name it match nothing.
admits_without(group_id, port_id, need) := _port_verdict(class, port_id, need, group_id) if {
	port := cloud.ports[port_id]
	class := _class(_state(port), [id | some id in port.security_groups; id != group_id])
}

# The rules of a port, as Neutron gives them, that surely admit some of the traffic for some of a range.
# For one address and one port, they are the rules that decide.
matching_rules(port_id, direction, range, flow) := [rule |
	some id in cloud.ports[port_id].security_groups
	some rule in _matching_in(id, direction, range, flow)
]

_matching_in(group_id, direction, range, flow) := [rule |
	some rule in cloud.groups[group_id].security_group_rules
	normal := _normal(rule)
	normal.direction == direction
	normal.family == ip.family(range)
	_carries(normal, flow.protocol)
	normal.min <= flow.max
	normal.max >= flow.min
	_touches(_remote(normal.remote, normal.family, "surely"), [ip.cidr(range)])
]

# The IDs of the groups on any port that may admit some of the traffic for some of a range.
groups_admitting(direction, range, flow) := {id |
	question := object.union(flow, {"direction": direction, "bound": "possibly", "without": ""})
	gaps := [object.union(flow, {"peers": [range]})]
	keys := {key | some key, _ in _rules_by_key; _narrows([key], question, gaps)}
	keys != set()
	some id, parts in _parts
	some part in parts
	part.key in keys
}

# The port has port security, so its groups and pairs apply.
filtered(port) if object.get(port, "port_security_enabled", true) != false

# The port's groups track connections, so that replies need no rule.
stateful(port) if {id | some id in port.security_groups} & _stateless_groups == set()

_allowed := {"verdict": "allowed"}

default _firewall := "unknown"

_firewall := firewall.value

# What is not known gives two bounds: what surely passes, and what possibly does.
_verdict(class, need, without) := _allowed if {
	class.state == "unfiltered"
} else := _refusal("blocked", "port-down", "the port is administratively down", []) if {
	class.state == "down"
} else := _allowed if {
	_need_gaps(class, need, "surely", without) == []
} else := _refusal("unknown", "unreadable-group", detail, gaps) if {
	class.unreadable != []
	detail := $"security group {class.unreadable[0]} cannot be read; use credentials that can read it"
	gaps := _need_gaps(class, need, "surely", without)
} else := _refusal("blocked", class.state, _details[class.state], gaps) if {
	gaps := _need_gaps(class, need, "possibly", without)
	gaps != []
} else := _refusal("unknown", reason, detail, _need_gaps(class, need, "surely", without)) if {
	reason := _doubt(_need_gaps(class, need, "with-pairs", without))
	detail := _details[reason]
}

_doubt(gaps_with_pairs) := "firewall" if gaps_with_pairs == []

_doubt(gaps_with_pairs) := "address-group" if gaps_with_pairs != []

_details := {
	"rules": "no rule admits it",
	"no-groups": "the port has no security group",
	"firewall": "only a remote-group rule admits it, which covers address pairs on OVS and not on OVN; pass --firewall",
	"address-group": "it depends on an address group, which old OVN clouds ignore; use a rule with a range",
}

_refusal(verdict, reason, detail, gaps) := {"verdict": verdict, "reason": reason, "detail": detail, "gaps": gaps}

_need_gaps(class, need, bound, without) := [gap |
	some question in _questions(need.direction, need.traffic, class.stateless)
	some gap in _gaps(class, object.union(question, {"bound": bound, "without": without}), need.peers)
]

_questions(direction, flows, stateless) := array.concat(
	[object.union(flow, {"direction": direction}) | some flow in flows],
	[object.union(reply(flow), {"direction": _opposite[direction]}) | stateless; some flow in flows; not flow.one_way],
)

_opposite := {"ingress": "egress", "egress": "ingress"}

# The traffic of the replies to some traffic. They go to one of Linux's ephemeral ports.
reply(flow) := traffic(flow.protocol, 32768, 60999) if {
	flow.protocol in _port_protocols
} else := flow
