package lib.internal.owners.clusters

import data.lib.cloud
import data.lib.formats
import data.lib.internal.marks
import data.lib.internal.occupants
import data.lib.internal.peers
import data.lib.internal.pool_members
import data.lib.internal.sharing
import data.lib.internal.teardown
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.sources

# Whether a cluster, as `idle` gives it, is "alive", "dead" or "unknown", as {"state", "evidence"} with a set of clauses.
# `check`, `audit` and `cleanup` all ask here. A cluster is dead only if something shows that, and nothing casts doubt on it.
life(cluster) := {"state": "alive", "evidence": {sign.text | some sign in signs_of_life(cluster)}} if {
	count(signs_of_life(cluster)) > 0
} else := {"state": "unknown", "evidence": doubts(cluster)} if {
	count(doubts(cluster)) > 0
} else := {"state": "dead", "evidence": _signs_of_death(cluster)} if {
	count(_signs_of_death(cluster)) > 0
} else := {"state": "unknown", "evidence": {"nothing shows that the cluster had servers which are now gone"}}

# What shows that the cluster exists, each as {"text", "remedy"}.
signs_of_life(cluster) := union({
	{{"text": _still_on("its network", signs), "remedy": _delete_servers} |
		signs := {sign | some sign in _server_signs(cluster); sign.server in _on_its_network(cluster)}
		count(signs) > 0
	},
	{{"text": _still_on(_network_of_server(min(signs).server), signs), "remedy": _check_network} |
		signs := _signs_elsewhere(cluster)
		count(signs) > 0
	},
	{{"text": text, "remedy": "Delete the cluster first"} | some text in (_answers(cluster) | _recorded(cluster))},
})

# What may mean that the cluster exists.
doubts(cluster) := union({
	{$"its servers may be hidden, because {sources.problem(source)}" | some source in _sources_of_life; sources.unknown(source)},
	{$"a peer may use its resources, because {problem}" | some problem in peer_problems},
	{$"servers that may be its nodes are on its network ({occupants.label(found)})" | found := unexplained_servers(cluster); count(found) > 0},
	{$"its Cluster may still exist, because {sources.problem("kubernetes.clusters")}" |
		sources.unknown("kubernetes.clusters")
		_made_by_cluster_api(cluster)
	},
	{doubt | some id in made_by(cluster); doubt := _doubt_about(entries[id], cluster)},
	{$"context {context} uses something on the network that was made for it, perhaps under another name" |
		count(cluster.network_names) > 0
		some context, ids in _used_by
		some id in ids
		network_of(id) == cluster.network
	},
	{"the health monitor of its load balancer reaches members that are no server of this project" |
		count(_abandoned_load_balancers(cluster) & answering_load_balancers) > 0
	},
	{"its network may have hosts that this project cannot see, because it is physical or shared with other projects" |
		_hides_hosts(cloud.networks[cluster.network])
		not being_deleted(cluster)
	},
	{"Gardener keeps the network of a hibernated cluster, and this network still exists" |
		marks.of("Network", cloud.networks[cluster.network]).made_by == "Gardener"
	},
	{"several clusters may have this name, and nothing shows which one made these resources" | _ambiguous(cluster)},
})

# The servers that a preview treats as deleted. There are none if the network also has abandoned load balancers,
# because the running servers may then belong to a second cluster of the same name.
servers_to_preview(cluster) := {server |
	count(_abandoned_load_balancers(cluster)) == 0
	linked := linked_servers(cluster)
	count(linked) > 0
	some server in (linked | unexplained_servers(cluster))
}

# The servers on the cluster's network that show a sign of being its nodes.
linked_servers(cluster) := {sign.server | some sign in _server_signs(cluster)} & _on_its_network(cluster)

# The network shows that a cluster of this name was on it, so more than the user's flags links the two.
was_on_its_network(cluster) if count(_load_balancers_here(cluster)) > 0

was_on_its_network(cluster) if cloud.networks[cluster.network].name == cluster.name

was_on_its_network(cluster) if count(cluster.network_names) > 0

was_on_its_network(cluster) if count(_its_ports(cluster)) > 0

was_on_its_network(cluster) if {
	some record in _records
	record.network == cluster.network
	count(record.names & cluster.names) > 0
}

# The IDs of the load balancers that have no server among their members, although a health monitor finds one ONLINE.
answering_load_balancers := {id |
	some id, _ in pool_members.dead_on
	some pool in loadbalancers.pools[id]
	is_string(pool.healthmonitor_id)
	some member in loadbalancers.members[pool.id]
	member.operating_status == "ONLINE"
}

