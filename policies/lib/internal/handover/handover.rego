# What the plugin's own group still does. The lasting fix prints just that, and once nothing is left, the group may go.
# METADATA
# description: A list that is unknown shows nothing to be admitted, and so keeps the group.
# custom:
#   optional: [kubernetes.*, openstack.*]
package lib.internal.handover

import data.lib.admit
import data.lib.cloud
import data.lib.formats
import data.lib.installers
import data.lib.internal.managed_rules
import data.lib.internal.sharing
import data.lib.internal.teardown
import data.lib.reach
import data.lib.sources

# The IDs of the plugin's groups without which every packet surely passes as it does now.
spare contains id if {
	some id in admit.own_groups
	_is_spare(id)
}

_is_spare(id) if {
	not teardown.active
	_unknown == set()
	sharing.private_group(id)
	_naming(id) == set()
	every rule in cloud.groups[id].security_group_rules {
		needing(id, rule) == set()
	}
}

# Why one of the plugin's groups is not in `spare`.
why_needed(id) := sources.problem(min(_unknown)) if {
	_unknown != set()
} else := $"a rule of security group {min(_naming(id))} names it" if {
	_naming(id) != set()
} else := $"no lasting rule on port {cloud.label(cloud.ports[min(ports)])} admits all that the group does" if {
	ports := {port_id | some rule in cloud.groups[id].security_group_rules; some port_id in needing(id, rule)}
	ports != set()
} else := "not all of its ports can be seen"

# The IDs of the ports of a group on which nothing else that lasts is shown to admit all that one of its rules does.
needing(id, rule) := {port.id | some port in reach.members[id]; not admitted(rule, port.security_groups)}

# Those of the groups that will stay as they are surely admit all that the rule may.
admitted(rule, group_ids) if reach.beyond(_opening(rule), [id | some id in group_ids; _stays(id)], []) == []

# A controller deletes the rules that others add to this group.
reverted(id) if id in managed_rules.groups

reverted(id) if formats.group_controller(cloud.groups[id]) == "cluster-api"

reverted(id) if installers.removes_added_rules(cloud.groups[id])

_unknown := {name | some name in ["openstack.ports", "openstack.security_groups", "openstack.rbac_policies"]; sources.unknown(name)}

_naming(id) := {cloud.label(group) |
	some group in object.remove(cloud.groups, {id})
	id in {rule.remote_group_id | some rule in group.security_group_rules}
}

# The members of a remote group are not all known, so such a rule is taken to admit everyone.
_opening(rule) := reach.opening(object.remove(rule, {"remote_group_id"}), [])

# A Service's group goes with the Service, and nothing shows which of its rules the controller will delete at its next sync.
_stays(id) if {
	not formats.plugin_group(cloud.groups[id])
	not formats.load_balancer_group(cloud.groups[id])
	not reverted(id)
}

_stays(id) if managed_rules.settled(id)
