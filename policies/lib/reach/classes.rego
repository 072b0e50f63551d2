package lib.reach

import data.lib.cloud

# This file is for speed. Ports are judged by class, never one by one. A class is
#
#   {"state": "rules", "common": [KEY, ...], "rare": [KEY, ...], "unreadable": [GROUP ID, ...], "stateless": false}
#
# A KEY is the hash of a set of rules, so a thousand groups that say the same count as one. Each group is split
# into the rules that many ports have (common) and the rest (rare). Ports are first judged by their common rules
# alone, so one rule of its own on each node does not make a thousand classes.

_classes := {port.id: _class(_state(port), object.get(port, "security_groups", [])) |
	some port in input.openstack.ports
}

# A cloud without the security-group extension leaves the key out. Neutron never filters its own ports.
_state(port) := "down" if {
	port.admin_state_up == false
} else := "unfiltered" if {
	not filtered(port)
} else := "unfiltered" if {
	not port.security_groups
} else := "unfiltered" if {
	startswith(port.device_owner, "network:")
} else := "may-bypass" if {
	may_bypass_firewall(port)
} else := "rules"

_class(state, group_ids) := {
	"state": _state_with(state, count(group_ids)),
	"common": sort({_parts[id].common.key | some id in group_ids} - {_no_rules}),
	"rare": sort({_parts[id].rare.key | some id in group_ids} - {_no_rules}),
	"unreadable": sort(ids - _readable),
	"stateless": count(ids & _stateless_groups) > 0,
} if {
	ids := {id | some id in group_ids}
}

_readable := object.keys(cloud.groups)

_state_with(state, group_count) := "no-groups" if {
	[state, group_count] == ["rules", 0]
} else := state

_shared_parts := {id: _shared_part(class) | some id, class in _classes}

_shared_part(class) := object.union(class, {"rare": []})

_ports_sharing := {shared: ids |
	some shared in {each | some each in _shared_parts}
	ids := {id | _shared_parts[id] == shared}
}

_by_shared_class(port_ids) := {shared: (_ports_sharing[shared] & ids) |
	ids := {id | some id in port_ids}
	some shared in {_shared_parts[id] | some id in ids}
}

_group_rules := {id: {_normal(rule) | some rule in group.security_group_rules} | some id, group in cloud.groups}

_uses := [{"rule": rule, "ports": count(members[id])} | some id, rules in _group_rules; some rule in rules]

# A rule is common if at least one port in this many has it. Any number gives the same verdicts.
_common_share := 8

_common_rules := {rule |
	grouped := count([port | some port in input.openstack.ports; port.security_groups[0]])
	some rule in {use.rule | some use in _uses}
	ports := [use.ports | some use in _uses; use.rule == rule]
	sum(ports) * _common_share >= grouped
}

_parts := {id: {"common": _part(rules - rare), "rare": _part(rare)} |
	some id, rules in _group_rules
	rare := {rule | some rule in rules; not rule in _common_rules}
}

_no_rules := ""

_part(rules) := {"key": _no_rules, "rules": rules} if {
	count(rules) == 0
} else := {"key": crypto.sha256(json.marshal(sort(rules))), "rules": rules}

_rules_by_key := {part.key: part.rules | some parts in _parts; some part in parts}
