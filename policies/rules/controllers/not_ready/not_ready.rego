# METADATA
# title: The cloud controller and the CSI drivers run
# description: >-
#   Finds a workload with no ready pod that runs the cloud controller, a part of the Cinder or Manila CSI driver, the
#   Octavia Ingress controller, Cluster API or its OpenStack provider. It looks for the last two in the management cluster too.
#   One that is new or has just begun a rollout is only noted. It warns of a Node on which the Cinder node plugin fails.
# custom:
#   severity: error
#   requires: []
#   optional: [kubernetes.*, openstack.*]
#   why: What already works goes on working, so nothing shows until a Node, a Service or a volume has to change.
#   fix: Correct the cause that is shown with the finding. If none is shown, read the pods' logs.
package rules.controllers.not_ready

import data.lib.internal.logs
import data.lib.internal.workloads
import data.lib.lifecycle
import data.lib.sources
import data.lib.suggest
import data.lib.symptom

findings contains _unless_changing(entry, finding) if {
	some entry in workloads.down
	not _spare(entry)
	not entry.object.metadata.deletionTimestamp

	finding := symptom.quoting(array.concat(logs.of_workload(entry.ref), _quotes(entry.object)), object.union(_fault(entry), {
		"subject": entry.ref,
		"cause": $"The {entry.role} has no ready pod",
		"evidence": {"role": entry.role, "desired": _desired(entry)},
	}))
}

notices contains $"It was not checked whether the cloud controller and the CSI drivers run: {sources.problem(source)}." if {
	some source in ["kubernetes.daemonsets", "kubernetes.deployments"]
	sources.unknown(source)
}

notices contains $"The controllers' logs, which may name a cause, were not read: {problem}." if problem := logs.problem

_desired(entry) := object.get(entry.object.status, "desiredNumberScheduled", 0) if {
	entry.ref.kind == "DaemonSet"
} else := object.get(entry.object, ["spec", "replicas"], object.get(entry.object.status, "replicas", 0))

_updated(entry) := object.get(entry.object.status, "updatedNumberScheduled", 0)

# It is meant to run nowhere, and another workload does its job.
_spare(entry) if {
	_desired(entry) == 0
	some other in workloads.controllers
	other.role == entry.role
	_desired(other) > 0
}

_fault(entry) := {
	"message": $"the {entry.role} has no ready pod (0 of {_desired(entry)}), so {_effect(entry.role)}",
	"ruled_out": {},
	"advice": suggest.command("Read the controller's log:", _in_its_cluster(entry, workloads.log_command(entry.ref))),
} if {
	_desired(entry) > 0
} else := {
	"message": $"the {entry.role} has no pod, because no Node fits its node selector and tolerations, so {_effect(entry.role)}",
	"advice": suggest.command("Compare both with the Nodes' labels and taints:", suggest.describe("daemonset", entry.ref)),
} if {
	entry.ref.kind == "DaemonSet"
} else := {
	"message": $"the {entry.role} is scaled to zero, so {_effect(entry.role)}",
	"advice": suggest.command(
		"Unless that is on purpose:",
		_in_its_cluster(entry, [
			"kubectl", "scale", lower(entry.ref.kind), ["-n", entry.ref.namespace], ["--replicas", "1"],
			"--", entry.ref.name,
		]),
	),
}

_in_its_cluster(entry, command) := array.flatten([
	array.slice(command, 0, 2),
	["--management" | entry.management],
	array.slice(command, 2, count(command)),
])

_effect(role) := "new Nodes are not initialized and load balancers are not updated" if {
	role == "cloud controller"
} else := "no volume is created or attached" if {
	endswith(role, "CSI controller plugin")
} else := "no volume is mounted" if {
	endswith(role, "CSI node plugin")
} else := "no server is created or deleted" if {
	role == "machine controller"
} else := "no Machine is created or deleted" if {
	role == "Cluster API controller"
} else := "the load balancers of Ingresses are not updated"

_quotes(workload) := [quote |
	some condition in workload.status.conditions
	[condition.type, condition.status] in {["ReplicaFailure", "True"], ["Progressing", "False"]}
	some quote in symptom.condition_quote(condition)
]

_unless_changing(entry, finding) := lifecycle.in_transition("it was created a moment ago", finding) if {
	lifecycle.recent(entry.object.metadata.creationTimestamp)
} else := lifecycle.in_transition("its pods are being replaced", finding) if {
	_desired(entry) > 0
	_rolling(entry)
} else := finding

_rolling(entry) if lifecycle.recent(symptom.condition(entry.object, "Available").lastTransitionTime)

_rolling(entry) if entry.object.status.observedGeneration < entry.object.metadata.generation

# A DaemonSet records no time. Its only pod has been stopped, and the new one is not there yet.
_rolling(entry) if {
	entry.ref.kind == "DaemonSet"
	entry.object.status.observedGeneration > 1
	_desired(entry) == 1
	_updated(entry) == 0
}
