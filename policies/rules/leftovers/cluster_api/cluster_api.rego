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
import data.lib.internal.leftovers
import data.lib.internal.teardown
import data.lib.lifecycle
import data.lib.members
import data.lib.reach
import data.lib.settings

findings contains finding if {
	some id, group in _groups

	finding := object.union(_group_fix(group), {
		"subject": cloud.ref("SecurityGroup", group),
		"cause": "A security group that Cluster API made is unused",
		"message": $"Cluster API made it for cluster {formats.cluster_api_group(group)}, and no port has it",
		"evidence": {"network_description": teardown.cluster_api_names_of_network, "claimed": id in settings.claims},
	})
}

findings contains finding if {
	some address in input.openstack.floatingips
	cluster := formats.cluster_api(address.description)
	_is_the_deleted_cluster(cluster, address.id)
	leftovers.unused_address(address)

	finding := object.union(_address_fix(address), {
		"subject": cloud.ref("FloatingIP", address),
		"cause": "A floating IP that Cluster API made is unused",
		"message": $"Cluster API made it for cluster {cluster}, and it is attached to nothing",
		"evidence": {"description": address.description, "claimed": address.id in settings.claims},
	})
}

_groups := {id: group |
	some id, group in cloud.groups
	_is_the_deleted_cluster(formats.cluster_api_group(group), id)
	not lifecycle.recent(group.created_at)
	{port.id | some port in reach.members[id]} - leftovers.ports == set()
}

_is_the_deleted_cluster(name, id) if {
	teardown.fits_name(name)
	_fits_network(name, id)
	not name in _existing_clusters
	not name in _clusters_with_servers
}

_fits_network(name, _) if name in teardown.cluster_api_names

_fits_network(_, _) if count(teardown.cluster_api_names_of_network) == 0

_fits_network(_, id) if id in settings.claims

_existing_clusters := {$"{resource.metadata.namespace}-{name}" |
	some resource in input.kubernetes.openstackclusters
	name := object.get(resource.metadata, ["labels", "cluster.x-k8s.io/cluster-name"], resource.metadata.name)
}

# A running cluster's bastion group is often on no port.
_clusters_with_servers := {name |
	some id, group in cloud.groups
	name := formats.cluster_api_group(group)
	some port in reach.members[id]
	members.port_server[port.id]
}

_deletable := {id | some id, group in _groups; _proven(group)}

_proven(group) if group.id in settings.claims

_proven(group) if formats.cluster_api_group(group) in teardown.cluster_api_names_of_network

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
	"advice": "You cannot get a released address back.",
	"actions": [{"verb": "floating-ip.delete", "target": cloud.ref("FloatingIP", address)}],
} if {
	address.id in settings.claims
} else := {
	"severity": "info",
	"advice": $"An API server's address is often kept on purpose. To release it, pass --claim {address.id} --allow release-ips.",
}
