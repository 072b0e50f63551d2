package lib.reach

import data.lib.ip

# The rest of this package asks whether traffic surely passes. This file asks the reverse: how much a rule may admit.
# An *opening* is {"direction", "protocol", "min", "max", "peers"}, where the peers are ranges of one family.

# METADATA
# description: All that a rule may admit on the most lenient firewall. `joining` has the ranges that are about to join its remote group.
opening(rule, joining) := {
	"direction": normal.direction, "protocol": _widest_protocol(normal.protocol),
	"min": ports[0], "max": ports[1], "peers": ip.merge(peers),
} if {
	normal := _normal(rule)
	ports := _widest_ports(normal)
	peers := array.concat(_remote_ranges(normal.remote, normal.family, _possible_traits), _of_family(joining, normal.family))
}

# METADATA
# description: The ranges by which a port counts as a member of its groups, on the most lenient firewall.
member_ranges(port) := array.concat(
	[ip.cidr(fixed.ip_address) | some fixed in port.fixed_ips],
	[ip.cidr(pair.ip_address) | "pairs-in-remote-groups" in _possible_traits; some pair in port.allowed_address_pairs],
)

# METADATA
# description: |
#   A sample of the gaps: the parts of an opening that neither the groups surely admit nor an array of other openings holds.
beyond(wanted, group_ids, others) := [] if {
	wanted.peers == []
} else := _rule_gaps(present | granted, question, wanted.peers) if {
	family := ip.family(wanted.peers[0])
	question := object.union(object.remove(wanted, ["peers"]), {"traits": _sure_traits, "removed_group": _no_group})
	class := _class("rules", group_ids)
	present := {rule | some key in array.concat(class.common, class.rare); some rule in _relevant(key, question, family)}
	granted := {{"min": other.min, "max": other.max, "remotes": {["range", peer] | some peer in other.peers}} |
		some other in others
		other.direction == wanted.direction
		_in_family(other.protocol, family) in {_any_protocol, wanted.protocol}
		other.min <= wanted.max
		other.max >= wanted.min
	}
}

_widest_protocol(protocol) := _any_protocol if {
	protocol == 0
	"protocol-0-is-any" in _possible_traits
} else := protocol

# Nothing listens on port 0. A rule for one ICMP code is taken for a rule for every type.
_widest_ports(normal) := [0, 65535] if {
	normal.max < normal.min
} else := [max([1, normal.min]), normal.max] if {
	normal.protocol in _port_protocols
} else := [normal.min, normal.max]
