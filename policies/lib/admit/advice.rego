# The advice for a missing rule: what to admit now, and where the change lasts.
package lib.admit

import data.lib.installers
import data.lib.internal.managed_rules
import data.lib.internal.port_groups
import data.lib.lists
import data.lib.machines
import data.lib.reach

_no_uid := "The plugin can add the rule once it may read the namespace kube-system, whose UID marks the plugin's group."

_unreadable := "The plugin does not change this port, because a write would drop a security group that it cannot read."

_by_hand(wanted) := $"Admit {_summary(wanted)} in a security group on the port."

# Lines after the first are printed as they are, to paste. A rule in the OpenStackCluster reaches only the ports with a managed group.
_advice(port_id, wanted) := $"Admit {_summary(wanted)}. First give each port its managed group, which may admit this already." if {
	_lacks_managed_group
} else := $"Admit {_summary(wanted)}. This port has no managed group, so the rule lasts only in a group that its template names." if {
	count(_managed_groups) > 0
	port_groups.by_port[port_id].wanted & _managed_groups == set()
} else := concat("\n", array.flatten([
	$"Admit {_summary(wanted)}.",
	$"For new machines, add to the OpenStackCluster's {machines.node_rules_field}:",
	_spec_lines({_rule(entry, "") | some entry in wanted}),
])) if {
	managed_rules.writable
} else := trim_space($"Admit {_summary(wanted)}. {installers.lasting_fix("rule")} {installers.current.reverts}")

# METADATA
# custom:
#   optional: [kubernetes.*]
_lacks_managed_group if {
	some entry in port_groups.ports
	entry.owner.role != "bastion"
	some id in (entry.wanted & _managed_groups)
	not id in entry.port.security_groups
}

# regal ignore:prefer-some-in-iteration
_summary(wanted) := concat("; ", [$"{_what(traffic)} {_side[direction]} {lists.brief(ranges, 3)}" |
	some [direction, traffic] in {[entry.direction, entry.traffic] | some entry in wanted}
	ranges := {entry.range | some entry in wanted; [entry.direction, entry.traffic] == [direction, traffic]}
])

_side := {"ingress": "from", "egress": "to"}

_what(traffic) := "all protocols" if {
	traffic.protocol < 0
} else := reach.describe(traffic)

_spec_lines(rules) := sort({_spec_line(managed_rules.entry(rule, rules)) | some rule in rules})

_spec_line(entry) := concat("", ["- {", concat(", ", array.concat([$"name: {entry.name}"], fields)), "}"]) if {
	names := array.concat([name | some [name, _] in managed_rules.traffic_fields], ["remoteIPPrefix", "remoteManagedGroups"])
	fields := [$"{name}: {value}" | some name in names; value := json.marshal(entry[name])]
}
