# Whether a security group can come off a port without harm to the cluster's own traffic.
package lib.flows

import data.lib.cloud
import data.lib.pods
import data.lib.reach

# METADATA
# description: |
#   Every flow is known, and surely passes without the group: on this port, and on the ports whose rules name the group.
#   It says nothing of traffic from outside the cluster.
survives_without(port_id, group_id) if {
	count(pods.doubts | cni_doubts) == 0
	not _fails_without(group_id, port_id)
	not _needed_as_remote_group(group_id)
}

_needed_as_remote_group(group_id) if {
	some naming_id in _groups_naming[group_id]
	some port in reach.members[naming_id]
	_fails_without(group_id, port.id)
} else := false

_fails_without(group_id, port_id) if {
	some flow in _all_flows
	flow.ports[port_id]
	reach.admits_without(group_id, port_id, flow.need).reason
	not _minor_and_blocked_anyway(flow.severity, reach.admits(port_id, flow.need))
}

_minor_and_blocked_anyway("info", verdict) if verdict.reason

_all_flows := array.flatten([pod, node, cni_own])

_remote_groups := [{"named": rule.remote_group_id, "by": group.id} |
	some group in cloud.groups
	some rule in group.security_group_rules
	is_string(rule.remote_group_id)
]

# The IDs of the groups that have a rule with this remote group, by its ID.
_groups_naming := {named: ids |
	some {"named": named, "by": _} in _remote_groups
	ids := {entry.by | some entry in _remote_groups; entry.named == named}
}
