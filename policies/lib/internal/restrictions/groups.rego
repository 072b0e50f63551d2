# The signs in a port's own security groups.
package lib.internal.restrictions

import data.lib.admit
import data.lib.cloud
import data.lib.formats
import data.lib.internal.port_groups
import data.lib.internal.siblings
import data.lib.ip
import data.lib.reach

_of_groups(port) := reason if {
	reason := _cut_off(port)
} else := _swapped(port)

_cut_off(port) := $"port {cloud.label(port)} is disabled" if {
	port.admin_state_up == false
} else := $"port {cloud.label(port)} has no security group at all" if {
	reach.filtered(port)
	port.security_groups == []
} else := $"port {cloud.label(port)} has security group {_label(min(named))}" if {
	named := {id | some id in _chosen(port); regex.match(_telling_words, cloud.groups[id].name)}
	named != set()
} else := $"port {cloud.label(port)} has security group {_label(min(_chosen(port)))}, which shuts out the other nodes" if {
	node_of[port.id]
	_chosen(port) != set()
	not _has_declared_group(port)
	not _has_widespread_group(port)
	not _has_tied_group(port)
}

_swapped(port) := $"port {cloud.label(port)} has security group {_label(min(odd))} in place of {_label(min(lacking))}" if {
	odd := {id | some id in _chosen(port); not _usual(port, id)}
	odd != set()
	lacking := _expected(port) - {id | some id in port.security_groups}
	lacking != set()
}

_label(id) := cloud.label(cloud.groups[id]) if {
	cloud.groups[id]
} else := id

# The groups that a person gave the port. Neutron gives `default` to a port that is made with none.
_chosen(port) := {id | some id in port.security_groups; not id in _automatic; not _is_declared(port, id)}

_automatic := admit.own_groups | {id | some id, group in cloud.groups; _is_automatic(group)}

_is_automatic(group) if group.name == "default"

_is_automatic(group) if formats.load_balancer_group(group)

_is_declared(port, id) if id in port_groups.by_port[port.id].named

_has_declared_group(port) if {
	some id in port.security_groups
	_is_declared(port, id)
}

_expected(port) := {id | some id in port_groups.by_port[port.id].wanted} | {id | some id in _majority(siblings.set_of[port.id])}

# The groups that more than half of the others have, as seen from a sibling that lacks them.
_majority(set_number) := {id |
	some id in siblings.groups_of(set_number)
	not id in _automatic
	count(reach.members[id]) > 1
	siblings.having(set_number, id) * 2 > count(siblings.port_sets[set_number]) - 1
}

# Where a Machine describes the port, its spec says what is usual, however many siblings differ.
_usual(port, id) if {
	not port_groups.by_port[port.id]
	set_number := siblings.set_of[port.id]
	siblings.having(set_number, id) * 2 > count(siblings.port_sets[set_number])
}

_has_widespread_group(port) if {
	some id in port.security_groups
	not id in _automatic
	_is_widespread(id, port.network_id)
}

# More than half of the nodes' ports on the network have the group, of those that have more than automatic ones.
_is_widespread(id, network_id) if {
	having := [port | some port in reach.members[id]; port.network_id == network_id; node_of[port.id]]
	count(having) * 2 > count(_grouped_ports(network_id))
}

_grouped_ports(network_id) := [port |
	some port in _node_ports(network_id)
	{id | some id in port.security_groups; not id in _automatic} != set()
]

_node_ports(network_id) := [port | some id, _ in node_of; port := cloud.ports[id]; port.network_id == network_id]

_has_tied_group(port) if {
	some id in _chosen(port)
	_admits_another_node(id, port.network_id)
}

# The group names a node that does not have the group. A rule for everyone, such as SSH for the investigators, names nobody.
_admits_another_node(id, network_id) if {
	some rule in cloud.groups[id].security_group_rules
	rule.direction == "ingress"
	some peer in reach.opening(rule, []).peers
	ip.length(peer) > 0
	some port in _node_ports(network_id)
	not id in port.security_groups
	some fixed in port.fixed_ips
	ip.covers(peer, fixed.ip_address)
}
