# METADATA
# title: What cleanup needs beside the findings
# description: It only words what `lib.internal.owners.clusters` has found.
# custom:
#   optional: [kubernetes.*, openstack.*]
package views.cleanup

import data.lib.internal.occupants
import data.lib.internal.owners.clusters
import data.lib.internal.peers

status := {
	"state": clusters.life(clusters.to_clean).state,
	"alive": _alive,
	"names": clusters.to_clean.names,
	"preview": array.concat(
		[{"kind": "Server", "id": id} | some id in _preview_servers],
		[{"kind": "Port", "id": id} | some id, server in occupants.port_server; server in _preview_servers],
	),
	"preview_contexts": {peer.cluster.context | some peer in input.peers; count(peers.servers_of(peer) & _preview_servers) > 0},
}

# The name of the controller and the UID of the cluster that Cluster API made a network for, as far as the network shows them.
left_on(network) := clusters.left_on(network) if {
	clusters.mark_of[network].by_installer
} else := {}

_preview_servers := clusters.servers_to_preview(clusters.to_clean)

default _alive := ""

_alive := $"the cluster looks alive: {concat(". ", array.flatten([text, preview, sign.remedy]))}" if {
	sign := max(clusters.signs_of_life(clusters.to_clean))
	text := sign.text
	preview := ["The plan treats them as deleted" | count(_preview_servers) > 0]
}
