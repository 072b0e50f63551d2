package lib.internal.teardown

import data.lib.cloud
import data.lib.formats
import data.lib.internal.marks
import data.lib.internal.peers
import data.lib.ip
import data.lib.loadbalancers
import data.lib.members
import data.lib.nodes
import data.lib.reach
import data.lib.settings

# Is the cluster really deleted? A sign of life is {"server": ID, "reason": phrase}.

# The signs on the cluster's network. Any of them makes `cleanup --apply` refuse.
signs_of_life := {sign | some sign in _signs; sign.server in _on_the_network}

# The signs on other networks. Either --network is wrong, or a second cluster has the same name.
# A default name such as "kubernetes" is too common to mean anything there.
signs_elsewhere := {sign |
	not name in formats.default_names
	some sign in _signs
	not sign.server in _on_the_network
}

# The peers that still have a Service for one of the cluster's load balancers, although its members are gone.
# Such a peer is the cluster itself, hibernated. Each is {"peer", "key"}.
hibernated := {object.filter(entry, ["peer", "key"]) |
	some entry in peers.load_balancer_services
	entry.id in named_load_balancers
	count(members.live[entry.id]) == 0
	_was_on_network(entry.id)
	not entry.peer in _peers_with_servers
}

# The servers on the network that are not known to be another cluster's nodes.
unexplained := (_on_the_network - _other_clusters_servers) - _members_for_other_names({name})

# The servers that a preview treats as deleted. There are none if the network also has abandoned load balancers,
# because the running servers may then belong to a second cluster of the same name.
preview_servers := {server |
	count(abandoned_load_balancers) == 0
	count(signs_of_life) > 0
	some server in ({sign.server | some sign in signs_of_life} | unexplained)
}

_signs contains {"server": server, "reason": "members of load balancers with its name"} if {
	some id in named_load_balancers
	some server in (members.live[id] - _other_clusters_servers)
}

_signs contains {"server": server, "reason": "in its lb-sg- security groups"} if {
	some id, group in members.groups
	group.cluster == name
	some server in (members.group_servers[id] - _other_clusters_servers)
}

_signs contains {"server": server, "reason": "next hops of pod routes"} if {
	some route in _routes
	not _apart_from_dead_routes(route.destination)
	some port in reach.holders(network, route.nexthop)
	some pair in port.allowed_address_pairs
	ip.covers(pair.ip_address, route.destination)
	server := members.port_server[port.id]
	server in unexplained
}

_signs contains {"server": server, "reason": "on ports that Cluster API made for it"} if {
	active
	some id, server in members.port_server
	formats.cluster_api(cloud.ports[id].description) in cluster_api_names
	not server in named_peers_servers
}

_signs contains {"server": server, "reason": "in the security groups that its installer made"} if {
	active
	some id, group in cloud.groups
	not formats.load_balancer_group(group)
	marks.of("SecurityGroup", group).cluster in cluster_api_names
	some port in reach.members[id]
	server := members.port_server[port.id]
	not server in _other_clusters_servers
}

_signs contains {"server": id, "reason": "its Machines"} if {
	some machine in input.kubernetes.machines
	$"{machine.metadata.namespace}-{machine.spec.clusterName}" in data.user.cleanup.cluster_api_names
	id := nodes.provider_server_id(machine.spec.providerID)
	id in _all_servers
}

_signs contains {"server": id, "reason": "named after it"} if {
	# A controller that kept a default name does not show that its nodes are another cluster's.
	some id in ((_all_servers - _other_clusters_servers) - _members_for_other_names(formats.default_names | {name}))
	named_after(cloud.servers[id], name)
}

# The server's name starts with the cluster's name, or a value in its metadata is that name.
named_after(server, cluster) if startswith(server.name, $"{cluster}-")

named_after(server, cluster) if cluster in server.metadata

_on_the_network := {server | some server in members.residents[network]}

_all_servers := {server | some found in members.residents; some server in found}

_other_clusters_servers := named_peers_servers | {server |
	some id, lb in loadbalancers.by_id
	uids := formats.cluster_uids(lb)
	count(uids) > 0
	uids & {settings.cluster.uid.value} == set()
	some server in members.live[id]
}

# The cluster of --context may be the one to clean up, so only --peer-context says that a cluster is another one.
named_peers_servers := {server |
	some peer in peers.others
	not peer.cluster.context == data.user.cleanup.context
	some server in peers.servers_of(peer)
}

_peers_with_servers := {peer.cluster.context | some peer in peers.others; count(peers.servers_of(peer) & _all_servers) > 0}

_members_for_other_names(names) := {server |
	some id, origin in loadbalancers.origin
	not origin.cluster in names
	some server in members.live[id]
}

_was_on_network(id) if id in abandoned_load_balancers

_was_on_network(id) if loadbalancers.by_id[id].vip_network_id == network

_was_on_network(_) if not network

_routes := [route | some found in routes; some route in found; ip.length(route.destination) > 0]

_dead_ranges := {_surroundings(route.destination) | some route in _routes; reach.holders(network, route.nexthop) == []}

# A working route that is far from the deleted nodes' ranges belongs to a VPN or to another cluster.
_apart_from_dead_routes(destination) if {
	count(_dead_ranges) > 0
	not _surroundings(destination) in _dead_ranges
}

_surroundings(range) := ip.mask(range, min([ip.length(range), {4: 16, 6: 48}[ip.family(range)]]))
