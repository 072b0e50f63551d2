package lib.reach

import data.lib.cloud

# Ports are judged by class, never one against another. A class holds the keys of its groups' rules, by content,
# so a thousand groups that say the same count as one. Rules that few ports have are kept apart as rare:
# one rule of its own on each node must not make a thousand classes of the work that all share.

_classes := {port.id: _class(_state(port), object.get(port, "security_groups", [])) |
	some port in input.openstack.ports
}

_state(port) := "down" if {
	port.admin_state_up == false
} else := "rules" if {
	filtered(port)
} else := "unfiltered"

_class(state, group_ids) := {
	"state": _state_with(state, count(group_ids)),
	"common": sort({_parts[id].common.key | some id in group_ids} - {""}),
	"rare": sort({_parts[id].rare.key | some id in group_ids} - {""}),
	"unreadable": sort(ids - _readable),
	"stateless": _needs_reply_rules(ids),
} if {
	ids := {id | some id in group_ids}
}

_readable := object.keys(cloud.groups)

_state_with(state, group_count) := "no-groups" if {
	[state, group_count] == ["rules", 0]
} else := state

_shared_part(class) := object.union(class, {"rare": []})

_shared_classes(port_ids) := {_shared_part(_classes[id]) | some id in port_ids}

_stateless_groups := {id | some id, group in cloud.groups; group.stateful == false}

# The OVS firewall tracks connections whatever the group says.
_needs_reply_rules(group_ids) if {
	count(group_ids & _stateless_groups) > 0
	_firewall != "ovs"
} else := false

# The array of ports in each group that has any, by the group's ID.
members := {id: ports |
	some id in {group | some port in input.openstack.ports; some group in port.security_groups}
	ports := [port | some port in input.openstack.ports; port.security_groups[_] == id]
}

_group_rules := {id: {_normal(rule) | some rule in cloud.groups[id].security_group_rules} | some id, _ in members}

_uses := [{"rule": rule, "ports": count(members[id])} | some id, rules in _group_rules; some rule in rules]

_common_rules := {rule |
	grouped := count([port | some port in input.openstack.ports; port.security_groups[0]])
	some rule in {use.rule | some use in _uses}
	ports := [use.ports | some use in _uses; use.rule == rule]
	sum(ports) * 8 >= grouped
}

_parts := {id: {"common": _part(rules - rare), "rare": _part(rare)} |
	some id, rules in _group_rules
	rare := {rule | some rule in rules; not rule in _common_rules}
}

_part(rules) := {"key": "", "rules": rules} if {
	count(rules) == 0
} else := {"key": crypto.sha256(json.marshal(sort(rules))), "rules": rules}

_rules_by_key := {part.key: part.rules | some parts in _parts; some part in parts}
