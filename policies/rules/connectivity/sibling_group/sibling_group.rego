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
#     The group is added and the port's others are kept (safe). It is disruptive if the port has no group at all,
#     or if the group would open a port with a floating IP to the internet.
package rules.connectivity.sibling_group

import data.lib.admit
import data.lib.cloud
import data.lib.flows
import data.lib.formats
import data.lib.internal.lists
import data.lib.internal.port_groups
import data.lib.internal.siblings
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.reach
import data.lib.services
import data.lib.suggest

findings contains lifecycle.for_node(name, finding) if {
	some port_id, group_ids in _lacking
	port := cloud.ports[port_id]
	name := siblings.node_of[port_id]
	cleared := {rule: nodes_blocked |
		some rule, _ in _flows
		nodes_blocked := _cleared(rule, port_id, group_ids)
		nodes_blocked != set()
	}
	count(cleared) > 0
	labels := lists.brief({cloud.label(cloud.groups[id]) | some id in group_ids}, 3)
	finding := {
		"subject": nodes.ref(name),
		"key": port_id,
		"cause": "The node lacks a security group that its siblings have",
		"message": $"port {cloud.label(port)} lacks security group {labels}, which similar nodes have, so the cluster's traffic is blocked",
		"evidence": {"port": port_id, "missing": group_ids, "attached": port.security_groups},
		"advice": suggest.commands(
			"Add the group to the port, and to whatever created this server.",
			[["openstack", "port", "set", ["--security-group", id], "--", port_id] | some id in group_ids],
		),
		"actions": [_attach(port, id) | some id in group_ids],
		"explains": array.concat(
			[{"rule": rule, "subject": nodes.ref(other)} | some rule, others in cleared; some other in others],
			[{"rule": "connectivity/nodeport-traffic", "subject": services.ref(key)} | some key in _services_admitted(port, group_ids)],
		),
	}
}

_flows := {
	"connectivity/pod-traffic": flows.pod,
	"connectivity/node-traffic": flows.node,
	"connectivity/cni-traffic": flows.cni_own,
}

# The set of groups that each port lacks, by its ID.
_lacking := {port_id: group_ids |
	some port_id in {each.port_id | some each in _gaps}
	group_ids := {each.group_id | some each in _gaps; each.port_id == port_id}
}

# At least half of the siblings have the group, and at least two nodes in all.
_gaps := [{"port_id": port_id, "group_id": group_id} |
	some ids in siblings.port_sets
	some group_id in _groups_of(ids)
	count(reach.members[group_id]) * 2 >= count(ids)
	_is_candidate(group_id)
	having := ids & _ports_of(group_id)
	count(having) * 2 >= count(ids)
	some port_id in (ids - having)
	_node_count(group_id) > 1
	_can_take(cloud.ports[port_id], cloud.groups[group_id])
]

_is_candidate(group_id) if {
	count(reach.members[group_id]) > 1
	not group_id in admit.own_groups
	not formats.load_balancer_group(cloud.groups[group_id])
}

_groups_of(port_ids) := {group_id | some id in port_ids; some group_id in cloud.ports[id].security_groups}

_ports_of(group_id) := {port.id | some port in reach.members[group_id]}

_node_count(group_id) := count([id | some id in _ports_of(group_id); siblings.node_of[id]])

_described := {entry.port.id | some entry in port_groups.ports}

# A write would drop a group that cannot be read, and Neutron cannot mix stateful and stateless groups on a port.
_can_take(port, group) if {
	reach.filtered(port)
	not port.id in _described
	every id in port.security_groups {
		object.get(cloud.groups[id], "stateful", true) == object.get(group, "stateful", true)
	}
}

# The Nodes on which the groups would clear everything that one rule finds. Where they would clear only a part,
# that rule's own repair must run.
# regal ignore:prefer-some-in-iteration
_cleared(rule, port_id, group_ids) := {siblings.node_of[id] |
	some id in _affected(port_id)
	every failure in _failures_at[$"{rule} {id}"] {
		_is_cleared(failure, id, port_id, group_ids)
	}
}

# The port itself, and the ports that block just one of its addresses.
_affected(port_id) := {port_id} | {id | some address in _addresses(port_id); some id in _blocking[address]}

_addresses(port_id) := {ip.cidr(fixed.ip_address) | some fixed in cloud.ports[port_id].fixed_ips}

_blocked_peers := [{"peer": each.gaps[0].peers[0], "port_id": each.port_id} | some each in _failed]

_blocking := {peer: ids |
	some peer in {each.peer | some each in _blocked_peers}
	ids := {each.port_id | some each in _blocked_peers; each.peer == peer}
}

_failed := [{"place": $"{rule} {id}", "port_id": id, "need": flow.need, "gaps": verdict.gaps} |
	some rule, listed in _flows
	some flow in listed
	flow.severity != "info"
	some id, verdict in reach.failures(flow.port_ids, flow.need)
	verdict.reason in {"rules", "no-groups"}
]

_failures_at := {place: found |
	some place in {each.place | some each in _failed}
	found := [each | some each in _failed; each.place == place]
}

_is_cleared(failure, id, port_id, group_ids) if {
	id == port_id
	reach.admits_with(group_ids, port_id, failure.need).verdict == "allowed"
}

# Another port blocks only this one's addresses, and has a rule for one of the groups as its remote.
_is_cleared(failure, id, port_id, group_ids) if {
	id != port_id
	every gap in failure.gaps {
		{peer | some peer in gap.peers} - _addresses(port_id) == set()
		_admits_members(cloud.ports[id].security_groups, object.remove(gap, ["peers"]), ip.family(gap.peers[0]), group_ids)
	}
}

_admits_members(attached, gap, family, group_ids) if {
	some rule in reach.rules_matching(attached, gap.direction, ip.anywhere[family], gap)
	rule.remote_group_id in group_ids
}

_services_admitted(port, group_ids) := {key |
	some key, service in services.handled
	some entry in service.spec.ports
	flow := reach.traffic(lower(object.get(entry, "protocol", "TCP")), entry.nodePort, entry.nodePort)
	reach.rules_matching(group_ids, "ingress", ip.anywhere[4], flow) != []
	not _has_own_group(port, service)
}

_has_own_group(port, service) if {
	some id in port.security_groups
	formats.group(cloud.groups[id]).uid == service.metadata.uid
}

_attach(port, group_id) := {
	"verb": "port.add-security-group", "target": cloud.ref("Port", port), "params": {"id": group_id},
	"needs": ["disruptive" | _undoes_a_choice(port, group_id)],
}

_undoes_a_choice(port, group_id) if {
	port.security_groups == []
} else if {
	reach.floating_by_port[port.id]
	some rule in cloud.groups[group_id].security_group_rules
	rule.direction == "ingress"
	not is_string(rule.remote_group_id)
	object.get(rule, "remote_ip_prefix", null) in {null, ip.anywhere[4]}
}
