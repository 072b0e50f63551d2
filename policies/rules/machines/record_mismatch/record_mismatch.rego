# METADATA
# title: What the machine controller has recorded of each server agrees with Nova
# description: >-
#   Finds a Machine whose controller says that its server is missing or has failed while Nova shows it running, and one whose
#   objects name different servers. If the controller misses every server, its credentials are for another project or region.
#   It also warns of a bastion whose server is gone, of an API load balancer in another subnet than the one named,
#   and of a server or volume that Cluster API made and that no Machine has.
# custom:
#   severity: error
#   requires: [openstack.servers]
#   optional: [kubernetes.*, openstack.loadbalancers, openstack.ports, openstack.volumes]
#   why: The controller no longer looks after the server. Deleting such a Machine can leave a running server behind.
#   fix: Correct the controller's credentials, or replace the one Machine whose record is wrong.
package rules.machines.record_mismatch

import data.lib.cloud
import data.lib.internal.provisioning
import data.lib.lifecycle
import data.lib.lists
import data.lib.machines
import data.lib.suggest
import data.lib.symptom

not_applicable if {
	count(machines.by_key) == 0
	not machines.cluster
}

findings contains finding if {
	_misses_all
	names := {machines.by_key[key].ref.name | some key in _missed}
	finding := {
		"subject": {"kind": "Project", "id": input.cloud.project_id, "name": object.get(input.cloud, "project_name", "")},
		"cause": "The machine controller looks in another project or region",
		"message": $"the machine controller finds no server for {lists.brief(names, 3)}, although each of them runs in this project",
		"evidence": {"machines": _missed},
		"advice": array.concat(
			["Restore the credentials in the Secret that the Machines name. Do not delete the Machines: their servers would stay behind."],
			_forget(_missed),
		),
		"explains": [{"rule": "machines/not-ready", "subject": machines.by_key[key].ref} | some key in _missed],
	}
}

findings contains lifecycle.for_machine(key, object.union(mismatch, about)) if {
	not _misses_all
	some key, server in _running
	mismatch := _mismatch(key, server)
	about := {
		"subject": machines.by_key[key].ref,
		"evidence": {"server_id": server.id, "status": server.status},
		"explains": [{"rule": "machines/not-ready", "subject": machines.by_key[key].ref}],
	}
}

# A server that has just come back may not have been looked at again.
_running := {key: server |
	some key, machine in machines.by_key
	not machines.deleted_at[key]
	server := cloud.servers[machine.server_id]
	server.status == "ACTIVE"
	not lifecycle.recent(object.get(server, "updated", null))
}

_missed := {key |
	some key, _ in _running
	some part in provisioning.parts(key)
	_says_missing(part.object.status)
}

# An array of at most one step of advice. The provider never reads an OpenStackMachine with a failureMessage again.
_forget(keys) := [suggest.commands("Once the credentials are right, clear the failure that the provider has recorded:", commands) |
	failed := [machines.openstack_machine[key].metadata | some key in keys; is_string(machines.openstack_machine[key].status.failureMessage)]
	commands := [_clearing(metadata) | some metadata in array.slice(failed, 0, 10)]
	commands != []
]

_clearing(metadata) := [
	"kubectl", "patch", "--management", ["-n", metadata.namespace], ["--subresource", "status"], ["--type", "merge"],
	["-p", `{"status":{"failureMessage":null,"failureReason":null}}`], "--", "openstackmachine", metadata.name,
]

_says_missing(status) if {
	some condition in status.conditions
	condition.status == "False"
	condition.reason in {"InstanceMissing", "InstanceNotFound", "InstanceDeleted"}
}

_misses_all if {
	count(_missed) > 1
	_missed == object.keys(_running)
}

_mismatch(key, server) := {
	"cause": "The machine controller cannot find a server that runs",
	"message": $"its controller says that its server is gone, but Nova shows {cloud.label(server)} as ACTIVE",
	"advice": array.concat(
		["Check the credentials that this Machine names. Until they are right, deleting the Machine leaves its server behind."],
		_forget({key}),
	),
} if {
	key in _missed
} else := {
	"cause": "The Machine's objects name different servers",
	"message": $"its providerID names server {server.id}, but its {part.kind} has recorded server {part.object.status.instanceID}",
	"advice": "The provider would delete the recorded server. Find out which server is the Node before you replace the Machine.",
} if {
	part := [each | some each in provisioning.parts(key); count({"", server.id, each.object.status.instanceID}) == 3][0]
} else := {
	"severity": "warning",
	"cause": "The provider has recorded a failure that is over",
	"message": $"its {part.kind} says ERROR, but Nova shows its server as ACTIVE{symptom.since(server.updated)}",
	"advice": suggest.command(
		"Some releases of the provider never look at a failed server again. Upgrade the provider, or replace the Machine:",
		provisioning.delete(machines.by_key[key]),
	),
} if {
	part := [each | some each in provisioning.parts(key); each.object.status.instanceState == "ERROR"][0]
}
