# METADATA
# title: Every Machine and the OpenStackCluster become ready
# description: >-
#   Finds a Machine that has failed, or has no running server after the grace period, and an OpenStackCluster that is not ready.
#   It quotes Nova's fault, the failure message, the last Warning Event or the condition, and names a quota, subnet, flavor or
#   server group that explains it.
# custom:
#   severity: error
#   requires: []
#   optional: [kubernetes.*, openstack.*]
#   why: The cluster does not grow, and a rollout or the replacement of a failed node stalls.
#   fix: Correct what the finding quotes. Then delete a Machine that has failed, so that its controller makes a new one.
package rules.machines.not_ready

import data.lib.cloud
import data.lib.internal.provisioning
import data.lib.internal.symptom
import data.lib.internal.workloads
import data.lib.machines
import data.lib.nodes
import data.lib.sources
import data.lib.suggest

not_applicable if {
	count(machines.by_key) == 0
	not machines.cluster
}

findings contains _unless_new(machine, symptom.quoting(quotes, finding)) if {
	some key, machine in machines.by_key
	_unready(key, machine)
	not machines.deleted_at[key]
	servers := [found | found := provisioning.server(key)]
	quotes := array.concat(
		[quote | some server in servers; some quote in symptom.nova_fault(server)],
		provisioning.quotes(provisioning.parts(key)),
	)
	causes := _causes(key, servers)

	finding := {
		"subject": machine.ref,
		"cause": "The Machine does not become ready",
		"message": concat("; ", array.concat([$"{_phase(machine)}{_server_state(servers)}"], [cause.text | some cause in causes])),
		"evidence": {"created_at": machine.object.metadata.creationTimestamp, "servers": [server.id | some server in servers]},
		"advice": array.concat([cause.advice | some cause in causes], [_advice(machine, servers)]),
		"caused_by": array.flatten([
			[link | some cause in causes; some link in cause.links],
			workloads.links({"machine controller"}),
			{"rule": "addresses/server-gone", "subject": machine.ref},
			[{"rule": rule, "subject": nodes.ref(machine.node_ref)} |
				machine.node_ref != ""
				some rule in ["addresses/server-gone", "nodes/server-not-running"]
			],
		]),
	}
}

findings contains symptom.after_grace(since, "the OpenStackCluster changed a moment ago", finding) if {
	cluster := machines.openstack_cluster
	_cluster_unready(cluster)
	not cluster.metadata.deletionTimestamp
	since := object.get(_ready_condition(cluster), "lastTransitionTime", cluster.metadata.creationTimestamp)

	finding := symptom.quoting(provisioning.quotes([{"kind": "OpenStackCluster", "object": cluster}]), {
		"subject": symptom.ref("OpenStackCluster", cluster),
		"cause": "The OpenStackCluster is not ready",
		"message": _cluster_state(cluster),
		"evidence": {"since": since},
		"advice": suggest.command(
			"Read its conditions and Events:",
			["kubectl", "describe", "--management", "openstackcluster", ["-n", cluster.metadata.namespace], "--", cluster.metadata.name],
		),
		"caused_by": workloads.links({"machine controller"}),
	})
}

_cluster_unready(cluster) if cluster.status.ready == false

_cluster_unready(cluster) if is_string(cluster.status.failureMessage)

_cluster_unready(cluster) if _ready_condition(cluster).status == "False"

# The provider leaves status.ready as it is when a cluster fails that was ready before.
_cluster_state(cluster) := "it was ready, and has since reported a failure" if {
	cluster.status.ready == true
} else := "it is not ready, so no new Machine gets a server"

_ready_condition(cluster) := found if {
	found := symptom.condition(cluster, "Ready")
} else := {}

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

_advice(_, servers) := suggest.command("See why the server did not join:", ["openstack", "console", "log", "show", "--", id]) if {
	servers[0].status == "ACTIVE"
	id := servers[0].id
}

_advice(machine, servers) := suggest.command("Correct the cause, then delete the Machine so that it is replaced. For more:", command) if {
	[server | some server in servers; server.status == "ACTIVE"] == []
	command := provisioning.describe(machine)
}
