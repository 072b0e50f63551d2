# METADATA
# title: Cluster API has left no security group or floating IP of the cluster
# description: >-
#   In cleanup, finds the security groups on no port, and the floating IPs attached to nothing, that Cluster API made
#   for the cluster. While the OpenStackCluster exists, they are left to Cluster API.
# custom:
#   severity: warning
#   requires: [openstack.security_groups]
#   cleanup: only
#   optional: [kubernetes.openstack*]
#   why: >-
#     They use quota, and a new cluster of the same name would take over the groups.
#   fix: >-
#     Delete the groups (delete). They need --claim ID unless Cluster API made the network under the same name.
#     A floating IP always needs --claim ID (release-ips).
package rules.leftovers.cluster_api

import data.lib.cloud
import data.lib.formats
import data.lib.internal.owners
import data.lib.internal.owners.claims
import data.lib.internal.owners.clusters
import data.lib.internal.owners.uses
import data.lib.lifecycle
import data.lib.reach

findings contains finding if {
	some id, group in _groups

	finding := object.union(_group_fix(group), {
		"subject": cloud.ref("SecurityGroup", group),
		"cause": "A security group that Cluster API made is unused",
		"message": $"Cluster API made it for cluster {formats.cluster_api_group(group)}, and no port has it",
		"evidence": {"network_description": clusters.to_clean.network_names, "claimed": claims.has(id)},
	})
}

findings contains finding if {
	some id, address in uses.floating_ips
	cluster := formats.cluster_api(address.description)
	_may_be_the_cluster(cluster, id)
	not cluster in clusters.recorded_names
	not clusters.marked_servers[cluster]
	uses.unused_address(address)
	not lifecycle.recent(address.created_at)

	finding := object.union(_address_fix(address), {
		"subject": cloud.ref("FloatingIP", address),
		"cause": "A floating IP that Cluster API made is unused",
		"message": $"Cluster API made it for cluster {cluster}, and it is attached to nothing",
		"evidence": {"description": address.description, "claimed": claims.has(id)},
	})
}

_groups := {id: group |
	some id, group in cloud.groups
	_may_be_the_cluster(formats.cluster_api_group(group), id)
	not lifecycle.recent(group.created_at)
	not owners.group_use(id)
}

_may_be_the_cluster(name, _) if name in clusters.to_clean.names

_may_be_the_cluster(name, _) if {
	clusters.fits(name, clusters.to_clean.name)
	count(clusters.to_clean.network_names) == 0
}

_may_be_the_cluster(name, id) if {
	clusters.fits(name, clusters.to_clean.name)
	claims.has(id)
}

_deletable := {id | some id, _ in _groups; not owners.why_keep(owners.group(id))}

# The groups name each other in their rules, and a group is deleted only when no other group's rule names it.
_group_fix(group) := {"advice": "Delete it.", "actions": array.concat(removals, [deletion])} if {
	group.id in _deletable
	removals := [_rule_removal(other, rule) |
		some id in (_deletable - {group.id})
		other := _groups[id]
		some rule in other.security_group_rules
		rule.remote_group_id == group.id
	]
	deletion := {"verb": "security-group.delete", "target": cloud.ref("SecurityGroup", group)}
} else := {"severity": "info", "advice": $"Only the names link these groups to the cluster. To delete them, pass --claim {_unproven}."}

_unproven := concat(",", object.keys(_groups) - _deletable)

_rule_removal(group, rule) := {
	"verb": "security-group.remove-rule", "target": cloud.ref("SecurityGroup", group),
	"params": {"id": rule.id, "unattached": count([port | some port in reach.members[group.id]]) == 0}, "needs": ["delete"],
}

_address_fix(address) := {
	"severity": "info",
	"advice": $"An API server's address is often kept on purpose. To release it, pass --claim {address.id} --allow release-ips.",
} if {
	owners.why_keep(owners.floating_ip(address.id))
} else := {
	"advice": "You cannot get a released address back.",
	"actions": [{"verb": "floating-ip.delete", "target": cloud.ref("FloatingIP", address)}],
}
