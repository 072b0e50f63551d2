# METADATA
# title: Letting traffic in
# description: |
#   The actions and the advice that admit traffic on a port. New rules go in a group of our own, never in one
#   that a controller would revert or that other servers use. Our group has the cluster's UID in its description.
# custom:
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
package lib.admit

import data.lib.cloud
import data.lib.formats
import data.lib.installers
import data.lib.ip
import data.lib.machines
import data.lib.nodes
import data.lib.reach

# METADATA
# description: The IDs of the groups that the plugin made for this cluster.
own_groups := {group.id | some group in input.openstack.security_groups; group.description == _description}

# METADATA
# description: |
#   {"actions", "advice"} that admit traffic on a node's port. `wanted` is an array of
#   {"direction", "traffic": a `reach.traffic` value, "range", optional "disruptive", optional "essential"}.
#   `essential: true` marks what the CNI or the control plane needs between nodes; a narrower rule does not make that disruptive.
#   `purpose`, such as "pod traffic", describes the new rules.
fix(port_id, wanted, purpose) := {"actions": [], "advice": $"{_by_hand(wanted)} {_no_uid}"} if {
	input.cluster.uid == ""
} else := {"actions": [], "advice": $"{_by_hand(wanted)} {_unreadable}"} if {
	some id in cloud.ports[port_id].security_groups
	not cloud.groups[id]
} else := {"actions": _actions(cloud.ports[port_id], wanted, purpose), "advice": _advice(port_id, wanted)}

# METADATA
# description: |
#   The ID of a group on a port in which a person may add a rule. No controller reverts that group, and no server
#   outside the cluster has it. The plugin's own group comes first. Undefined if the port has no such group.
group_for_rule(port_id) := ids[0] if {
	editable := [id | some id in cloud.ports[port_id].security_groups; _editable(id)]
	ids := array.concat([id | some id in editable; id in own_groups], editable)
}

_editable(id) if {
	group := cloud.groups[id]
	not id in _groups_of_other_servers
	not id in _managed_groups
	not formats.group_controller(group)
	not installers.removes_added_rules(group)
}

_managed_groups := {id | some id in machines.managed_groups}

_groups_of_other_servers := {id |
	ours := {port.id | some attached in nodes.ports; some port in attached}
	some port in input.openstack.ports
	port.device_id != ""
	not port.id in ours
	some id in port.security_groups
}

_description := $"Made by kubectl-openstack for cluster {input.cluster.uid}"

_actions(port, wanted, purpose) := array.flatten([create, clear, rules, attach]) if {
	stateful := _stateful(port)
	group := _own_group(stateful)
	leftovers := _leftovers(group.id, wanted, purpose)
	create := [_action("security-group.create", group, params, false) |
		startswith(group.id, "new:")
		params := {"description": _description, "stateful": stateful}
	]
	clear := [_action("security-group.remove-rule", group, {"id": id, "unattached": true}, false) | some id in leftovers]
	rules := [_action("security-group.add-rule", group, _rule(entry, purpose), _disruptive(port, entry)) |
		some entry in wanted
		not _meaning(_rule(entry, purpose)) in _meanings(group.id)
	]
	attach := [_action("port.add-security-group", cloud.ref("Port", port), {"id": group.id}, disruptive) |
		not group.id in port.security_groups
		entries := array.concat(wanted, _also_admitted(port, group.id, leftovers))
		disruptive := true in {_disruptive(port, entry) | some entry in entries}
	]
}

_action(verb, target, params, disruptive) := {
	"verb": verb, "target": target, "params": params,
	"needs": ["disruptive" | disruptive],
}

_stateful(port) if {
	reach.stateful(port)
} else := false

# A group of ours that someone also put on another server is no longer used.
_own_group(stateful) := cloud.ref("SecurityGroup", cloud.groups[id]) if {
	id := min({id |
		some id in own_groups
		not id in _groups_of_other_servers
		object.get(cloud.groups[id], "stateful", true) == stateful
	})
} else := {"kind": "SecurityGroup", "id": $"new:{name}", "name": name} if {
	suffix := {true: "", false: "-stateless"}[stateful]
	name := $"kubectl-openstack-{substring(input.cluster.uid, 0, 8)}{suffix}"
}

# Neutron fills a new group from the cloud's template, whose rules can have any shape. A run that died
# just after creating our group left them in it. These are their IDs, for removal before any port gets the group.
_leftovers(group_id, wanted, purpose) := {rule.id |
	not reach.members[group_id]
	some rule in cloud.groups[group_id].security_group_rules
	_from_template(cloud.groups[group_id], rule, purpose)
	not _meaning(rule) in {_meaning(_rule(entry, purpose)) | some entry in wanted}
}

_from_template(_, rule, _) if not _made_by_us(rule)

_from_template(group, rule, purpose) if {
	rule.created_at == group.created_at
	not rule.description in (_essential_purposes | {"pod traffic", purpose})
}

# Every rule that the plugin adds has a range and a description.
_made_by_us(rule) if {
	is_string(rule.remote_ip_prefix)
	not rule.description in {"", null}
}

_rule(entry, purpose) := object.union_n([
	{
		"direction": entry.direction, "ethertype": $"IPv{ip.family(entry.range)}",
		"remote_ip_prefix": entry.range, "description": purpose,
	},
	{"protocol": _protocol(entry.traffic.protocol) | entry.traffic.protocol >= 0},
	{field: entry.traffic[bound] |
		not _on_every_port(entry.traffic)
		some bound, field in {"min": "port_range_min", "max": "port_range_max"}
	},
])

_on_every_port(traffic) if object.remove(traffic, {"one_way"}) == reach.all_ports(traffic.protocol)

_protocol(number) := object.get({6: "tcp", 17: "udp", 132: "sctp"}, number, $"{number}")

_meanings(group_id) := {_meaning(rule) | some rule in cloud.groups[group_id].security_group_rules}

_meaning(rule) := [object.get(rule, field, null) |
	some field in ["direction", "protocol", "port_range_min", "port_range_max", "remote_ip_prefix"]
]
