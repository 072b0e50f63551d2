# How far the provider got with a Machine that has no server: what it waits for, or else what that rules out.
package rules.machines.not_ready

import data.lib.internal.logs
import data.lib.internal.provisioning
import data.lib.internal.specs
import data.lib.internal.workloads
import data.lib.machines
import data.lib.sources
import data.lib.suggest
import data.lib.symptom

# The array of causes that lie in the management cluster.
_waits_for(key) := [object.union({"links": []}, cause) | cause := _awaited(key, machines.by_key[key])]

_awaited(key, machine) := {
	"cause": "The Machine's OpenStackMachine does not exist",
	"text": $"its OpenStackMachine {machine.object.spec.infrastructureRef.name} does not exist",
	"advice": "Correct spec.infrastructureRef, or restore the object.",
} if {
	machine.api == "cluster-api"
	sources.complete("kubernetes.openstackmachines")
	not machines.openstack_machine[key]
} else := {
	"cause": "The server no longer exists",
	"text": $"the server {id} that the provider made for it no longer exists",
	"advice": "The provider never makes a second server for one Machine.",
} if {
	id := provisioning.parts(key)[0].object.status.instanceID
	sources.gone("Server", id)
} else := _awaited_input(key, machine)

_awaited_input(key, machine) := {
	"cause": "The Secret with the Machine's bootstrap data does not exist",
	"text": $"the Secret {secret} with its bootstrap data does not exist",
	"advice": "Restore the Secret, or correct spec.bootstrap.dataSecretName.",
} if {
	secret := $"{machine.ref.namespace}/{machine.object.spec.bootstrap.dataSecretName}"
	sources.gone("Secret", secret)
} else := _bootstrap_wait(machine) if {
	machine.api == "cluster-api"
	not machine.object.spec.bootstrap.dataSecretName
	_cluster_links == []
} else := {
	"cause": "The Machine gets no address from its floating IP pool",
	"text": $"the provider waits for an address from the pool {_spec(key).floatingIPPoolRef.name}",
	"advice": "Check that the pool exists in the Machine's namespace, and read its conditions.",
} if {
	_spec(key).floatingIPPoolRef
	server := provisioning.parts(key)[0].object
	server.status.resolved.imageID
	count([port | some port in server.status.resources.ports]) == 0
	[each | some each in server.status.conditions; [each.type, each.status] == ["FloatingAddressFromPoolReady", "True"]] == []
}

_bootstrap_wait(machine) := {
	"cause": "The bootstrap provider has no ready pod",
	"text": $"it has no bootstrap data, and the bootstrap provider {ref.namespace}/{ref.name} has no ready pod",
	"advice": suggest.command("Read the bootstrap provider's log:", provisioning.log_of(ref)),
} if {
	ref := min({symptom.ref("Deployment", deployment) |
		some deployment in workloads.of_cluster_api
		label := deployment.metadata.labels["cluster.x-k8s.io/provider"]
		startswith($"bootstrap-{lower(machine.object.spec.bootstrap.configRef.kind)}", $"{label}config")
		workloads.is_down("Deployment", deployment)
	})
} else := {
	"cause": "The Machine waits for the control plane",
	"text": "it gets no bootstrap data until the control plane has started",
	"advice": "Repair the first Machine of the control plane.",
	"links": [{"rule": rule, "subject": each.ref} | some each in first; some rule in ["machines/not-ready", "addresses/machine-unlinked"]],
} if {
	not machine.control_plane
	first := [each | some each in machines.by_key; each.control_plane]
	{each.node_ref | some each in first} == {""}
} else := {
	"cause": "The Machine has no bootstrap data",
	"text": "it has no bootstrap data, and the provider waits for that",
	"advice": "Read the conditions of the object that spec.bootstrap.configRef names.",
}

# An array of steps of advice, for a Machine whose quotes name no known failure.
_without_a_cause(key, holder, []) := [suggest.command(sentence, provisioning.log_command) |
	machines.by_key[key].api == "cluster-api"
	not provisioning.controller_is_down
	_cluster_links == []
	sentence := $"{_progress(key, holder)} Read the provider's log:"
]

_without_a_cause(_, _, [server]) := [suggest.command("Nova's fault says why:", ["openstack", "server", "show", "--", server.id]) |
	server.status == "ERROR"
	not server.fault.message
]

# The fields that make the report say that the cause is unknown.
_unexplained(holder, causes) := {"ruled_out": object.union(logs.ruled_out("machine controller"), names) |
	causes == []
	not _is_explained(holder.quotes)
	kinds := specs.ruled_out(holder)
	names := {"": $"what the spec names ({concat(", ", kinds)})" | count(kinds) > 0}
}

_progress(key, holder) := $"The provider has made the ports, so it can log in.{_next_step(machines.by_key[key])}" if {
	some part in provisioning.parts(key)
	count(part.object.status.resources.ports) > 0
} else := "The provider can log in, and has made no port yet. After a failure it waits up to 17 minutes to try again." if {
	is_object(holder.resolved)
} else := $"The provider has recorded nothing, which is also so if it cannot log in with {provisioning.identity_wording(holder.spec)}."

_next_step(machine) := "" if {
	sources.lookup("Secret", $"{machine.ref.namespace}/{machine.object.spec.bootstrap.dataSecretName}") == "found"
} else := " Next it reads the Secret with the bootstrap data."