peer_problems := {problem |
	some source in ["kubernetes.nodes", "kubernetes.services", "kubernetes.persistentvolumes"]
	some problem in peers.problems(source)
}

_sources_of_life := ["openstack.servers", "openstack.ports", "openstack.loadbalancers", "openstack.members"]

_delete_servers := "Delete its servers first. If they belong to another cluster, name that cluster with --peer-context"

_check_network := "Check --network. If these servers belong to a second cluster of that name, name it with --peer-context"

_answers(cluster) := {$"the cluster with that UID still answers, as context {peer.cluster.context}" |
	cluster.uid != ""
	some peer in input.peers
	peer.cluster.uid == cluster.uid
} | {$"context {peer.cluster.context} answers and {link}, so the cluster may be hibernated" |
	some peer in input.peers
	count(peers.servers_of(peer) & _all_servers) == 0
	link := _link_to(peer, cluster)
}

_link_to(peer, cluster) := "uses its resources" if {
	some id in _used_by[peer.cluster.context]
	mark_of[id].cluster in cluster.names
	_may_be_on(id, cluster.network)
} else := "has a Service that one of its load balancers is named for" if {
	some entry in peers.load_balancer_services
	[entry.peer, entry.id] == [peer.cluster.context, ""]
	count(loadbalancers.made_for[entry.key] & _load_balancers_here(cluster)) > 0
	not entry.object.status.loadBalancer.ingress
} else := "has its name" if {
	peer.cluster.context in (cluster.names - formats.default_names)
}

_may_be_on(_, "")

_may_be_on(id, network) if network_of(id) == network

_may_be_on(id, _) if {
	not network_of(id)
	not mark_of[id].cluster in formats.default_names
}

_doubt_about(entry, cluster) := "some of its resources are younger than --grace, so the cluster may be starting" if {
	lifecycle.recent(created_at(entry.id))
	not being_deleted(cluster)
} else := $"volume {cloud.label(entry.object)} is attached to a server that is not in this project and region" if {
	entry.kind == "Volume"
	count(entry.object.attachments) > 0
}

_hides_hosts(network) if network["provider:network_type"] in {"vlan", "flat"}

_hides_hosts(network) if {
	network.project_id == input.cloud.project_id
	sources.complete("openstack.rbac_policies")
	not sharing.private(network.id)
}

_ambiguous(cluster) if {
	cluster.network == ""
	cluster.name in formats.default_names
}

_ambiguous(cluster) if {
	cluster.network == ""
	count(_homes_named(cluster.name)) > 1
}

# An idle volume, address or `lb-sg-` group is no such sign, because running clusters leave those too.
_signs_of_death(cluster) := union({
	{"the members of its load balancers are gone" | count(_abandoned_load_balancers(cluster)) > 0},
	{"its ports are bound to no server" | some port in _its_ports(cluster); port.device_id == ""},
	{"the routes on its network lead to addresses that no port has" | count(dead_ranges(cluster.network)) > 0},
	{"its Cluster is being deleted, and has no server" | being_deleted(cluster)},
	{"the management cluster does not have it" |
		teardown.management_named
		sources.complete("kubernetes.clusters")
		_made_by_cluster_api(cluster)
	},
	{$"its controllers ran, and {emptiness}" | _had_nodes(cluster); some emptiness in _emptiness(cluster)},
	{"its router has no network any more" | some id in made_by(cluster); entries[id].kind == "Router"; not network_of(id)},
	{"it was shown to be dead when this run began" | teardown.first_state == "dead"},
})

_had_nodes(cluster) if false in {mark_of[id].by_installer | some id in made_by(cluster)}

_emptiness(cluster) := {"its network has no server" | was_on_its_network(cluster); count(_on_its_network(cluster)) == 0} | {text |
	some id in made_by(cluster)
	entries[id].kind == "SecurityGroup"
	mark_of[id].by_installer
	count(_servers_using[id]) == 0
	text := "the security groups of its nodes are on no server"
}

_load_balancers_here(cluster) := _abandoned_load_balancers(cluster) | {id |
	some id, origin in loadbalancers.origin
	origin.cluster == cluster.name
	loadbalancers.by_id[id].vip_network_id == cluster.network
}

_abandoned_load_balancers(cluster) := {id |
	cluster.network != ""
	some id, networks in pool_members.dead_on
	cluster.network in networks
	_load_balancer_marks[id].cluster in cluster.names
}

_its_ports(cluster) := [port |
	some port in cloud.ports
	port.network_id == cluster.network
	formats.cluster_api(port.description) in cluster.names
]
