# METADATA
# title: Change in progress
# description: |
#   What is joining, leaving or being built is not at fault until the grace period ends.
#   Time is the snapshot's, so a file gives the same answer on any day.
#   Machines that cannot be read count as none.
# custom:
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
package lib.lifecycle

import data.lib.machines
import data.lib.nodes
import data.lib.settings

# METADATA
# description: When the snapshot was taken.
now_ns := time.parse_rfc3339_ns(input.takenAt)

# METADATA
# description: A time as Kubernetes or any OpenStack service writes it. Undefined for null.
time_ns(text) := time.parse_rfc3339_ns(replace(text, " ", "T")) if {
	is_string(text)
	regex.match(`[T ].*(Z|[+-]\d\d:\d\d)$`, text)
} else := time.parse_rfc3339_ns($"{replace(text, " ", "T")}Z") if {
	is_string(text)
	text != ""
}

# METADATA
# description: The time lies within the grace period.
recent(text) if _recent_ns(time_ns(text))

# A clock that runs ahead of ours must not stretch a grace period of zero.
_recent_ns(since) if max([now_ns - since, 0]) < settings.grace_ns

# METADATA
# description: For each Node in transition, a phrase that says why.
node_transition := {name: _transition(name) | some name, _ in nodes.by_name}

# METADATA
# description: The names of the Nodes that are on their way out, for however long.
leaving := {name | some name, node in nodes.by_name; _leaving(name, node)}

# METADATA
# description: |
#   The finding as it stands for a settled Node, as info with no actions for one in transition,
#   and with no actions where its Machine is paused or stuck in deletion.
for_node(name, finding) := in_transition(node_transition[name], finding) if {
	node_transition[name]
} else := _without_actions(_not_to_change[machines.of_node[name].key], finding) if {
	_not_to_change[machines.of_node[name].key]
} else := finding

# METADATA
# description: As for_node, for the Machine with this key.
for_machine(key, finding) := in_transition(_machine_transition[key], finding) if {
	_machine_transition[key]
} else := for_node(machines.by_key[key].node_ref, finding) if {
	node_transition[machines.by_key[key].node_ref]
} else := _without_actions(_not_to_change[key], finding) if {
	_not_to_change[key]
} else := finding

# METADATA
# description: As for_node, for what belongs to our Cluster and to no Machine, such as its bastion.
for_cluster(finding) := in_transition("the cluster is being deleted", finding) if {
	recent(machines.cluster.metadata.deletionTimestamp)
} else := _without_actions("the cluster is being deleted", finding) if {
	machines.cluster.metadata.deletionTimestamp
} else := _without_actions("the cluster is paused", finding) if {
	machines.cluster_paused
} else := finding

# METADATA
# description: The finding as info with no actions, for a reason such as "the node is being deleted".
in_transition(reason, finding) := object.union(object.remove(finding, {"commands"}), {
	"severity": "info",
	"actions": [],
	"transition": reason,
	"advice": $"Wait and check again, because {reason}.",
})

_transition(name) := "the node is being deleted" if {
	recent(nodes.by_name[name].metadata.deletionTimestamp)
} else := "the autoscaler is removing the node" if {
	some taint in nodes.by_name[name].spec.taints
	taint.key == "ToBeDeletedByClusterAutoscaler"
	_recently_tainted(taint)
} else := "the node is joining" if {
	recent(nodes.by_name[name].metadata.creationTimestamp)
	_joining(nodes.by_name[name])
} else := "the node's server is being built or deleted" if {
	_changing(nodes.server[name])
	recent(nodes.server[name].updated)
} else := _machine_transition[machines.of_node[name].key]

_machine_transition := {key: _machine_change(machine) | some key, machine in machines.by_key}

_machine_change(machine) := "the machine is being deleted" if {
	recent(machines.deleted_at[machine.key])
} else := "the machine is being built" if {
	recent(machine.object.metadata.creationTimestamp)
	_building(object.get(machine.object, ["status", "phase"], ""), machine.node_ref)
}

_building(phase, _) if phase in {"Pending", "Provisioning", "Provisioned"}

_building("", "")

_not_to_change := object.union(
	{key: "the machine is being deleted" | some key, _ in machines.deleted_at},
	{key: "the machine or its cluster is paused" | some key in machines.paused},
)

_without_actions(reason, finding) := object.union(finding, {
	"actions": [],
	"advice": _after($"Nothing is changed while {reason}.", object.get(finding, "advice", "")),
}) if {
	count(finding.actions) > 0
} else := finding

_after(sentence, advice) := $"{sentence} {advice}" if {
	is_string(advice)
} else := array.flatten([sentence, advice])

_leaving(_, node) if node.metadata.deletionTimestamp

_leaving(_, node) if node.spec.taints[_].key == "ToBeDeletedByClusterAutoscaler"

_leaving(name, _) if machines.deleted_at[machines.of_node[name].key]

# The autoscaler writes the Unix time as the taint's value.
_recently_tainted(taint) if {
	regex.match(`^[1-9]\d{8,}$`, taint.value)
	_recent_ns(to_number(taint.value) * 1000000000)
}

_recently_tainted(taint) if {
	not regex.match(`^[1-9]\d{8,}$`, object.get(taint, "value", ""))
	recent(object.get(taint, "timeAdded", input.takenAt))
}

_joining(node) if {
	some taint in node.spec.taints
	taint.key == "node.cloudprovider.kubernetes.io/uninitialized"
}

_joining(node) if not _ready(node)

_ready(node) if {
	some condition in node.status.conditions
	condition.type == "Ready"
	condition.status == "True"
}

_changing(server) if server.status in {"BUILD", "REBUILD"}

_changing(server) if server["OS-EXT-STS:task_state"] in {"deleting", "soft-deleting"}
