package lib.reach

# A node's own ranges never cross its port. They matter only to the few ports whose class's verdict names them.
_port_verdict(class, port_id, need, removed_group) := shared if {
	shared := _verdict(class, need, removed_group)
	[peer | some peer in need.own[port_id]; peer in _named_peers(shared)] == []
} else := _verdict(class, object.union(need, {"peers": others}), removed_group) if {
	others := [peer | some peer in need.peers; not peer in need.own[port_id]]
}

_named_peers(verdict) := {peer | some gap in verdict.gaps; some peer in gap.peers}

# A need is allowed if it passes on the strictest firewall that the cloud may have, and blocked if it fails on
# the most lenient one. Between the two it is unknown. Rules that name `removed_group` match nothing.
_verdict(class, need, removed_group) := _allowed if {
	class.state == "unfiltered"
} else := _refusal("blocked", "port-down", _details["port-down"], []) if {
	class.state == "down"
} else := _allowed if {
	_need_gaps(class, need, _sure_traits, removed_group) == []
} else := _refusal("unknown", "vnic-type", _details["vnic-type"], _need_gaps(class, need, _sure_traits, removed_group)) if {
	class.state == "may-bypass"
} else := _refusal("unknown", "unreadable-group", detail, _need_gaps(class, need, _sure_traits, removed_group)) if {
	class.unreadable != []
	detail := $"security group {class.unreadable[0]} cannot be read; use credentials that can read it"
} else := _refusal("blocked", class.state, _details[class.state], gaps) if {
	gaps := _need_gaps(class, need, _possible_traits, removed_group)
	gaps != []
} else := _refusal("unknown", doubt.reason, doubt.detail, _need_gaps(class, need, _sure_traits, removed_group)) if {
	doubt := _deciding_doubt(class, need, removed_group)
}

_allowed := {"verdict": "allowed"}

_refusal(verdict, reason, detail, gaps) := {"verdict": verdict, "reason": reason, "detail": detail, "gaps": gaps}

_details := {
	"rules": "no rule admits it",
	"no-groups": "the port has no security group",
	"port-down": "the port is administratively down",
	"vnic-type": "no rule admits it, but security groups may not apply to an SR-IOV or bare-metal port; test with a real connection",
}

# Grants the doubtful traits one after another, and names the one with which the need passes.
_deciding_doubt(class, need, removed_group) := [doubt |
	some i, doubt in _doubts
	granted := {earlier.trait | some earlier in array.slice(_doubts, 0, i + 1)} | {"masks-pairs"}
	_need_gaps(class, need, _sure_traits | (granted & _possible_traits), removed_group) == []
][0]

_doubts := [
	{
		"trait": "pairs-in-remote-groups", "reason": "firewall",
		"detail": "only a remote-group rule admits it, which covers address pairs on OVS and not on OVN; pass --firewall",
	},
	{
		"trait": "unread-address-groups-hold-all", "reason": "address-group",
		"detail": "it depends on an address group that cannot be read; use credentials that can read it",
	},
	{
		"trait": "ignores-address-groups", "reason": "address-group",
		"detail": "it depends on an address group, which OVN clouds before 2025.1 may ignore; use a rule with a range",
	},
	{
		"trait": "protocol-0-is-any", "reason": "firewall-driver",
		"detail": $"only a rule for protocol 0 admits it, which means every protocol only with iptables; {_name_the_driver}",
	},
	{
		"trait": "tracks-stateless-groups", "reason": "firewall-driver",
		"detail": $"no rule of the stateless group admits the replies, which iptables then drops; {_name_the_driver}",
	},
]

_name_the_driver := "pass --firewall openvswitch or --firewall iptables_hybrid"

# A *question* is one traffic value with its "direction", the firewall's "traits" and the "removed_group".
_need_gaps(class, need, traits, removed_group) := [gap |
	some question in _questions(need.direction, need.traffic, _needs_reply_rules(class, traits))
	some gap in _gaps(class, object.union(question, {"traits": traits, "removed_group": removed_group}), need.peers)
]

_needs_reply_rules(class, traits) if {
	class.stateless
	not "tracks-stateless-groups" in traits
} else := false

_questions(direction, flows, with_replies) := array.concat(
	[object.union(flow, {"direction": direction}) | some flow in flows],
	[object.union(reply(flow), {"direction": _opposite[direction]}) | with_replies; some flow in flows; not flow.one_way],
)

_opposite := {"ingress": "egress", "egress": "ingress"}
