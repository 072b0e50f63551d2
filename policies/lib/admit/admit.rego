# METADATA
# title: Letting traffic in
# description: |
#   The actions and the advice that admit traffic on a port. New rules go in a group of our own, never in one
#   that a controller would revert or that other servers use. Our group has the cluster's UID in its description.
# custom:
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
package lib.admit

import data.lib.cloud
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
#   {"direction", "traffic": a `reach.traffic` value, "range", optional "disruptive": true, optional "roles"}.
#   `roles` names Cluster API's managed groups, where the range stands for their members.
#   `purpose`, such as "pod traffic", describes the new rules.
fix(port_id, wanted, purpose) := {"actions": [], "advice": $"{_by_hand(wanted)} {_no_uid}"} if {
	input.cluster.uid == ""
} else := {"actions": [], "advice": $"{_by_hand(wanted)} {_unreadable}"} if {
	some id in cloud.ports[port_id].security_groups
	not cloud.groups[id]
} else := {"actions": _actions(cloud.ports[port_id], wanted, purpose), "advice": _advice(wanted)}

_no_uid := "The plugin can do it once it may read the kube-system namespace, whose UID marks its group."

_unreadable := "The plugin leaves the port alone: a write would drop a group that it cannot read."

_description := $"Made by kubectl-openstack for cluster {input.cluster.uid}"

_actions(port, wanted, purpose) := array.flatten([create, _leftover_defaults(group), rules, attach]) if {
	stateful := _stateful(port)
	group := _group(stateful)
	create := [_action("security-group.create", group, params, false) |
		startswith(group.id, "new:")
		params := {"description": _description, "stateful": stateful}
	]
	rules := [_action("security-group.add-rule", group, _rule(entry, purpose), _undoes(port, entry)) |
		some entry in wanted
		not _has(group.id, _rule(entry, purpose))
	]
	attach := [_action("port.add-security-group", cloud.ref("Port", port), {"id": group.id}, risky) |
		not group.id in port.security_groups
		risky := true in {_undoes(port, entry) | some entry in array.concat(wanted, _brings(port, group.id))}
	]
}

# A run that died after creating our group left Neutron's default egress rules in it.
_leftover_defaults(group) := [_action("security-group.remove-rule", group, {"id": rule.id, "unattached": true}, false) |
	some rule in cloud.groups[group.id].security_group_rules
	_leftover(group.id, rule)
]

_leftover(group_id, rule) if {
	not reach.members[group_id]
	object.get(rule, "description", "") in {"", null}
	rule.remote_ip_prefix == null
}

_action(verb, target, params, disruptive) := {
	"verb": verb, "target": target, "params": params,
	"needs": ["disruptive" | disruptive],
}

_stateful(port) if {
	reach.stateful(port)
} else := false

_group(stateful) := cloud.ref("SecurityGroup", cloud.groups[id]) if {
	id := min({id |
		some id in (own_groups - _borrowed)
		object.get(cloud.groups[id], "stateful", true) == stateful
	})
} else := {"kind": "SecurityGroup", "id": $"new:{name}", "name": name} if {
	suffix := {true: "", false: "-stateless"}[stateful]
	name := $"kubectl-openstack-{substring(input.cluster.uid, 0, 8)}{suffix}"
}

# Groups of ours that someone also put on a server that is not our node.
_borrowed := {id |
	own_groups != set()
	ours := {port.id | some attached in nodes.ports; some port in attached}
	some port in input.openstack.ports
	port.device_id != ""
	not port.id in ours
	some id in port.security_groups
}

_rule(entry, purpose) := object.union_n([
	{
		"direction": entry.direction, "ethertype": $"IPv{ip.family(entry.range)}",
		"remote_ip_prefix": entry.range, "description": purpose,
	},
	{"protocol": _protocol(entry.traffic.protocol) | entry.traffic.protocol >= 0},
	{field: entry.traffic[bound] |
		object.remove(entry.traffic, {"one_way"}) != reach.all_ports(entry.traffic.protocol)
		some bound, field in {"min": "port_range_min", "max": "port_range_max"}
	},
])

_protocol(number) := object.get({6: "tcp", 17: "udp", 132: "sctp"}, number, $"{number}")

_has(group_id, rule) if {
	some present in cloud.groups[group_id].security_group_rules
	_meaning(present) == _meaning(rule)
}

_meaning(rule) := [object.get(rule, field, null) |
	some field in ["direction", "protocol", "port_range_min", "port_range_max", "remote_ip_prefix"]
]

