# Peers are the other clusters in the project that the user named, for example with --peer-context.
# What a peer uses is never a leftover.
package lib.internal.peers

import data.lib.members
import data.lib.nodes
import data.lib.services
import data.lib.settings

# Every peer. In `cleanup`, the cluster of a saved snapshot is a peer too, unless it is the cluster to clean up.
others := [peer | some peer in input.peers; not _is_cleanup_target(peer)]

# The UIDs of the peers.
uids := {peer.cluster.uid | some peer in others}

# The IDs of the servers of all peers' Nodes.
servers := {server | some peer in others; some server in servers_of(peer)}

# The IDs of the servers of one peer's Nodes.
servers_of(peer) := {server | some node in peer.kubernetes.nodes; some server in _servers_of_node(node)}

# Every peer's Services of type LoadBalancer, each as {"peer", "key", "uid", "id", "object"}.
# The id is that of the load balancer in the Service's annotation, or "".
load_balancer_services := [entry |
	some peer in others
	some service in peer.kubernetes.services
	service.spec.type == "LoadBalancer"
	entry := {
		"peer": peer.cluster.context, "key": services.key(service), "uid": service.metadata.uid,
		"id": object.get(service.metadata, ["annotations", "loadbalancer.openstack.org/load-balancer-id"], ""),
		"object": service,
	}
]

# Every peer's Ingresses, each as {"peer", "key", "object"}.
ingresses := [{"peer": peer.cluster.context, "key": services.key(ingress), "object": ingress} |
	some peer in others
	some ingress in peer.kubernetes.ingresses
]

# A phrase for each peer whose source, such as "kubernetes.services", could not be read.
problems(source) := {$"{source} of peer {peer.cluster.context} is {state}" |
	some peer in others
	state := object.get(peer.sources, [source, "state"], "not-collected")
	not state in {"complete", "absent"}
}

# Kubespray, RKE2 and k3s set no providerID that names a server.
_servers_of_node(node) := {id} if {
	id := nodes.provider_server_id(node.spec.providerID)
} else := {server |
	some entry in node.status.addresses
	entry.type == "InternalIP"
	some server in members.servers_at(null, entry.address)
	_has_name_or_uuid(node, server)
}

_has_name_or_uuid(node, server) if lower(node.status.nodeInfo.systemUUID) == server

_has_name_or_uuid(node, server) if lower(members.label({server})) == node.metadata.name

_is_cleanup_target(peer) if {
	peer.cluster == data.user.cleanup.snapshot_cluster
	not settings.cluster.uid
	count(servers_of(peer) & members.residents[data.user.cleanup.network_id]) > 0
}

_is_cleanup_target(peer) if {
	peer.cluster == data.user.cleanup.snapshot_cluster
	peer.cluster.uid == settings.cluster.uid.value
}
