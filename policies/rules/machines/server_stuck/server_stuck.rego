# METADATA
# title: No server of the cluster is stuck
# description: >-
#   Finds a server with no Machine that is in ERROR, or has been in BUILD or in deletion for longer than the grace period. It is the
#   cluster's if it is a Node's, or has the same cluster mark or server group as the Nodes' servers. One that is only named like them
#   is a warning.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.servers]
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines, openstack.server_groups]
#   why: The installer or autoscaler waits for a Node that never joins, and the server counts against the quotas.
#   fix: Correct what Nova's fault says, then delete the server so that it is made again. The plugin never deletes a server.
package rules.machines.server_stuck

import data.lib.cloud
import data.lib.formats
import data.lib.internal.provisioning
import data.lib.nodes
import data.lib.suggest
import data.lib.symptom

findings contains symptom.after_grace(since, "the server changed a moment ago", symptom.quoting(symptom.nova_fault(server), finding)) if {
	some server in input.openstack.servers
	not server.id in provisioning.servers
	not _reported_with_its_node(server)
	state := _stuck(server)
	tie := _tie(server)
	since := _since(server)

	finding := {
		"subject": cloud.ref("Server", server),
		"severity": tie.severity,
		"cause": "A server of the cluster is stuck",
		"message": $"it has been {state}{symptom.since(since)}, and {tie.text}",
		"evidence": {"status": server.status, "since": since},
		"advice": suggest.command("To see what happened:", ["openstack", "server", "event", "list", "--", server.id]),
	}
}

_stuck(server) := "in deletion" if {
	server["OS-EXT-STS:task_state"] == "deleting"
} else := $"in {server.status}" if server.status in {"BUILD", "ERROR"}

_reported_with_its_node(server) if {
	nodes.of_server[server.id]
	symptom.stopped_state(server)
}

_since(server) := server.created if {
	server.status == "BUILD"
} else := server.updated

_tie(server) := {"severity": "error", "text": $"it is the server of node {nodes.of_server[server.id][0]}"} if {
	nodes.of_server[server.id]
} else := {"severity": "error", "text": $"it has the mark {min(shared)} like the Nodes' servers"} if {
	shared := _marks(server) & _our_marks
	count(shared) > 0
} else := {"severity": "error", "text": $"it is in the Nodes' server group {min(shared)}"} if {
	shared := {cloud.label(group) | some group in input.openstack.server_groups; server.id in group.members; _has_a_node(group)}
	count(shared) > 0
} else := {"severity": "warning", "text": "it is named like the Nodes' servers"} if {
	count(_marks(server)) == 0
	_stem(server.name) in _our_stems
}

_has_a_node(group) if {
	some id in group.members
	nodes.of_server[id]
}

# The marks of kOps, OpenShift and Gardener.
_marks(server) := {$"{key}={value}" |
	some key, value in server.metadata
	regex.match(`^(KubernetesCluster|openshiftClusterID|kubernetes\.io-cluster-.+)$`, key)
	not value in formats.default_names
}

_our_marks := union({_marks(server) | some server in nodes.server})

_stem(name) := regex.find_all_string_submatch_n(`^(.+)-(\d+|[a-z0-9]{5})$`, name, 1)[0][1]

_our_stems := {_stem(server.name) | some server in nodes.server}
