# METADATA
# title: Every lb-sg- group of ours has its Service
# description: >-
#   Finds an lb-sg- group whose Service is gone, and that its ports or rules show to be ours. A group on any port
#   that is not one of our nodes' is foreign. In cleanup, it also finds the group that the plugin made for the cluster.
# custom:
#   severity: warning
#   requires: [kubernetes.services, openstack.security_groups]
#   cleanup: also
#   why: >-
#     It keeps a node port open for whichever Service gets that port next, and uses up the quota of groups and
#     rules.
#   fix: >-
#     Take it off the nodes' ports and delete it (delete).
package rules.leftovers.security_group

import data.lib.cloud
import data.lib.formats
import data.lib.internal.leftovers
import data.lib.internal.owners
import data.lib.internal.peers
import data.lib.internal.service_groups
import data.lib.internal.teardown
import data.lib.lifecycle
import data.lib.ownership

findings contains finding if {
	count(_peer_problems) == 0
	some id in _ours
	owner := owners.group(id)
	group := cloud.ref("SecurityGroup", cloud.groups[id])
	ports := service_groups.ports[id]
	actions := array.concat(
		[{"verb": "port.remove-security-group", "target": cloud.ref("Port", cloud.ports[port]), "params": {"id": id}} | some port in ports],
		[{"verb": "security-group.delete", "target": group}],
	)

	finding := object.union(leftovers.fix(owner, "Delete the security group. The cloud controller does not delete it any more.", actions), {
		"subject": group,
		"cause": "The Service of an lb-sg- group is gone",
		"message": $"its Service is gone, and {min(owner.for)}",
		"evidence": {"service": service_groups.by_id[id].key, "service_uid": service_groups.by_id[id].uid, "for": min(owner.for), "ports": ports},
	})
}

findings contains finding if {
	teardown.active
	some id, group in cloud.groups
	formats.plugin_group(group)
	owners.group(id).verdict == "ours"
	not owners.group_use(id)

	finding := {
		"subject": cloud.ref("SecurityGroup", group),
		"cause": "The plugin's own group has outlived its cluster",
		"message": "the plugin made it for this cluster, and no server has it",
		"evidence": {"description": group.description},
		"advice": "Delete the security group.",
		"actions": [{"verb": "security-group.delete", "target": cloud.ref("SecurityGroup", group)}],
	}
}

# No network waits for a group, so a doubt about one does not leave a cleanup unproven.
findings contains finding if {
	teardown.active
	some id in _doubtful

	finding := {
		"subject": cloud.ref("SecurityGroup", cloud.groups[id]),
		"severity": "info",
		"cause": "An unused lb-sg- group may be the cluster's",
		"message": "it is on no port, and only its description says that it is this cluster's",
		"evidence": {"description": cloud.groups[id].description, "ranges": owners.group_ranges(id)},
		"advice": $"If it is this cluster's, run cleanup with --claim {id}.",
	}
}

skipped contains $"security group {name} is unused, and only its name links it to this cluster; to delete it, pass --claim {id}" if {
	not teardown.active
	some id in _doubtful
	name := cloud.groups[id].name
}

skipped contains "an unused lb-sg- group seems to be ours, but our cluster name is not known; pass --cluster-name" if {
	not ownership.cluster_name
	some id in _abandoned
	not id in _ours
	count(owners.group_ranges(id) & owners.our_subnet_ranges) > 0
}

skipped contains $"a peer may have the Service of an lb-sg- group, but {problem}" if {
	count(_ours) > 0
	some problem in _peer_problems
}

_peer_problems := peers.problems("kubernetes.services")

_abandoned := {id | some id in owners.abandoned_groups; not lifecycle.recent(cloud.groups[id].created_at); not _named_otherwise(id)}

_ours := {id | some id in _abandoned; owners.group(id).verdict == "ours"}

_doubtful := {id | some id in (_abandoned - _ours); service_groups.by_id[id].cluster == ownership.cluster_name; not _points_elsewhere(id)}

_named_otherwise(id) if {
	service_groups.by_id[id].cluster != ownership.cluster_name
	count(service_groups.servers[id]) == 0
}

_points_elsewhere(id) if owners.group_serves(id, "others")

_points_elsewhere(id) if {
	count(owners.our_subnet_ranges) > 0
	count(owners.group_ranges(id) & owners.our_subnet_ranges) == 0
	count(owners.group_ranges(id) - {"0.0.0.0/0", "::/0"}) > 0
}
