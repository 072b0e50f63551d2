# METADATA
# title: The plugin's own security group is still needed
# description: >-
#   Finds the group that a repair made, once other groups admit all that it does on each of its ports, and no rule names it.
#   A managed group of Cluster API counts only while the OpenStackCluster is read, and declares every rule that was added there.
# custom:
#   severity: info
#   requires: [openstack.ports, openstack.security_groups]
#   optional: [kubernetes.*, openstack.*]
#   why: The lasting fix is in place, and the group is a resource that your code does not know.
#   fix: Have it taken off its ports and deleted (delete), by naming this rule in `--rule`.
package rules.leftovers.repair_group

import data.lib.cloud
import data.lib.internal.handover
import data.lib.internal.owners
import data.lib.lifecycle
import data.lib.reach
import data.lib.suggest

findings contains lifecycle.for_cluster(finding) if {
	some id in handover.spare
	owners.group(id).verdict == "ours"
	group := cloud.ref("SecurityGroup", cloud.groups[id])
	ports := object.get(reach.members, id, [])
	finding := {
		"subject": group,
		"cause": "The plugin's own group is no longer needed",
		"message": $"the plugin's own group is no longer needed, because {_reason(ports)}",
		"evidence": {"ports": [port.id | some port in ports]},
		"advice": suggest.command("Remove the group:", _removal),
		"actions": array.concat(
			[{"verb": "port.remove-security-group", "target": cloud.ref("Port", port), "params": {"id": id}} | some port in ports],
			[{"verb": "security-group.delete", "target": group}],
		),
	}
}

_reason(ports) := "no port has it" if {
	ports == []
} else := "the other groups of its ports admit all that it does"

_removal := ["kubectl", "openstack", "reconcile", ["--rule", "leftovers/repair-group"], ["--allow", "delete"], "--apply"]
