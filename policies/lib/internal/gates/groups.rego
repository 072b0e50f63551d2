# A new rule is judged on the ports that have its group now. An attachment is judged with the group's rules and the new ones
# that need no gate. So each rule is judged on each port, and a port that is gated does not gate the rule for the others.
#
# A *view* is all that matters of a port, so that like ports are judged once: {"groups": [ID, ...], "scope": SCOPE}.
package lib.internal.gates

import data.lib.admit
import data.lib.cloud
import data.lib.internal.port_groups
import data.lib.internal.restrictions
import data.lib.internal.service_groups
import data.lib.internal.sharing
import data.lib.internal.siblings
import data.lib.lists
import data.lib.reach

_group_proofs(actions) := object.union_n([_proofs_in(id, change, joining) | some id, change in changes]) if {
	changes := object.union_n([_change(key, action) | some key, action in actions])
	joining := {id: [range | some port in _joiners(id, change); some range in reach.member_ranges(port)] | some id, change in changes}
}

# What an action does to a group, by the group's ID.
_change(key, action) := {action.params.id: {"ports": {key: action.target.id}}} if action.verb == "port.add-security-group"

_change(key, action) := {action.target.id: {"rules": {key: action.params}}} if action.verb == "security-group.add-rule"

_change(_, action) := {action.target.id: {"cleared": {action.params.id: true}}} if {
	action.verb == "security-group.remove-rule"
	action.params.unattached == true
}

_joiners(id, change) := [cloud.ports[port_id] | some port_id in change.ports; not _port_objection(port_id, id)]

_proofs_in(id, change, joining) := object.union(of_rules, of_ports) if {
	planned := {key: _opening(rule, joining) | some key, rule in change.rules}
	of_rules := {key: _rule_proof(id, opening) | some key, opening in planned}
	kept := [rule | some rule in cloud.groups[id].security_group_rules; not change.cleared[rule.id]]
	present := [_opening(rule, joining) | some rule in kept]
	count(present) == count(kept)
	openings := array.concat(present, [opening | some key, opening in planned; of_rules[key] == _needed])
	proofs := _attachment_proofs(id, _joiners(id, change), openings)
	of_ports := {key: _attachment_proof(port_id, id, proofs) | some key, port_id in change.ports}
} else := {}

# The members of a remote group are known only if no other project can have any.
_opening(rule, joining) := reach.opening(rule, object.get(joining, rule.remote_group_id, [])) if {
	is_string(rule.remote_group_id)
	_is_private(rule.remote_group_id)
} else := reach.opening(object.remove(rule, ["remote_group_id"]), [])

_is_private(group_id) if startswith(group_id, "new:")

_is_private(group_id) if sharing.private_group(group_id)

_shared := "other projects may use the group, and their ports cannot be seen"

_rule_proof(id, opening) := _shared if {
	not _is_private(id)
} else := _first(objections) if {
	reach.members[id]
	objections := array.concat(
		[_restricted(port.id) | some port in _restricted_members(id); reach.beyond(opening, port.security_groups, []) != []],
		[_objection(view, opening, label) | some view, label in _member_views(id, _plain)],
	)
} else := _first([_excess(_no_view, opening, "") | not _is_needed_somewhere(opening)]) if {
	_is_ours(id)
} else := "no node of this cluster has the group"

_first(objections) := objections[0] if {
	objections != []
} else := _needed

_no_view := {"groups": [], "scope": _no_scope}

_is_ours(id) if startswith(id, "new:")

_is_ours(id) if id in admit.own_groups

_is_needed_somewhere(opening) if {
	some scope in _node_scopes
	_is_needed({"groups": [], "scope": scope}, opening)
}

_node_scopes := {_scope(port, _plain) | some port in _node_ports}

_restricted_members(id) := [port | some port in reach.members[id]; restrictions.of_port[port.id]]

_view(port, purpose) := {"groups": port.security_groups, "scope": _scope(port, purpose)}

# The views of a group's ports, each with the name of one such port.
_member_views(id, purpose) := object.union_n([{view: place} |
	some port in reach.members[id]
	view := _view(port, purpose)
	place := $" on port {cloud.label(port)}"
])

