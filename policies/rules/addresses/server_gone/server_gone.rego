# METADATA
# title: Every Node's server exists
# description: |
#   Finds a Node whose server Nova no longer has, confirmed by reading its ID.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.servers]
#   why: Pods stay assigned to a node that cannot run them, and load balancers and routes still lead to it.
#   fix: Delete the Node, or let its machine controller replace it. The plugin never creates a server.
package rules.addresses.server_gone

import data.lib.lifecycle
import data.lib.nodes
import data.lib.sources

findings contains lifecycle.for_node(name, finding) if {
	some name, id in _unlisted
	sources.gone("Server", id)

	finding := {
		"subject": nodes.ref(name),
		"cause": "The node's server no longer exists",
		"message": $"its server {id} no longer exists",
		"evidence": {"server_id": id, "lookup": "not-found"},
		"advice": $"If the server was deleted on purpose: kubectl delete node {name}",
	}
}

skipped contains $"Nova neither lists nor denies the server of node {name}; check again" if {
	some name, id in _unlisted
	not sources.gone("Server", id)
}

_unlisted := {name: id | some name, id in nodes.server_id; not nodes.server[name]}
