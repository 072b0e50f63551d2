# What fails before there is a Machine to report: the OpenStackCluster, its bastion, and a scale-up.
package rules.machines.not_ready

import data.lib.internal.provisioning
import data.lib.internal.workloads
import data.lib.lifecycle
import data.lib.machines
import data.lib.suggest
import data.lib.symptom

findings contains symptom.after_grace(state.since, "the OpenStackCluster changed a moment ago", finding) if {
	cluster := machines.openstack_cluster
	not cluster.metadata.deletionTimestamp
	state := _cluster_state(cluster)

	finding := symptom.quoting(provisioning.quotes([{"kind": "OpenStackCluster", "object": cluster}]), {
		"subject": symptom.ref("OpenStackCluster", cluster),
		"cause": "The OpenStackCluster is not ready",
		"message": state.text,
		"evidence": {"since": state.since},
		"advice": _cluster_advice(cluster),
		"caused_by": workloads.links({"machine controller"}),
	})
}

findings contains symptom.after_grace(server.metadata.creationTimestamp, "the bastion is being built", finding) if {
	cluster := machines.openstack_cluster
	not cluster.metadata.deletionTimestamp
	some server in input.kubernetes.openstackservers
	[server.metadata.namespace, server.metadata.name] == [cluster.metadata.namespace, $"{cluster.metadata.name}-bastion"]
	not server.metadata.deletionTimestamp
	not server.status.ready
	not server.status.instanceState == "ACTIVE"

	finding := symptom.quoting(provisioning.quotes([{"kind": "OpenStackServer", "object": server}]), {
		"subject": symptom.ref("OpenStackServer", server),
		"severity": "warning",
		"cause": "The bastion is not ready",
		"message": "the cluster's bastion has no running server",
		"advice": "Correct spec.bastion of the OpenStackCluster. If that is right, delete this OpenStackServer so that it is made again.",
		"caused_by": workloads.links({"machine controller"}),
	})
}

# A large scale-up takes long, but it keeps making Machines.
findings contains symptom.after_grace(since, "the cluster began to scale a moment ago", finding) if {
	scaling := symptom.condition(machines.cluster, "ScalingUp")
	scaling.status == "True"
	not machines.cluster.metadata.deletionTimestamp
	since := symptom.latest(array.concat(
		[scaling.lastTransitionTime],
		[machine.object.metadata.creationTimestamp | some machine in machines.by_key],
	))

	finding := symptom.quoting(symptom.condition_quote(scaling), {
		"subject": symptom.ref("Cluster", machines.cluster),
		"severity": {true: "warning", false: "error"}[_is_paused],
		"cause": "The cluster wants more Machines and gets none",
		"message": $"it has wanted more Machines{symptom.since(since)}, and none has been made{_while_paused}",
		"evidence": {"since": since},
		"advice": _scaling_advice,
		"caused_by": array.flatten([
			workloads.links({"machine controller"}),
			[{"rule": "machines/not-ready", "subject": machine.ref} | some machine in machines.by_key; machine.control_plane],
			_cluster_links,
		]),
	})
}

_cluster_links := [{"rule": "machines/not-ready", "subject": symptom.ref("OpenStackCluster", cluster)} |
	cluster := machines.openstack_cluster
	_cluster_state(cluster)
]

default _is_paused := false

_is_paused if machines.cluster_paused

_while_paused := {true: ", because it is paused", false: ""}[_is_paused]

_scaling_advice := _unpause if {
	_is_paused
} else := suggest.command(
	"Cluster API makes no Machine while a template is missing or the provider's webhook is down. See which pods run:",
	["kubectl", "get", "pods", "--management", "--all-namespaces", ["-l", "cluster.x-k8s.io/provider"]],
)

_unpause := "Unless a move or a backup is under way, remove spec.paused and the annotation cluster.x-k8s.io/paused."

# The provider leaves status.ready and the condition Ready as they are when a cluster fails that was ready before.
_cluster_state(cluster) := {"text": "the provider cannot log in, so no server is made or deleted", "since": login.lastTransitionTime} if {
	login := symptom.condition(cluster, "OpenStackAuthenticationSucceeded")
	login.status == "False"
} else := {"text": "it was ready, and has since reported a failure", "since": _changed_at(cluster)} if {
	_has_failed(cluster)
	cluster.status.ready == true
} else := {"text": "it is not ready, so no new Machine gets a server", "since": _changed_at(cluster)} if {
	_has_failed(cluster)
} else := {"text": "the provider has never written its status, so it has no network and no Machine", "since": _changed_at(cluster)} if {
	_never_reconciled(cluster)
}

_has_failed(cluster) if cluster.status.ready == false

_has_failed(cluster) if is_string(cluster.status.failureMessage)

_has_failed(cluster) if symptom.condition(cluster, "Ready").status == "False"

# A moved or restored object has no status either, but its servers exist. Someone else may manage the infrastructure.
_never_reconciled(cluster) if {
	object.get(cluster, "status", {}) == {}
	not machines.cluster_paused
	not cluster.metadata.annotations["cluster.x-k8s.io/managed-by"]
	{machine.server_id | some machine in machines.by_key} - {""} == set()
	not lifecycle.recent(cluster.metadata.creationTimestamp)
}

_changed_at(cluster) := since if {
	since := symptom.condition(cluster, "Ready").lastTransitionTime
} else := cluster.metadata.creationTimestamp

_cluster_advice(cluster) := suggest.command(sentence, provisioning.log_command) if {
	_never_reconciled(cluster)
	identity := object.get(cluster, ["spec", "identityRef", "name"], "of the OpenStackCluster")
	sentence := $"The provider writes nothing while it is down or cannot log in with the identityRef {identity}. Its log says which:"
} else := suggest.command(
	"Read its conditions and Events:",
	["kubectl", "describe", "--management", "openstackcluster", ["-n", cluster.metadata.namespace], "--", cluster.metadata.name],
)
