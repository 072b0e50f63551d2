# What fails before there is a Machine to report: the OpenStackCluster and its bastion.
package rules.machines.not_ready

import data.lib.cloud
import data.lib.internal.provisioning
import data.lib.internal.specs
import data.lib.lifecycle
import data.lib.machines
import data.lib.suggest
import data.lib.symptom

findings contains symptom.after_grace(state.since, "the OpenStackCluster changed a moment ago", object.union(finding, unknown)) if {
	cluster := machines.openstack_cluster
	not cluster.metadata.deletionTimestamp
	state := _cluster_state(cluster)
	quotes := provisioning.quotes_and_log([{"kind": "OpenStackCluster", "object": cluster}])
	holder := _cluster_holder(cluster, quotes)
	causes := array.concat(_login_causes(cluster, quotes), specs.causes(holder))
	unknown := {key: value | _never_reconciled(cluster); some key, value in _unexplained(holder, causes)}

	finding := provisioning.explaining(causes, quotes, {
		"subject": symptom.ref("OpenStackCluster", cluster),
		"cause": "The OpenStackCluster is not ready",
		"message": state.text,
		"evidence": {"since": state.since},
		"advice": [_cluster_advice(cluster, quotes) | causes == []],
		"caused_by": provisioning.controller_links,
	})
}

findings contains symptom.after_grace(server.metadata.creationTimestamp, "the bastion is being built", finding) if {
	not machines.openstack_cluster.metadata.deletionTimestamp
	server := provisioning.bastion
	not server.metadata.deletionTimestamp
	not server.status.ready
	not server.status.instanceState == "ACTIVE"
	quotes := array.concat(
		[quote | some quote in symptom.nova_fault(cloud.servers[server.status.instanceID])],
		provisioning.quotes_and_log([{"kind": "OpenStackServer", "object": server}]),
	)
	causes := array.concat(provisioning.missing_identity(server), specs.causes(_bastion_holder(server, quotes)))

	finding := provisioning.explaining(causes, quotes, {
		"subject": symptom.ref("OpenStackServer", server),
		"severity": "warning",
		"cause": "The bastion is not ready",
		"message": "the cluster's bastion has no running server",
		"advice": suggest.commands("A change of spec.bastion makes the bastion again. If the spec is right, run:", provisioning.remake_bastion),
		"caused_by": provisioning.controller_links,
	})
}

_cluster_links := [{"rule": "machines/not-ready", "subject": symptom.ref("OpenStackCluster", cluster)} |
	cluster := machines.openstack_cluster
	_cluster_state(cluster)
]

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

_cluster_advice(cluster, quotes) := suggest.command(sentence, provisioning.log_command) if {
	not _is_explained(quotes)
	not provisioning.controller_is_down
	_never_reconciled(cluster)
	identity := provisioning.identity_wording(cluster.spec)
	sentence := $"The provider writes nothing while it is down or cannot log in with {identity}. Its log says which:"
} else := suggest.command(
	"Read its conditions and Events:",
	["kubectl", "describe", "--management", "openstackcluster", ["-n", cluster.metadata.namespace], "--", cluster.metadata.name],
)
