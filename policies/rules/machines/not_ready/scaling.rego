# What never becomes a Machine.
package rules.machines.not_ready

import data.lib.internal.logs
import data.lib.internal.provisioning
import data.lib.internal.spelling
import data.lib.machines
import data.lib.sources
import data.lib.suggest
import data.lib.symptom

# A large scale-up takes long, but it keeps making Machines.
findings contains symptom.after_grace(since, "the cluster began to scale a moment ago", finding) if {
	_scaling.status == "True"
	not machines.cluster.metadata.deletionTimestamp
	since := symptom.latest(array.concat(
		[_scaling.lastTransitionTime],
		[machine.object.metadata.creationTimestamp | some machine in machines.by_key],
	))

	finding := symptom.quoting(array.concat(logs.of_provider, symptom.condition_quote(_scaling)), {
		"subject": symptom.ref("Cluster", machines.cluster),
		"severity": {true: "warning", false: "error"}[_is_paused],
		"cause": "The cluster wants more Machines and gets none",
		"message": $"it has wanted more Machines{symptom.since(since)}, and none has been made{_while_paused}",
		"evidence": {"since": since},
		"advice": _scaling_advice,
		"caused_by": array.flatten([
			provisioning.controller_links,
			[{"rule": "machines/not-ready", "subject": machine.ref} | some machine in machines.by_key; machine.control_plane],
			[{"rule": "machines/not-ready", "subject": symptom.ref("MachineDeployment", each)} | some each in _deployments; _lacking(each) > 0],
			_cluster_links,
		]),
	})
}

findings contains symptom.after_grace(deployment.metadata.creationTimestamp, "it was created a moment ago", finding) if {
	some deployment in _deployments
	finding := object.union(_obstacle(deployment), {"subject": symptom.ref("MachineDeployment", deployment)})
}

_scaling := found if {
	found := symptom.condition(machines.cluster, "ScalingUp")
} else := symptom.condition({"status": machines.cluster.status.v1beta2}, "ScalingUp")

_deployments := [deployment |
	not machines.cluster.metadata.deletionTimestamp
	some deployment in input.kubernetes.machinedeployments
	[deployment.metadata.namespace, deployment.spec.clusterName] == [machines.cluster.metadata.namespace, machines.cluster.metadata.name]
	not deployment.metadata.deletionTimestamp
]

# A paused MachineDeployment's status is as old as the pause, so the Machines are counted.
_lacking(deployment) := deployment.spec.replicas - count([name | some name in _owners; name == deployment.metadata.name])

_owners := [machine.object.metadata.labels["cluster.x-k8s.io/deployment-name"] | some machine in machines.by_key]

_obstacle(deployment) := {
	"severity": {true: "error", false: "warning"}[_lacking(deployment) > 0],
	"cause": "The MachineDeployment names a template that does not exist",
	"message": $"its OpenStackMachineTemplate {wanted.name} does not exist{spelling.hint(wanted.name, _templates)}, so it can make no Machine",
	"evidence": {"template": wanted.name},
	"advice": "Create the template, or correct spec.template.spec.infrastructureRef.",
} if {
	sources.complete("kubernetes.openstackmachinetemplates")
	wanted := deployment.spec.template.spec.infrastructureRef
	wanted.kind == "OpenStackMachineTemplate"
	not wanted.name in _templates
} else := {
	"severity": "warning",
	"cause": "The MachineDeployment does not scale because it or its cluster is paused",
	"message": $"it lacks {_lacking(deployment)} of its {deployment.spec.replicas} Machines, and makes none while it or its cluster is paused",
	"advice": provisioning.unpause,
} if {
	true in {_is_paused, "cluster.x-k8s.io/paused" in object.keys(object.get(deployment.metadata, "annotations", {}))}
	deployment.spec.template.spec.infrastructureRef.kind == "OpenStackMachineTemplate"
	sources.complete("kubernetes.machines")
	_lacking(deployment) > 0
}

_templates := {template.metadata.name |
	some template in input.kubernetes.openstackmachinetemplates
	template.metadata.namespace == machines.cluster.metadata.namespace
}

default _is_paused := false

_is_paused if machines.cluster_paused

_while_paused := {true: ", because it is paused", false: ""}[_is_paused]

_scaling_advice := provisioning.unpause if {
	_is_paused
} else := suggest.command(
	"Cluster API makes no Machine while a template is missing or the provider's webhook is down. See which pods run:",
	["kubectl", "get", "pods", "--management", "--all-namespaces", ["-l", "cluster.x-k8s.io/provider"]],
)
