package lib.reach

import data.lib.ip

# How many peers, and how many ranges of ports, a verdict names at most.
_sample := 5

_any := -1

_port_protocols := {6, 17, 132}

_icmp_protocols := {1, 58}

# "ip" and 0 are IP protocol 0, not every protocol.
_protocol_numbers := {
	"any": _any, "hopopt": 0, "ip": 0, "icmp": 1, "igmp": 2, "ipip": 4, "tcp": 6, "egp": 8, "udp": 17, "dccp": 33,
	"ipv6-encap": 41, "ipv6-route": 43, "ipv6-frag": 44, "rsvp": 46, "gre": 47, "esp": 50, "ah": 51, "ipv6-icmp": 58,
	"icmpv6": 58, "ipv6-nonxt": 59, "ipv6-opts": 60, "ospf": 89, "vrrp": 112, "pgm": 113, "sctp": 132, "udplite": 136,
}

_protocol_labels := {
	-1: "other protocols", 1: "ICMP", 4: "IP-in-IP", 6: "TCP", 17: "UDP", 47: "GRE", 50: "ESP", 51: "AH",
	58: "ICMPv6", 132: "SCTP",
}

_protocol_label(number) := object.get(_protocol_labels, number, $"IP protocol {number}")

# A name that we do not know stays text, and so matches nothing that we ask for.
_protocol_number(protocol) := _any if {
	protocol == null
} else := protocol if {
	is_number(protocol)
} else := to_number(protocol) if {
	regex.match(`^(0|[1-9]\d*)$`, protocol)
} else := object.get(_protocol_numbers, lower(protocol), protocol)

# One spelling for each meaning. Leaving out the ID first lets equal rules share one call.
_normal(rule) := _spelled(object.filter(rule, {
	"direction", "ethertype", "protocol", "port_range_min", "port_range_max",
	"remote_ip_prefix", "remote_group_id", "remote_address_group_id",
}))

_spelled(rule) := {
	"direction": rule.direction,
	"family": family,
	"protocol": protocol,
	"min": ports[0],
	"max": ports[1],
	"remote": _remote_name(rule, family),
} if {
	family := {"IPv4": 4, "IPv6": 6}[object.get(rule, "ethertype", "IPv4")]
	protocol := _in_family(_protocol_number(object.get(rule, "protocol", null)), family)
	ports := _ports(protocol, object.get(rule, "port_range_min", null), object.get(rule, "port_range_max", null))
}

_in_family(protocol, family) := 58 if {
	[protocol, family] == [1, 6]
} else := protocol

# For ICMP the bounds are a type and a code; a rule for a code other than 0 admits no whole type.
_ports(protocol, low, high) := [low, high] if {
	protocol in _port_protocols
	is_number(low)
	is_number(high)
} else := [low, low] if {
	protocol in _icmp_protocols
	is_number(low)
	high in {null, 0}
} else := [0, -1] if {
	protocol in _icmp_protocols
	is_number(low)
} else := [0, 65535]

_remote_name(rule, family) := ["group", rule.remote_group_id] if {
	is_string(rule.remote_group_id)
} else := ["address-group", rule.remote_address_group_id] if {
	is_string(rule.remote_address_group_id)
} else := ["range", rule.remote_ip_prefix] if {
	is_string(rule.remote_ip_prefix)
} else := ["range", ip.anywhere[family]]

_carries(rule, protocol) if rule.protocol in {_any, protocol}

# The ranges that a rule's remote stands for. The bound is "surely", "possibly", or between them "with-pairs".
_remote(["range", text], family, _) := _in([text], family)

_remote(["group", id], family, bound) := _member_ranges(id, family, _pairs_count(bound))

# Before Neutron 26, OVN accepts a rule with an address group and then admits every source.
_remote(["address-group", id], family, bound) := [ip.anywhere[family]] if {
	bound == "possibly"
	_address_group_in_doubt(id)
} else := _in(object.get(_address_groups, id, []), family)

_address_group_in_doubt(_) if _firewall != "ovs"

_address_group_in_doubt(id) if not _address_groups[id]

_address_groups := {group.id: group.addresses | some group in input.openstack.address_groups}

