# METADATA
# title: A node's port has the security groups of its siblings
# description: |
#   Finds a node whose port lacks a security group that most nodes of its role and pool have, where the cluster's own
#   traffic is blocked for lack of it. Ports that a Machine describes are left to connectivity/missing-port-group.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports, openstack.security_groups]
#   optional: [kubernetes.services]
#   why: |
#     A port that is made again, or a server that is rebuilt or added by hand, gets only the group `default`.
#     One missing group then shows as many blocked connections.
#   fix: |
#     The fewest groups that clear the blocked traffic are added, and the port's others are kept (safe). That is disruptive
#     if a group admits more than the cluster's own nodes and pods, or if the node looks isolated on purpose.
package rules.connectivity.sibling_group

import data.lib.admit
import data.lib.cloud
import data.lib.formats
import data.lib.internal.clearing
import data.lib.internal.gates
import data.lib.internal.port_groups
import data.lib.internal.restrictions
import data.lib.internal.siblings
import data.lib.lifecycle
import data.lib.lists
import data.lib.nodes
import data.lib.reach
import data.lib.suggest

findings contains lifecycle.for_node(name, finding) if {
	some port_id, lacking in _lacking
	port := cloud.ports[port_id]
	name := siblings.node_of[port_id]
	cleared := clearing.traffic(port_id, lacking)
	cleared != set()
	group_ids := _fewest(port_id, lacking)
	labels := lists.brief({cloud.label(cloud.groups[id]) | some id in group_ids}, 3)
	finding := {
		"subject": nodes.ref(name),
		"key": port_id,
		"cause": "The node lacks a security group that its siblings have",
		"message": $"port {cloud.label(port)} lacks security group {labels}, which similar nodes have, so the cluster's traffic is blocked",
		"evidence": {"port": port_id, "missing": group_ids, "attached": port.security_groups},
		"advice": suggest.commands(
			$"{restrictions.caution(port_id)}Add the group to the port, and to whatever created this server.",
			[["openstack", "port", "set", ["--security-group", id], "--", port_id] | some id in group_ids],
		),
		"actions": [{"verb": "port.add-security-group", "target": cloud.ref("Port", port), "params": {"id": id}} | some id in group_ids],
		"explains": sort(cleared | clearing.node_ports(port, group_ids)),
	}
}

# The siblings may also have groups for other purposes. Those that admit only what the cluster needs come first.
_fewest(port_id, lacking) := lacking if {
	count(lacking) == 1
} else := group_ids if {
	group_ids := _enough(port_id, lacking, {id | some id in lacking; gates.admits_only_needed(port_id, id)})
} else := _enough(port_id, lacking, lacking)

# The smallest choice among the candidates that clears as much as all of the lacking groups.
_enough(port_id, lacking, candidates) := min(enough) if {
	enough := {{id} | some id in candidates; _does_as_much(port_id, lacking, {id})}
	enough != set()
} else := min(enough) if {
	enough := {{one, other} | some one in candidates; some other in candidates; one < other; _does_as_much(port_id, lacking, {one, other})}
	enough != set()
} else := vital if {
	vital := {id | some id in candidates; not _does_as_much(port_id, lacking, candidates - {id})}
	_does_as_much(port_id, lacking, vital)
} else := candidates if {
	_does_as_much(port_id, lacking, candidates)
}

_does_as_much(port_id, lacking, group_ids) if clearing.traffic(port_id, group_ids) == clearing.traffic(port_id, lacking)

# The set of groups that each port lacks, by its ID.
_lacking := {port_id: group_ids |
	some port_id in {each.port_id | some each in _gaps}
	group_ids := {each.group_id | some each in _gaps; each.port_id == port_id}
}

# At least half of the siblings have the group, and at least two nodes in all.
_gaps := [{"port_id": port_id, "group_id": group_id} |
	some number, ids in siblings.port_sets
	some group_id in siblings.groups_of(number)
	_is_candidate(group_id)
	siblings.having(number, group_id) * 2 >= count(ids)
	some port_id in (ids - _ports_of(group_id))
	_node_count(group_id) > 1
	_can_take(cloud.ports[port_id], cloud.groups[group_id])
]

_is_candidate(group_id) if {
	count(reach.members[group_id]) > 1
	not group_id in admit.own_groups
	not formats.load_balancer_group(cloud.groups[group_id])
}

_ports_of(group_id) := {port.id | some port in reach.members[group_id]}

_node_count(group_id) := count([id | some id in _ports_of(group_id); siblings.node_of[id]])

# A write would drop a group that cannot be read, and Neutron cannot mix stateful and stateless groups on a port.
_can_take(port, group) if {
	reach.filtered(port)
	not port_groups.by_port[port.id]
	every id in port.security_groups {
		object.get(cloud.groups[id], "stateful", true) == object.get(group, "stateful", true)
	}
}
