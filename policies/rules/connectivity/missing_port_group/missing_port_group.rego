# METADATA
# title: Machines' ports have the security groups that their specs name
# description: |
#   Finds a port that lacks a group which Cluster API or OpenShift wants on it: the managed control-plane,
#   worker or bastion group, or one that the machine or the port names by ID or by filter.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports, openstack.security_groups]
#   why: |
#     Providers set a port's groups only when they create it, so a group that was removed, made again or
#     switched on later never comes back, and the traffic that it admits is dropped.
#   fix: |
#     The group is added and the port's others are kept (safe). No provider takes it off again.
#     That is disruptive if the node looks isolated on purpose.
package rules.connectivity.missing_port_group

import data.lib.cloud
import data.lib.internal.clearing
import data.lib.internal.port_groups
import data.lib.internal.restrictions
import data.lib.machines

not_applicable if count(machines.by_key) + count(machines.doubts) == 0

findings contains port_groups.for_owner(entry.owner, object.union(finding, _remedy(entry, group))) if {
	some entry in _short
	some id in entry.wanted
	not id in entry.port.security_groups
	group := cloud.groups[id]
	finding := {
		"subject": cloud.ref("Port", entry.port),
		"key": id,
		"cause": "The port lacks a security group that its machine asks for",
		"message": $"the port lacks security group {cloud.label(group)}, which {entry.owner.label} asks for",
		"evidence": {"owner": entry.owner.key, "wanted": entry.wanted, "attached": entry.port.security_groups},
		"explains": _effects(entry),
	}
}

findings contains port_groups.for_owner(entry.owner, finding) if {
	some entry in _short
	some named in (_dead(entry) | {filter | some filter in entry.unresolved; not _has_unreadable(entry.port)})
	finding := {
		"subject": cloud.ref("Port", entry.port),
		"key": named,
		"cause": "The machine asks for a security group that the project does not have",
		"message": $"{entry.owner.label} asks for security group {named}, and the project has no such group",
		"evidence": {"owner": entry.owner.key, "attached": entry.port.security_groups},
		"advice": _for_a_dead_group(entry.owner, named),
		"explains": [effect | machines.managed_groups[entry.owner.role] == named; some effect in _effects(entry)],
	}
}

skipped contains reason if some reason in port_groups.doubts

skipped contains $"a group on port {min(labels)} cannot be read, and may be one that its machine names" if {
	labels := {cloud.label(entry.port) |
		some entry in _short
		count(entry.unresolved) > 0
		_has_unreadable(entry.port)
	}
	count(labels) > 0
}

# The ports that lack a group, or whose spec names one that cannot be found.
_short := [entry |
	some entry in port_groups.ports
	(entry.wanted - {id | some id in entry.port.security_groups}) | entry.unresolved != set()
]

# METADATA
# description: The finding stands whether or not its effects can be worked out.
# custom:
#   optional: [kubernetes.*, openstack.*]
_effects(entry) := sort(union({clearing.traffic(entry.port.id, lacking), clearing.node_ports(entry.port, lacking), shared})) if {
	lacking := {id | some id in entry.wanted; not id in entry.port.security_groups; cloud.groups[id]}
	shared := {effect |
		managed := machines.managed_groups[entry.owner.role]
		entry.port.id in _without_managed[managed]
		true in {count(_without_managed[managed]) > 1, managed in _dead(entry)}
		some effect in clearing.traffic_with(entry.port.id, _without_managed[managed])
	}
}

_without_managed := {id: {entry.port.id | some entry in _short; id in entry.wanted; not id in entry.port.security_groups} |
	some id in machines.managed_groups
}

_for_a_dead_group(owner, id) := "That is the managed group. The provider makes it again at its next sync; then attach it to the ports." if {
	machines.managed_groups[owner.role] == id
} else := port_groups.lasting_fix("New machines will fail. Name a group that exists", owner, "GROUP-ID")

_dead(entry) := {id | some id in entry.wanted; not cloud.groups[id]; not id in entry.port.security_groups}

_has_unreadable(port) if {
	some id in port.security_groups
	not cloud.groups[id]
}

_remedy(entry, group) := {
	"advice": "Neutron cannot mix stateful and stateless groups on a port. First make all of the port's groups stateful, or all stateless.",
} if {
	some id in entry.port.security_groups
	object.get(cloud.groups[id], "stateful", true) != object.get(group, "stateful", true)
} else := {
	"advice": array.flatten([trim_space(restrictions.caution(entry.port.id)), _lasting(entry.owner, group.id)]),
	"actions": [{"verb": "port.add-security-group", "target": cloud.ref("Port", entry.port), "params": {"id": group.id}}],
}

_lasting(owner, id) := $"Add the group to the port. New machines get it from spec.managedSecurityGroups of OpenStackCluster {name}." if {
	machines.managed_groups[owner.role] == id
	name := machines.openstack_cluster.metadata.name
} else := "Add the group to the port. The machine's spec names the group, so new machines get it."
