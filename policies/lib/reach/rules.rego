package lib.reach

import data.lib.cloud
import data.lib.ip

# A rule in its normal form has one spelling for each meaning:
#
#   {"direction": "ingress", "family": 4, "protocol": 6, "min": 22, "max": 22, "remote": ["range", "10.0.0.0/8"]}
#
# The remote is ["range", CIDR], ["group", ID] or ["address-group", ID].
# Leaving out the rule's ID first lets equal rules share one call.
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
	ports := _port_range(protocol, object.get(rule, "port_range_min", null), object.get(rule, "port_range_max", null))
}

# For ICMP the two numbers are a type and a code. A rule for a code other than 0 admits no whole type.
_port_range(protocol, low, high) := [low, high] if {
	protocol in _port_protocols
	is_number(low)
	is_number(high)
} else := [low, low] if {
	protocol in _icmp_protocols
	is_number(low)
	high in {null, 0}
} else := _empty_port_range if {
	protocol in _icmp_protocols
	is_number(low)
} else := [0, 65535]

_empty_port_range := [0, -1]

_remote_name(rule, family) := ["group", rule.remote_group_id] if {
	is_string(rule.remote_group_id)
} else := ["address-group", rule.remote_address_group_id] if {
	is_string(rule.remote_address_group_id)
} else := ["range", rule.remote_ip_prefix] if {
	is_string(rule.remote_ip_prefix)
} else := ["range", ip.anywhere[family]]

# The rule is for this protocol, on a firewall with these traits (see firewall.rego).
_carries(rule, protocol, _) if rule.protocol in {_any_protocol, protocol}

_carries(rule, _, traits) if {
	rule.protocol == 0
	"protocol-0-is-any" in traits
}

# The ranges that a rule's remote stands for, on a firewall with these traits.
_remote_ranges(["range", text], family, _) := _of_family([text], family)

_remote_ranges(["group", id], family, traits) := array.concat(_fixed_ranges_of(id, family), _of_family(paired, family)) if {
	paired := [_pair_range(pair, traits) |
		"pairs-in-remote-groups" in traits
		some port in members[id]
		some pair in port.allowed_address_pairs
	]
}

_remote_ranges(["address-group", id], family, traits) := [ip.anywhere[family]] if {
	"ignores-address-groups" in traits
} else := [ip.anywhere[family]] if {
	"unread-address-groups-hold-all" in traits
	not _address_groups[id]
} else := _of_family(object.get(_address_groups, id, []), family)

_fixed_ranges_of(group_id, family) := array.flatten([ranges[port.id] | ranges := _fixed_ranges[family]; some port in members[group_id]])

# Every rule on connectivity asks about the members of the nodes' groups.
_fixed_ranges := {4: _fixed_ranges_with(false), 6: _fixed_ranges_with(true)}

_fixed_ranges_with(colon) := {id: ranges |
	some id, port in cloud.ports
	ranges := [ip.cidr(fixed.ip_address) | some fixed in port.fixed_ips; contains(fixed.ip_address, ":") == colon]
}

_address_groups := {group.id: group.addresses | some group in input.openstack.address_groups}

_of_family(texts, family) := [ip.cidr(text) | some text in texts; ip.family(text) == family]

_touches(ranges, peers) if {
	some range in ranges
	some peer in peers
	net.cidr_intersects(range, peer)
}
