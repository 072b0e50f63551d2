# Other clusters in the project.
# What the clusters given with --peer-context and --peer-kubeconfig say is theirs.
package lib.peers

import data.lib.members
import data.lib.nodes
import data.lib.services
import data.lib.settings

# The peers, which in `cleanup` may include the cluster of a saved snapshot.
others := [peer | some peer in input.peers; not _itself(peer)]

# The UIDs of the peers.
uids := {peer.cluster.uid | some peer in others}

# The servers of the peers' Nodes.
servers := {server | some peer in others; some server in _servers(peer)}

# Every peer's Services of type LoadBalancer, each as {"peer", "key", "uid", "id", "object"}. The ID may be "".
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

# A sentence for each peer whose source, such as "kubernetes.services", could not be read.
problems(source) := {$"{source} of peer {peer.cluster.context} is {state}" |
	some peer in others
	state := object.get(peer.sources, [source, "state"], "not-collected")
	not state in {"complete", "absent"}
}

_servers(peer) := {nodes.provider_server_id(node.spec.providerID) | some node in peer.kubernetes.nodes}

# A saved snapshot's own cluster may be the one that cleanup is asked about.
_itself(peer) if {
	peer.cluster == data.user.cleanup.snapshot_cluster
	not settings.cluster.uid
	count(_servers(peer) & members.residents[data.user.cleanup.network_id]) > 0
}

_itself(peer) if {
	peer.cluster == data.user.cleanup.snapshot_cluster
	peer.cluster.uid == settings.cluster.uid.value
}