# What speaks against giving a port a group, whatever the group's rules.
_port_objection(port_id, group_id) := reason if {
	reason := _restricted(port_id)
} else := "the port belongs to no node of this cluster" if {
	not restrictions.node_of[port_id]
	not _is_declared(port_id, group_id)
}

_is_declared(port_id, group_id) if group_id in port_groups.by_port[port_id].wanted

_attachment_proof(port_id, group_id, proofs) := reason if {
	reason := _port_objection(port_id, group_id)
} else := proofs[_joining_view(cloud.ports[port_id], group_id)]

_joining_view(port, group_id) := {"groups": port.security_groups, "declared": true} if {
	_is_declared(port.id, group_id)
} else := _view(port, {"usual": _is_usual(port.id, group_id), "service": object.get(service_groups.by_id, [group_id, "uid"], "")})

_is_usual(port_id, group_id) if {
	set_number := siblings.set_of[port_id]
	siblings.having(set_number, group_id) * 2 >= count(siblings.port_sets[set_number])
} else := false

_attachment_proofs(id, ports, openings) := {view: _first(objections) |
	undeclared := [port | some port in ports; not _is_declared(port.id, id)]
	trust := {usual: _trust(id, ranges, usual) |
		some usual in [false, true]
		ranges := [range | some port in undeclared; _is_usual(port.id, id) == usual; some range in reach.member_ranges(port)]
	}
	some view in {_joining_view(port, id) | some port in ports}
	objections := array.concat(
		[_objection(view, opening, "") | some opening in openings],
		[objection | some objection in trust[view.scope.usual]],
	)
}

# Joining a group also opens every port that has a rule with the group as its remote.
_trust(id, ranges, usual) := [] if {
	ranges == []
} else := [_shared] if {
	not _is_private(id)
} else := [objection |
	some rule in _rules_naming[id]
	opening := reach.opening(object.union(rule, {"remote_group_id": "nobody"}), ranges)
	some objection in _trust_objections(rule.security_group_id, opening, object.union(_plain, {"usual": usual}))
]

_trust_objections(id, opening, purpose) := [reason] if {
	opening.peers != []
	not _is_private(id)
	reason := $"security group {cloud.label(cloud.groups[id])} trusts the group, and other projects may use it"
} else := array.concat(
	[_excess(view, opening, label) | some view, label in _member_views(id, purpose)],
	[_restricted(port.id) |
		some port in _restricted_members(id)
		port.id in restrictions.isolated
		reach.beyond(opening, port.security_groups, []) != []
	],
)

_remote_rules := [object.union(rule, {"security_group_id": id}) |
	some id, group in cloud.groups
	some rule in group.security_group_rules
	is_string(rule.remote_group_id)
]

_rules_naming := {id: found |
	some id in {rule.remote_group_id | some rule in _remote_rules}
	found := [rule | some rule in _remote_rules; rule.remote_group_id == id]
}

# Why a port must not gain an opening without a gate. Undefined if it may.
_objection(view, opening, place) := reason if {
	not view.declared
	reason := _excess(view, opening, place)
} else := _reconnection(view.groups, opening)

_excess(view, opening, place) := $"it would admit {_excess_words(view, opening)}{place}, which the cluster is not known to need" if {
	not _is_needed(view, opening)
}

# Most openings are needed whole, which is the same answer for every port.
_is_needed(view, opening) if {
	reach.beyond(opening, [], _needs(view.scope, opening.min)) == []
} else if {
	reach.beyond(opening, view.groups, _needs(view.scope, opening.min)) == []
}

_excess_words(view, opening) := words if {
	words := _words(reach.beyond(opening, view.groups, _needs(view.scope, opening.min))[0])
} else := "traffic"

_words(gap) := $"{_kind(gap)} {{"ingress": "from", "egress": "to"}[gap.direction]} {lists.brief(gap.peers, 2)}"

_kind(gap) := "all protocols" if {
	gap.protocol == -1
} else := reach.describe(gap)

# Attaching the group to the port, and nothing else, needs no gate for what it admits.
admits_only_needed(port_id, group_id) if {
	openings := [_opening(rule, {}) | some rule in cloud.groups[group_id].security_group_rules]
	port := cloud.ports[port_id]
	_attachment_proofs(group_id, [port], openings)[_joining_view(port, group_id)] == _needed
}
