# METADATA
# title: Machines' ports have only the security groups that their specs name
# description: |
#   Finds a group on a machine's port that its spec does not name. The cloud controller's `lb-sg-` groups,
#   the ingress controller's and the plugin's own do not count.
# custom:
#   severity: info
#   requires: [kubernetes.nodes, openstack.ports, openstack.security_groups]
#   why: The machine that replaces this one will lack the group, and until then the group may open more than was meant.
#   fix: |
#     Name the group in the machine's template, or have it removed (disruptive) by naming this rule in `--rule`.
#     It is removed only if the cluster's own traffic still passes without it.
package rules.connectivity.extra_port_group

import data.lib.admit
import data.lib.cloud
import data.lib.flows
import data.lib.formats
import data.lib.internal.port_groups
import data.lib.machines

not_applicable if count(machines.by_key) + count(machines.doubts) == 0

findings contains port_groups.for_owner(entry.owner, object.union(finding, _remedy(entry, id))) if {
	some entry in port_groups.ports
	some id in _extra(entry)
	finding := {
		"subject": cloud.ref("Port", entry.port),
		"key": id,
		"cause": "The port has a security group that its machine does not name",
		"message": $"the port has security group {cloud.label(cloud.groups[id])}, which {entry.owner.label} does not name",
		"evidence": {"owner": entry.owner.key, "named": entry.named, "attached": entry.port.security_groups},
	}
}

skipped contains reason if some reason in port_groups.doubts

_extra(entry) := _beyond(entry.port.security_groups, entry.named)

_beyond(attached, named) := {id |
	some id in (({id | some id in attached} & _made_by_people) - named)
	not _by_default(named, cloud.groups[id])
}

_made_by_people := {id |
	some id, group in cloud.groups
	not id in admit.own_groups
	not formats.load_balancer_group(group)
}

# Neutron gives its default group to a port that asks for none.
_by_default(named, group) if {
	count(named) == 0
	group.name == "default"
}

# Two groups may each stand in for the other, so a port loses one at a time.
_remedy(entry, id) := {
	"advice": port_groups.lasting_fix("Cluster traffic does not need the group. To keep the group, name it", entry.owner, id),
	"actions": [{"verb": "port.remove-security-group", "target": cloud.ref("Port", entry.port), "params": {"id": id}}],
} if {
	id == min({other | some other in _extra(entry); _spare(entry, other)})
} else := {"advice": port_groups.lasting_fix("Cluster traffic may need the group. Name the group", entry.owner, id)}

# A spec that cannot be met may be what the group stands in for, and nothing models what a bastion needs.
_spare(entry, id) if {
	entry.owner.role != "bastion"
	count(entry.unresolved) == 0
	entry.wanted - {attached | some attached in entry.port.security_groups} == set()
	flows.survives_without(entry.port.id, id)
}
