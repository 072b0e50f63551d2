package lib.reach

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
# description: The traffic of the replies to some traffic. They go to one of Linux's ephemeral ports.
reply(flow) := traffic(flow.protocol, 32768, 60999) if {
	flow.protocol in _port_protocols
} else := flow

# METADATA
# description: |
#   The names of the protocols whose ports the firewall enforces, by number. Neutron also accepts ports
#   for DCCP and UDP-Lite, so the verbs allow them, but OVN ignores those ports.
port_protocol_names := {6: "tcp", 17: "udp", 132: "sctp"}

# Neutron's protocol names. A Go test holds this table against the one of the verbs. "ip" is protocol 0, not every protocol.
_protocol_numbers := {
	"hopopt": 0, "ip": 0, "icmp": 1, "igmp": 2, "ipip": 4, "tcp": 6, "egp": 8, "udp": 17, "dccp": 33,
	"ipv6-encap": 41, "ipv6-route": 43, "ipv6-frag": 44, "rsvp": 46, "gre": 47, "esp": 50, "ah": 51, "ipv6-icmp": 58,
	"icmpv6": 58, "ipv6-nonxt": 59, "ipv6-opts": 60, "ospf": 89, "vrrp": 112, "pgm": 113, "sctp": 132, "udplite": 136,
}

_any_protocol := -1

_port_protocols := object.keys(port_protocol_names)

_icmp_protocols := {1, 58}

_protocol_labels := {
	-1: "other protocols", 1: "ICMP", 4: "IP-in-IP", 6: "TCP", 17: "UDP", 47: "GRE", 50: "ESP", 51: "AH",
	58: "ICMPv6", 112: "VRRP", 132: "SCTP",
}

_protocol_label(number) := object.get(_protocol_labels, number, $"IP protocol {number}")

# A name that is not in the table stays text, and so matches no traffic.
_protocol_number(protocol) := _any_protocol if {
	protocol == null
} else := protocol if {
	is_number(protocol)
} else := to_number(protocol) if {
	regex.match(`^(0|[1-9]\d*)$`, protocol)
} else := _any_protocol if {
	lower(protocol) == "any"
} else := object.get(_protocol_numbers, lower(protocol), protocol)

# In an IPv6 rule, "icmp" means ICMPv6.
_in_family(protocol, family) := 58 if {
	[protocol, family] == [1, 6]
} else := protocol

# METADATA
# description: All of the traffic `inner` is part of the traffic `outer`.
within(inner, outer) if {
	inner.protocol == outer.protocol
	outer.min <= inner.min
	inner.max <= outer.max
}