# Attaching our group also brings the rules that earlier repairs left in it.
_brings(port, group_id) := [entry |
	some rule in cloud.groups[group_id].security_group_rules
	not _leftover(group_id, rule)
	entry := _entry(rule)
	reach.admits(port.id, {"direction": entry.direction, "peers": [entry.range], "traffic": [entry.traffic]}).reason
]

_entry(rule) := {
	"direction": rule.direction,
	"traffic": _traffic(rule),
	"range": range,
	"disruptive": ip.length(range) == 0,
} if {
	range := _range(rule)
}

_range(rule) := ip.cidr(rule.remote_ip_prefix) if {
	is_string(rule.remote_ip_prefix)
} else := ip.anywhere[{"IPv4": 4, "IPv6": 6}[rule.ethertype]]

_traffic(rule) := reach.traffic(rule.protocol, rule.port_range_min, rule.port_range_max) if {
	is_number(rule.port_range_min)
	is_number(rule.port_range_max)
} else := reach.all_ports(rule.protocol)

# Adding a rule undoes a choice where someone has restricted the port on purpose.
_undoes(port, entry) if {
	true in {entry.direction == "egress", port.security_groups == [], object.get(entry, "disruptive", false)}
} else if {
	some group_id in port.security_groups
	_narrowed(group_id, entry.traffic, entry.range)
} else := false

# A rule that names this source, or a part of it, and admits only some of the ports or protocols wanted.
# One for a wider source, such as SSH from anywhere, says nothing about this one.
_narrowed(group_id, flow, range) if {
	not group_id in own_groups
	not startswith(cloud.groups[group_id].name, "lb-sg-")
	some rule in cloud.groups[group_id].security_group_rules
	rule.direction == "ingress"
	rule.protocol != null
	rule.ethertype == $"IPv{ip.family(range)}"
	_names(rule, range)
	_limits(_traffic(rule), flow)
} else := false

_names(rule, range) if ip.covers(range, rule.remote_ip_prefix)

_names(rule, range) if {
	is_string(rule.remote_group_id)
	rule.remote_group_id in _groups_of_nodes_in(range)
}

# The source that a rule names is often the cluster's whole range, of which we may know only a part.
_names(rule, range) if {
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

_limits(_, flow) if flow.protocol < 0

_limits(present, flow) if {
	flow.protocol >= 0
	[present.protocol, present.min <= flow.min, present.max >= flow.max] != [flow.protocol, true, true]
}

_by_hand(wanted) := $"Admit {_summary(wanted)} in a group on the port."

_summary(wanted) := concat("; ", [$"{_what(kind[1])} {_side[kind[0]]} {_some(ranges)}" |
	some kind in {[entry.direction, entry.traffic] | some entry in wanted}
	ranges := sort({entry.range | some entry in wanted; [entry.direction, entry.traffic] == kind})
])

_some(ranges) := concat(", ", ranges) if {
	count(ranges) <= 3
} else := $"{ranges[0]} and {count(ranges) - 1} more"

_side := {"ingress": "from", "egress": "to"}

_what(flow) := "all protocols" if {
	flow.protocol < 0
} else := reach.describe(flow)

_advice(wanted) := concat("\n", array.flatten([
	$"Admit {_summary(wanted)}.",
	$"For new machines, add to the OpenStackCluster's {machines.node_rules_field}:",
	sort({_spec_rule(entry) | some entry in wanted}),
])) if {
	count(machines.managed_groups) > 0
} else := $"Admit {_summary(wanted)}. New nodes will need it in a group that their template names."

_spec_rule(entry) := concat("", ["- {", concat(", ", array.flatten([$"name: {name}", fields, remote.text])), "}"]) if {
	rule := _rule(entry, "")
	remote := _spec_remote(entry)
	words := lower($"{entry.direction} {_what(entry.traffic)} {remote.name}")
	name := trim(regex.replace(words, `[^a-z0-9]+`, "-"), "-")
	fields := [$"{spelled}: {value}" |
		some [field, spelled] in [
			["direction", "direction"], ["ethertype", "etherType"], ["protocol", "protocol"],
			["port_range_min", "portRangeMin"], ["port_range_max", "portRangeMax"],
		]
		value := json.marshal(rule[field])
	]
}

_spec_remote(entry) := {"name": name, "text": $"remoteManagedGroups: {json.marshal(entry.roles)}"} if {
	roles := concat(" ", entry.roles)
	name := $"{roles} v{ip.family(entry.range)}"
} else := {"name": entry.range, "text": $"remoteIPPrefix: {json.marshal(entry.range)}"}
