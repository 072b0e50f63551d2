# A rule's *home* on a port is a group of that port in which the rule lasts, and admits nothing that a repair could not.
package views.lasting

import data.lib.cloud
import data.lib.formats
import data.lib.installers
import data.lib.internal.gates
import data.lib.internal.handover
import data.lib.internal.managed_rules
import data.lib.internal.occupants
import data.lib.internal.owners
import data.lib.internal.port_groups
import data.lib.internal.sharing
import data.lib.nodes
import data.lib.reach
import data.lib.sources

# The home of a want on each port that has one, by the port's ID. The group that serves most of the ports wins, and then the smallest.
_homes(format, want, spared) := {port_id: min(choices)[2] |
	ranks := {id: [0 - count(_members(id) & want.ports), count(_members(id)), id] |
		some id in _candidates(format, want.ports)
		_objection(id, want, spared) == ""
	}
	some port_id in want.ports
	choices := {ranks[id] | some id in cloud.ports[port_id].security_groups; _comes_with(port_id, id)}
}

# Why these ports have no home for a want.
_why_homeless(format, want, port_ids, spared) := min(reasons) if {
	reasons := {$"{_group_name(id)} {objection}" |
		some id in _candidates(format, port_ids)
		objection := _objection(id, want, spared)
		objection != ""
	}
	reasons != set()
} else := {
	"terraform": "they have no group that you manage and that a new node would get",
	"patch": "no OpenStackCluster that was read gives them a managed group",
}[format]

_candidates(format, port_ids) := {id | some port_id in port_ids; some id in cloud.ports[port_id].security_groups; _writes_to(format, id)}

_writes_to("patch", id) if id in managed_rules.groups

# Every new server gets `default`.
_writes_to("terraform", id) if {
	group := cloud.groups[id]
	group.name != "default"
	not formats.plugin_group(group)
	not formats.group_controller(group)
	not handover.reverted(id)
	{name | name := installers.maker(group)} - _leave_added_rules == set()
}

# Any other installer may restore its groups.
_leave_added_rules := {"gardener", "kubespray", "openshift"}

# The port that replaces this one has the group too, as far as a Machine shows.
_comes_with(port_id, _) if not port_groups.by_port[port_id]

_comes_with(port_id, id) if id in port_groups.by_port[port_id].wanted

_members(id) := {port.id | some port in reach.members[id]}

# Why a group cannot take a want's rule, or "". A bystander is a port that has the group and would gain what it did not ask for.
_objection(id, want, spared) := _not_ours_alone(id) if {
	_not_ours_alone(id) != ""
} else := $"is also on {_port_names(ports)}, whose finding is waived or held" if {
	ports := _bystanders(id, want) & spared
	ports != set()
} else := "" if {
	_excess(id, want) == ""
} else := "" if {
	# A managed group is on every port of its Machines, and there is no other home. The rule then needs a gate.
	id in managed_rules.groups
	_nodes_of(_bystanders(id, want)) - _nodes_of(want.ports) == set()
} else := $"is also on {_port_names(_bystanders(id, want))}, and {_excess(id, want)}"

# Why a repair could not give the rule to a group's bystanders without a gate, or "".
# A Machine that has no Node yet does not count, since it may be waiting for this very rule.
_excess(id, want) := "" if {
	_nodes_of(_bystanders(id, want)) == set()
} else := object.get(gates.reasons({"rule": _addition(_group_ref(id), want.rule)}), "rule", "")

_nodes_of(port_ids) := {name | some id in port_ids; some name in nodes.of_server[occupants.port_server[id]]}

_bystanders(id, want) := {port_id |
	some port_id in (_members(id) - want.ports)
	not handover.admitted(want.rule, cloud.ports[port_id].security_groups)
}

_not_ours_alone(id) := $"is also on {_port_names(others)}, which is no node's port" if {
	others := {port_id | some port_id in _members(id); not _is_ours(port_id)}
	others != set()
} else := "" if {
	owners.group(id).verdict == "ours"
	sharing.private_group(id)
	not sources.unknown("openstack.rbac_policies")
} else := "is not shown to be this cluster's alone"
