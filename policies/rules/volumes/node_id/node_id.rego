# METADATA
# title: The Cinder CSI driver knows each Node by its server's ID
# description: >-
#   Finds a CSINode in which the Cinder driver has another nodeID than the ID of the Node's server, such as the node's name, or
#   the ID of the server that the image was made on.
# custom:
#   severity: error
#   requires: []
#   optional: [kubernetes.csinodes, kubernetes.persistentvolumes, kubernetes.volumeattachments]
#   why: The driver attaches volumes to the server with that ID. So they attach nowhere, or to another server.
#   fix: Correct where the node plugin gets its ID. Then delete the CSINode, and restart the kubelet and the node plugin.
package rules.volumes.node_id

import data.lib.internal.storage
import data.lib.lifecycle
import data.lib.nodes
import data.lib.suggest
import data.lib.volumes

not_applicable if count(storage.node_ids) + count(volumes.persistent) == 0

findings contains lifecycle.for_node(name, finding) if {
	some name, id in storage.node_ids
	server := nodes.server[name]
	lower(id) != server.id

	finding := {
		"subject": nodes.ref(name),
		"cause": "The Cinder CSI driver has a wrong ID for the Node",
		"message": $"its CSINode gives the Cinder driver the nodeID {id}, but its server is {server.id}, so no volume attaches to it",
		"evidence": {"node_id": id, "server_id": server.id},
		"advice": [
			"The node plugin takes the ID from the config drive or the metadata service. Correct search-order in cloud.conf, or the image.",
			suggest.command("Then delete the CSINode, and restart the kubelet and the node plugin:", ["kubectl", "delete", "csinode", "--", name]),
		],
		"explains": [{"rule": rule, "subject": volumes.ref(pv)} |
			some volume_id, requests in volumes.requests
			some request in requests
			request.spec.nodeName == name
			some pv in volumes.users[volume_id]
			some rule in ["volumes/attachment-mismatch", "volumes/keeps-failing"]
		],
	}
}
