# Peers are the other clusters in the project that the user named, for example with --peer-context.
# What a peer uses is never a leftover.
package lib.internal.peers

import data.lib.internal.occupants
import data.lib.nodes
import data.lib.services

# The peers, without this cluster itself under another address or user.
separate := [peer | some peer in input.peers; not _is_this_cluster(peer)]

# The UIDs of the peers.
uids := {peer.cluster.uid | some peer in input.peers}

# The IDs of the servers of all peers' Nodes.
servers := {server | some peer in input.peers; some server in servers_of(peer)}

# The IDs of the servers of one peer's Nodes.
servers_of(peer) := {server | some node in peer.kubernetes.nodes; some server in _servers_of_node(node)}

# Every peer's Services of type LoadBalancer, each as {"peer", "key", "uid", "id", "object"}.
# The id is that of the load balancer in the Service's annotation, or "".
load_balancer_services := [entry |
	some peer in input.peers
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
	some peer in input.peers
	some ingress in peer.kubernetes.ingresses
]

# A phrase for each peer whose source, such as "kubernetes.services", could not be read.
problems(source) := {$"{source} of peer {peer.cluster.context} is {state}" |
	some peer in input.peers
	state := object.get(peer.sources, [source, "state"], "not-collected")
	not state in {"complete", "absent"}
}

# Kubespray, RKE2 and k3s set no providerID that names a server.
_servers_of_node(node) := {id} if {
	id := nodes.provider_server_id(node.spec.providerID)
} else := {server |
	some entry in node.status.addresses
	entry.type == "InternalIP"
	some server in occupants.servers_at(null, entry.address)
	_has_name_or_uuid(node, server)
}

_has_name_or_uuid(node, server) if lower(node.status.nodeInfo.systemUUID) == server

_has_name_or_uuid(node, server) if lower(occupants.label({server})) == node.metadata.name

_is_this_cluster(peer) if {
	peer.cluster.uid != ""
	peer.cluster.uid == input.cluster.uid
}

# A peer's user may be unable to read the cluster's UID.
_is_this_cluster(peer) if {
	some node in peer.kubernetes.nodes
	node.metadata.uid == nodes.by_name[node.metadata.name].metadata.uid
}
