# METADATA
# title: Every Machine and the OpenStackCluster become ready
# description: >-
#   Finds a Machine that has failed, or has no running server after the grace period, and an OpenStackCluster that is not ready.
#   It also finds a bastion that fails, a scale-up that makes no Machine, and a MachineDeployment whose template is missing.
#   It looks up everything that the spec names, checks the quotas, and quotes Nova's fault, the conditions or the provider's log.
# custom:
#   severity: error
#   requires: []
#   optional: [kubernetes.*, openstack.*]
#   why: The cluster does not grow, and a rollout or the replacement of a failed node stalls.
#   fix: Correct what the finding quotes. Then delete a Machine that has failed, so that its controller makes a new one.
package rules.machines.not_ready

import data.lib.cloud
import data.lib.internal.provisioning
import data.lib.machines
import data.lib.nodes
import data.lib.sources
import data.lib.suggest
import data.lib.symptom

not_applicable if {
	count(machines.by_key) == 0
	not machines.cluster
}

findings contains _unless_new(machine, object.union(explained, _unexplained(holder, causes))) if {
	some key, machine in machines.by_key
	_unready(key, machine)
	not machines.deleted_at[key]
	servers := [found | found := provisioning.server(key)]
	quotes := array.concat(
		[quote | some server in servers; some quote in symptom.nova_fault(server)],
		provisioning.quotes_and_log(provisioning.parts(key)),
	)
	holder := _machine_holder(key, quotes)
	causes := _causes(key, holder, servers)
	unknown := [step | causes == []; not _is_explained(quotes); some step in _without_a_cause(key, holder, servers)]

	explained := provisioning.explaining(causes, quotes, {
		"subject": machine.ref,
		"cause": "The Machine does not become ready",
		"message": $"{_phase(machine)}{_server_state(servers)}",
		"evidence": {"created_at": machine.object.metadata.creationTimestamp, "servers": [server.id | some server in servers]},
		"advice": array.concat(unknown, [_advice(machine, servers)]),
		"caused_by": array.flatten([
			provisioning.controller_links,
			[link | servers == []; causes == []; some link in _cluster_links],
			{"rule": "addresses/server-gone", "subject": machine.ref},
			[{"rule": rule, "subject": nodes.ref(machine.node_ref)} |
				machine.node_ref != ""
				some rule in ["addresses/server-gone", "nodes/server-not-running"]
			],
		]),
	})
}

findings contains _unless_new(machine, finding) if {
	some key in machines.paused
	machine := machines.by_key[key]
	[machine.node_ref, machine.server_id] == ["", ""]
	not machine.object.status.phase == "Failed"
	not machines.deleted_at[key]
	finding := {
		"subject": machine.ref,
		"severity": "warning",
		"cause": "The Machine waits because it or its cluster is paused",
		"message": $"{_phase(machine)}, because it or its cluster is paused",
		"advice": provisioning.unpause,
	}
}

# OpenStack's own refusal is a cause, also where the catalogue lacks it.
_is_explained(quotes) if symptom.failure(quotes[0])

_is_explained(quotes) if regex.match(`but got 4\d\d instead`, quotes[0].text)

_unready(_, machine) if machine.object.status.phase == "Failed"

_unready(key, machine) if {
	machine.node_ref == ""
	not _left_to_addresses(machine)
	not machines.paused[key]
}

# addresses/machine-unlinked reports a server that runs and has no Node, and addresses/server-gone one that is gone.
_left_to_addresses(machine) if cloud.servers[machine.server_id].status in {"ACTIVE", "SOFT_DELETED"}

_left_to_addresses(machine) if sources.lookup("Server", machine.server_id) in {"not-found", "other-project"}

_unless_new(machine, finding) := symptom.after_grace(machine.object.metadata.creationTimestamp, "the machine is being built", finding)

_phase(machine) := "it has failed" if {
	machine.object.status.phase == "Failed"
} else := $"it has waited for its Node{symptom.since(machine.object.metadata.creationTimestamp)}"

_server_state(servers) := $", and its server {cloud.label(servers[0])} is {servers[0].status}" if {
	servers != []
} else := ", and it has no server" if {
	sources.complete("openstack.servers")
} else := ""

_advice(machine, servers) := suggest.command("See why the server did not join:", ["openstack", "console", "log", "show", "--", id]) if {
	machine.node_ref == ""
	servers[0].status == "ACTIVE"
	id := servers[0].id
} else := suggest.command(sentence, provisioning.describe(machine)) if {
	[machine.api, servers] == ["cluster-api", []]
	[part | some part in provisioning.parts(machine.key); _is_final(part.object.status)] == []
	sentence := "The provider tries again within 17 minutes. If the spec was wrong, delete the Machine once its template is right. For more:"
} else := suggest.command("Correct the cause, then delete the Machine so that it is replaced. For more:", provisioning.describe(machine))

# After these the provider never looks at the Machine again.
_is_final(status) if status.instanceState == "ERROR"

_is_final(status) if status.instanceID

_is_final(status) if is_string(status.failureMessage)

_is_final(status) if status.phase == "Failed"
