# What is known of a Machine that is being built or deleted: its provider's objects, its server, and what they say.

# METADATA
# custom:
#   optional: [kubernetes.openstack*, kubernetes.*deployments, kubernetes.controller_logs, openstack.*]
package lib.internal.provisioning

import data.lib.cloud
import data.lib.events
import data.lib.machines
import data.lib.symptom

# The server of a Machine. One that fails as it is built never gets into the providerID.
server(key) := found if {
	found := cloud.servers[machines.by_key[key].server_id]
} else := min(found) if {
	found := {cloud.servers[part.object.status.instanceID] | some part in parts(key)}
	count(found) > 0
} else := found[0] if {
	machines.by_key[key].server_id == ""
	found := _named[parts(key)[0].object.metadata.name]
	count(found) == 1
}

# The objects of a Machine as an array of {"kind", "object"}, the one nearest to the server first.
parts(key) := array.flatten([
	[found | found := {"kind": "OpenStackServer", "object": _openstack_servers[_key(machines.openstack_machine[key])]}],
	[found | found := {"kind": "OpenStackMachine", "object": machines.openstack_machine[key]}],
	{"kind": "Machine", "object": machines.by_key[key].object},
])

# What an array of such objects says of a failure, the most telling quote first.
quotes(objects) := array.flatten([
	[_quote(["The", part.kind], part.object.status[field]) |
		some part in objects
		some field in ["failureMessage", "errorMessage"]
		is_string(part.object.status[field])
	],
	[quote | some part in objects; some quote in symptom.last_event(events.of(part.kind, part.object))],
	[_quote(["The condition", condition.type, "of the", part.kind], condition.message) |
		some part in objects
		some condition in _conditions(part.object)
		_telling(condition)
	],
	[_quote(["The condition", condition.type, "of the", part.kind], condition.reason) |
		some part in objects
		some condition in _conditions(part.object)
		_only_reason(condition)
	],
])

# The command that shows a Machine.
describe(machine) := _command("describe", machine)

# The command that deletes a Machine, so that another replaces it.
delete(machine) := _command("delete", machine)

_command(verb, machine) := ["kubectl", verb, "--management", ["-n", ref.namespace], "--", _resources[machine.api], ref.name] if {
	ref := machine.ref
}

# The commands that make the bastion again. The provider does not notice the deletion until the OpenStackCluster changes.
remake_bastion := [
	["kubectl", "delete", "--management", ["-n", namespace], "--", "openstackserver", bastion.metadata.name],
	["kubectl", "annotate", "--management", ["-n", namespace], "--overwrite", "--", "openstackcluster", name, mark],
] if {
	namespace := bastion.metadata.namespace
	name := machines.openstack_cluster.metadata.name
	mark := $"replaced-bastion={object.get(bastion.metadata, "uid", "")}"
}

# The OpenStackServer of our cluster's bastion. The provider names it after the Cluster.
bastion := _openstack_servers[concat("-", [_key(machines.cluster), "bastion"])]

# The IDs of the servers of our Machines.
servers := {server(key).id | some key, _ in machines.by_key}

_quote(words, text) := {"source": concat(" ", words), "text": text}

_resources := {"cluster-api": "machines.cluster.x-k8s.io", "openshift": "machines.machine.openshift.io"}

_key(resource) := $"{resource.metadata.namespace}/{resource.metadata.name}"

_openstack_servers := {_key(resource): resource | some resource in input.kubernetes.openstackservers}

_named := {name: found |
	some name in {each.name | some each in input.openstack.servers}
	found := [each | some each in input.openstack.servers; each.name == name]
}

# Deleting says what a deletion waits for, and Ready only sums up the other conditions. An outdated Machine has not failed.
_conditions(resource) := array.flatten([
	[condition | some condition in resource.status.conditions; condition.type == "Deleting"],
	[condition | some condition in resource.status.conditions; not condition.type in {"Deleting", "Ready", "UpToDate"}],
	[condition | some condition in resource.status.conditions; condition.type == "Ready"],
])

# That the provider has not finished says nothing of why.
_telling(condition) if {
	condition.message != ""
	not regex.match(`^(\* \w+: )?\w+ status\.(ready|initialization\.provisioned) is false`, condition.message)
	condition.status == {true: "True", false: "False"}[condition.type == "Deleting"]
}

# Cluster API often gives a reason such as WaitingForBootstrapData, and no message.
# A healthy object has false conditions too, such as Paused.
_only_reason(condition) if {
	endswith(condition.type, "Ready")
	condition.status == "False"
	condition.reason != ""
	object.get(condition, "message", "") == ""
}

# As `symptom.explaining`. A cause that has a sentence of its own gives it to the finding, so that reports group by it.
explaining(causes, quoted, finding) := symptom.explaining(causes, quoted, object.union(finding, {"cause": sentence |
	sentence := causes[0].cause
}))
