# METADATA
# title: The cluster has a Node
# description: >-
#   Finds a cluster whose API server answers and lists no Node. Waive this rule for a cluster that is scaled to zero on purpose.
# custom:
#   severity: error
#   requires: [kubernetes.nodes]
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
#   why: No pod runs, and no Service answers. The rules about nodes have nothing to judge, so they would all pass.
#   fix: Find out why the servers are gone or have not joined, in the tool that makes them.
package rules.nodes.none

import data.lib.lifecycle
import data.lib.machines
import data.lib.nodes

findings contains lifecycle.for_cluster(_unless_new(finding)) if {
	count(nodes.by_name) == 0
	finding := {
		"subject": {"kind": "Cluster", "name": _name},
		"message": "it has no Node, so no pod runs and no Service answers",
		"caused_by": [{"rule": rule, "subject": machine.ref} |
			some machine in machines.by_key
			some rule in ["addresses/machine-unlinked", "addresses/server-gone", "machines/not-ready"]
		],
	}
}

_name := [name | some name in [input.cluster.context, input.cluster.uid, "cluster"]; name != ""][0]

_unless_new(finding) := lifecycle.in_transition("the cluster is being built", finding) if {
	some created in _creations
	lifecycle.recent(created)
} else := finding

_creations contains input.cluster.created_at

_creations contains machines.cluster.metadata.creationTimestamp

_creations contains machine.object.metadata.creationTimestamp if some machine in machines.by_key
