# When admitting traffic needs `--allow disruptive`: it does where someone may have restricted the port on purpose.
package lib.admit

import data.lib.cloud
import data.lib.formats
import data.lib.ip
import data.lib.nodes
import data.lib.reach

_disruptive(port, entry) if {
	true in {entry.direction == "egress", port.security_groups == [], object.get(entry, "disruptive", false)}
} else if {
	not _essential(entry)
	some group_id in port.security_groups
	_narrowed(group_id, entry.traffic, entry.range)
} else := false

# Installers admit the nodes port by port, so a gap in that list is an omission. The cluster cannot work with it.
_essential(entry) if {
	entry.essential == true
	entry.traffic.protocol >= 0
	not _all_of_tcp_or_udp(entry.traffic)
}

_all_of_tcp_or_udp(traffic) if {
	traffic.protocol in {6, 17}
	_on_every_port(traffic)
}

# The descriptions of the rules that were added for essential traffic.
_essential_purposes := {"CNI traffic", "control plane traffic"}

# What else the port would admit once it has our group, because earlier repairs left rules in the group.
_also_admitted(port, group_id, leftovers) := [entry |
	some rule in cloud.groups[group_id].security_group_rules
	not rule.id in leftovers
	entry := _entry(rule)
	reach.admits(port.id, {"direction": entry.direction, "peers": [entry.range], "traffic": [entry.traffic]}).reason
]

_entry(rule) := {
	"direction": rule.direction,
	"traffic": _traffic(rule),
	"range": _range(rule),
	"essential": rule.description in _essential_purposes,
	"disruptive": _unexpected(rule),
}

_unexpected(rule) if {
	not _made_by_us(rule)
} else := ip.length(rule.remote_ip_prefix) == 0

_range(rule) := ip.cidr(rule.remote_ip_prefix) if {
	is_string(rule.remote_ip_prefix)
} else := ip.anywhere[{"IPv4": 4, "IPv6": 6}[rule.ethertype]]

_traffic(rule) := reach.traffic(rule.protocol, rule.port_range_min, rule.port_range_max) if {
	is_number(rule.port_range_min)
	is_number(rule.port_range_max)
} else := reach.all_ports(rule.protocol)

# The group has a rule that names this source, or a part of it, and admits only some of the wanted ports or protocols.
# A rule for a much wider source, such as SSH from anywhere, says nothing about this source.
_narrowed(group_id, traffic, range) if {
	not group_id in own_groups
	group := cloud.groups[group_id]
	not formats.load_balancer_group(group)
	some rule in group.security_group_rules
	rule.direction == "ingress"
	rule.protocol != null
	rule.ethertype == $"IPv{ip.family(range)}"
	_names_source(rule, range)
	_admits_less(_traffic(rule), traffic)
} else := false

_names_source(rule, range) if ip.covers(range, rule.remote_ip_prefix)

_names_source(rule, range) if {
	is_string(rule.remote_group_id)
	rule.remote_group_id in _groups_of_nodes_in(range)
}

# The source that a rule names is often the cluster's whole range, of which we may know only a part.
_names_source(rule, range) if {
	ip.covers(rule.remote_ip_prefix, range)
	ip.length(rule.remote_ip_prefix) >= {4: 12, 6: 48}[ip.family(range)]
}

_groups_of_nodes_in(range) := {id |
	some attached in nodes.ports
	some port in attached
	some fixed in port.fixed_ips
	ip.covers(range, fixed.ip_address)
	some id in port.security_groups
}

_admits_less(_, wanted) if wanted.protocol < 0

_admits_less(present, wanted) if {
	wanted.protocol >= 0
	[present.protocol, present.min <= wanted.min, present.max >= wanted.max] != [wanted.protocol, true, true]
}
