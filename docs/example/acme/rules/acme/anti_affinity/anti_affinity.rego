# METADATA
# title: Control-plane servers are in an anti-affinity group
# description: Finds a control-plane server that shares no anti-affinity server group with the other control-plane servers.
# custom:
#   severity: warning
#   requires: [kubernetes.nodes, openstack.servers]
#   optional: [openstack.server_groups]
#   shown_in: [nodes]
#   why: Nova may put the servers on one hypervisor. If that hypervisor fails, etcd loses its quorum.
#   fix: A server cannot join a group later. Set the server group in the machine template, and replace the server.
package rules.acme.anti_affinity

import data.lib.cloud
import data.lib.nodes

control_plane := {server.id: server |
	some name, node in nodes.by_name
	node.metadata.labels["node-role.kubernetes.io/control-plane"]
	server := nodes.server[name]
}

# For each group that keeps its members apart, the control-plane servers among them.
separated contains {id | some id in group.members; control_plane[id]} if {
	some group in input.openstack.server_groups
	is_anti_affinity(group)
}

findings contains finding if {
	# An older snapshot has no server groups. The report then has a notice, and this rule says nothing.
	input.openstack.server_groups
	count(control_plane) > 1

	some server in control_plane
	not is_separated(server.id)

	finding := {
		"subject": cloud.ref("Server", server),
		"cause": "A control-plane server is in no anti-affinity group with the others",
		"message": "Nova may run this control-plane server on the same hypervisor as another",
	}
}

is_anti_affinity(group) if group.policy == "anti-affinity"

# Nova's API gave a list of policies before version 2.64.
is_anti_affinity(group) if "anti-affinity" in group.policies

# The server's group holds most of the control plane.
is_separated(id) if {
	some members in separated
	id in members
	2 * count(members) > count(control_plane)
}