# OVN's address set of a group holds its members' fixed IPs only. OVS adds their address pairs.
_pairs_count(bound) if {
	_firewall == "ovs"
} else if {
	_firewall == "unknown"
	bound != "surely"
} else := false

_member_ranges(id, family, with_pairs) := _in(array.concat(fixed, paired), family) if {
	fixed := [address.ip_address | some port in members[id]; some address in port.fixed_ips]
	paired := [_pair_range(pair) | with_pairs; some port in members[id]; some pair in port.allowed_address_pairs]
}

_in(texts, family) := [ip.cidr(text) | some text in texts; ip.family(text) == family]

_touches(ranges, peers) if {
	some range in ranges
	some peer in peers
	net.cidr_intersects(range, peer)
}

# What the common rules leave stands, unless a rare rule bears on it.
_gaps(class, question, peers) := gaps if {
	gaps := _exact_gaps(class.common, question, peers)
	not _narrows(class.rare, question, gaps)
} else := _exact_gaps(array.concat(class.common, class.rare), question, peers)

_narrows(keys, question, gaps) if {
	some gap in gaps
	some key in keys
	some rule in _relevant(key, question, ip.family(gap.peers[0]))
	rule.min <= gap.max
	rule.max >= gap.min
	_touches(_ranges({rule.remotes}, rule.family, question.bound), gap.peers)
} else := false

_relevant(key, question, family) := [left |
	some rule in _rules_for(key, question.direction, family, question.protocol)
	rule.min <= question.max
	rule.max >= question.min
	left := _without(rule, question.without)
	count(left.remotes) > 0
]

_without(rule, group_id) := object.union(rule, {"remotes": rule.remotes - {["group", group_id]}}) if {
	["group", group_id] in rule.remotes
} else := rule

_rules_for(key, direction, family, protocol) := [rule |
	some rule in _folded[key]
	rule.direction == direction
	rule.family == family
	_carries(rule, _in_family(protocol, family))
]

# Rules that differ only in their remote become one, with a set of remotes. A rule for each node then costs no more than one.
_folded := {key: {object.union(kind, {"remotes": _remotes[[key, kind]]}) | some kind in {_kind(rule) | some rule in rules}} |
	some key, rules in _rules_by_key
}

_kind(rule) := object.remove(rule, {"remote"})

_keyed_remotes := [[[key, _kind(rule)], rule.remote] | some key, rules in _rules_by_key; some rule in rules]

_remotes := {place: found |
	some [place, _] in _keyed_remotes
	found := {entry[1] | some entry in _keyed_remotes; entry[0] == place}
}

_exact_gaps(keys, question, peers) := _rule_gaps(rules, question, peers) if {
	rules := {rule | some key in keys; some rule in _relevant(key, question, ip.family(peers[0]))}
}

# Cut the ports wherever a rule starts or ends. Within a piece each rule holds wholly or not at all.
_rule_gaps(rules, question, peers) := [] if {
	_left(rules, question.bound, [question.min, question.max], peers) == []
} else := gaps if {
	gaps := _piece_gaps(rules, question, array.slice(_pieces(rules, question), 0, _sample), peers)
	gaps != []
} else := array.slice(_piece_gaps(rules, question, _pieces(rules, question), peers), 0, _sample)

_pieces(rules, question) := [[low, cuts[i + 1] - 1] | some i, low in cuts] if {
	starts := {rule.min | some rule in rules; rule.min > question.min}
	ends := {after | some rule in rules; rule.max < question.max; after := rule.max + 1}
	cuts := sort((({question.min, question.max + 1} | starts) | ends))
}

_piece_gaps(rules, question, pieces, peers) := [gap |
	some piece in pieces
	left := _left(rules, question.bound, piece, peers)
	left != []
	gap := {
		"direction": question.direction, "protocol": question.protocol,
		"min": piece[0], "max": piece[1], "peers": left,
	}
]

_left(rules, bound, [low, high], peers) := ip.outside(peers, _ranges(remote_sets, ip.family(peers[0]), bound), _sample) if {
	remote_sets := {rule.remotes | some rule in rules; rule.min <= low; rule.max >= high}
}

_ranges(remote_sets, family, bound) := array.flatten([_remote(remote, family, bound) |
	some remote in union(remote_sets)
])
