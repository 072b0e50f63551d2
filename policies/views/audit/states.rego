package views.audit

import data.lib.cloud
import data.lib.formats
import data.lib.internal.peers
import data.lib.lifecycle
import data.lib.members
import data.lib.services
import data.lib.sources

# {"state", "evidence"} of an owner. It is dead only if something shows that its servers are gone, and nothing casts doubt on that.
_state(owner) := {"state": "alive", "evidence": _signs_of_life(owner)} if {
	owner.place == "running"
} else := {"state": "unknown", "evidence": doubts} if {
	doubts := _doubts(owner)
	count(doubts) > 0
} else := {"state": "dead", "evidence": (_signs_of_deletion(owner) | {"No server has its name or uses anything that it made."})}

_signs_of_life(owner) := by_servers | by_peers if {
	servers := _servers_of[owner.name]
	by_servers := {$"{_servers_exist(servers)}, and {_link(owner.name)}." | count(servers) > 0}
	by_peers := {$"Context {use.context} answers, and {use.text} uses one of these resources." | use := _peer_use(owner)}
}

_peer_use(owner) := min({_used_by_peer[entry.id] | some entry in _entries_of[owner]})

_servers_exist(ids) := $"Server {members.label(ids)} exists" if {
	count(ids) == 1
} else := $"Servers {members.label(ids)} exist"

_link(name) := "resources with the cluster's mark are in use there" if {
	count(_marked_servers[name]) > 0
} else := "the cluster's Nodes are there" if {
	_peer_clusters[name]
} else := "pod routes lead there" if {
	_routed_clusters[name]
} else := "the cluster's name is in the server names"

_doubts(owner) := union({
	{$"Its servers may be hidden: {sources.problem(source)}." | some source in _sources_of_life; sources.unknown(source)},
	{$"A peer may use these resources: {problem}." | some problem in _peer_problems},
	{"Some of its resources are younger than --grace, so the cluster may be starting." |
		some entry in _entries_of[owner]
		lifecycle.recent(_created_at(entry))
	},
	{$"Cluster API still has the Cluster {services.key(cluster)}." |
		some cluster in input.kubernetes.clusters
		owner.name in {cluster.metadata.name, $"{cluster.metadata.namespace}-{cluster.metadata.name}"}
		not cluster.metadata.deletionTimestamp
		not "running" in _places_by_name[owner.name]
	},
	{$"Context {owner.name} answers, so the cluster may be hibernated." |
		some peer in peers.others
		peer.cluster.context == owner.name
		count(peers.servers_of(peer) & object.keys(cloud.servers)) == 0
	},
	{doubt | doubt := _doubt_about_place(owner)},
})

_sources_of_life := ["openstack.servers", "openstack.ports", "openstack.loadbalancers", "openstack.members"]

_doubt_about_place(owner) := $"Servers that may be its nodes are on its network ({members.label(others)})." if {
	others := members.residents[owner.place] - _claimed_servers

	# One server may be a bastion.
	count(others) > 1
} else := "Another cluster's servers are on its network, and nothing shows that it had servers of its own." if {
	count(members.residents[owner.place] & _claimed_servers) > 0
	count(_signs_of_deletion(owner)) == 0
} else := "Many clusters have this name, and nothing shows which one made these resources." if {
	owner.place == ""
	owner.name in formats.default_names
} else := "Several clusters in this project have this name, and nothing shows which one made these resources." if {
	owner.place == ""
	count(_places_by_name[owner.name]) > 1
} else := "A running cluster may have this name as its --cluster-name or its CSI cluster ID, and use none of these just now." if {
	owner.place == ""
	count(_signs_of_deletion(owner)) == 0
	count(object.keys(cloud.servers) - peers.servers) > 0
}

_signs_of_deletion(owner) := {sign | some entry in _entries_of[owner]; sign := _sign_of_deletion(entry)}

_sign_of_deletion(entry) := "The members of its load balancers are gone." if {
	count(members.dead_on[entry.id] - {""}) > 0
} else := "Its ports are bound to no server." if {
	entry.kind == "Port"
	entry.object.device_id == ""
} else := $"Its network {cloud.label(entry.object)} has no server." if {
	entry.kind == "Network"
	not members.residents[entry.id]
} else := "Its security groups are on no server." if {
	entry.kind == "SecurityGroup"
}
