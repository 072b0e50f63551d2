package lib.internal.owners.clusters

import data.lib.cloud
import data.lib.formats
import data.lib.internal.marks
import data.lib.internal.peers
import data.lib.internal.teardown
import data.lib.ip
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.members
import data.lib.nodes
import data.lib.reach
import data.lib.services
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
	{$"servers that may be its nodes are on its network ({members.label(found)})" | found := unexplained_servers(cluster); count(found) > 0},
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

# The "NAMESPACE-NAME" of each cluster that still has its OpenStackCluster. Cluster API itself deletes what it made for those.
recorded_names := {$"{resource.metadata.namespace}-{_owner_name(resource)}" | some resource in input.kubernetes.openstackclusters}

# Somebody has deleted the cluster's Cluster object, so what the cluster did a moment ago is no sign that it is wanted.
being_deleted(cluster) if {
	some record in _records_of(cluster)
	record.deleting
}

peer_problems := {problem |
	some source in ["kubernetes.nodes", "kubernetes.services", "kubernetes.persistentvolumes"]
	some problem in peers.problems(source)
}

_sources_of_life := ["openstack.servers", "openstack.ports", "openstack.loadbalancers", "openstack.members"]

_delete_servers := "Delete its servers first. If they belong to another cluster, name that cluster with --peer-context"

_check_network := "Check --network. If these servers belong to a second cluster of that name, name it with --peer-context"

# Each is {"server", "reason"}.
_server_signs(cluster) := _by_machines(cluster) | {sign |
	some sign in union({_by_marks(cluster), _by_routes(cluster), _by_names(cluster)})
	not sign.server in _of_other_clusters(cluster)
}

_by_marks(cluster) := {object.filter(mark, {"server", "reason"}) | some name in cluster.names; some mark in marked_servers[name]}

_by_routes(cluster) := {{"server": server, "reason": "next hops of pod routes"} |
	some server in unexplained_servers(cluster)
	some route in _routed[server]
	route.network == cluster.network
	not _apart_from_dead_routes(cluster, route.destination)
}

_by_machines(cluster) := {{"server": server, "reason": "its Machines"} | some record in _records_of(cluster); some server in record.servers}

# A controller that kept a default name does not show that its nodes are another cluster's.
_by_names(cluster) := {{"server": id, "reason": "named after it"} |
	some id in (_all_servers - _members_for_other_names(formats.default_names | {cluster.name}))
	named_after(cloud.servers[id], cluster.name)
}

# Either the network is wrong, or a second cluster has the same name. A default name is too common to mean anything there.
# An apply removes the very leftovers that showed where the cluster was, so only its first read counts.
_signs_elsewhere(cluster) := {sign |
	not cluster.name in formats.default_names
	not was_on_its_network(cluster)
	not teardown.first_state
	some sign in _server_signs(cluster)
	not sign.server in _on_its_network(cluster)
}

_still_on(place, signs) := $"{subject} still on {place} ({reasons})" if {
	subject := _servers_are({sign.server | some sign in signs})
	reasons := concat("; ", {sign.reason | some sign in signs})
}

_servers_are(ids) := $"server {members.label(ids)} is" if {
	count(ids) == 1
} else := $"servers {members.label(ids)} are"

_network_of_server(server) := $"network {cloud.label(cloud.networks[min(_networks_of(server))])}" if {
	cloud.networks[min(_networks_of(server))]
} else := "another network"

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

_recorded(cluster) := {$"Cluster API has the Cluster {record.key}, which is not being deleted" |
	some record in _records_of(cluster)
	not record.deleting
}

# The Clusters of Cluster API, each {"key", "names", "network", "servers", "deleting"}.
_records := [record |
	some resource in input.kubernetes.clusters
	namespace := resource.metadata.namespace
	name := resource.metadata.name
	record := {
		"key": services.key(resource), "names": {name, $"{namespace}-{name}"},
		"deleting": "deletionTimestamp" in object.keys(resource.metadata),
		"network": max({""} | {each.status.network.id |
			some each in input.kubernetes.openstackclusters
			[each.metadata.namespace, each.metadata.name] == [namespace, resource.spec.infrastructureRef.name]
		}),
		"servers": _all_servers & {nodes.provider_server_id(machine.spec.providerID) |
			some machine in input.kubernetes.machines
			[machine.metadata.namespace, machine.spec.clusterName] == [namespace, name]
		},
	}
]

_records_of(cluster) := [record | some record in _records; _may_record(record, cluster)]

_may_record(record, cluster) if {
	count(record.names & cluster.names) > 0
	count({record.network, cluster.network} - {""}) < 2
}

# Its controller may have any name. With servers of its own on a shared network, it is told apart by those.
_may_record(record, cluster) if {
	cluster.network != ""
	record.network == cluster.network
	count(record.servers) == 0
}

_owner_name(resource) := object.get(resource.metadata, ["labels", "cluster.x-k8s.io/cluster-name"], resource.metadata.name)

_made_by_cluster_api(cluster) if mark_of[made_by(cluster)[_]].made_by == marks.cluster_api

_doubt_about(entry, cluster) := "some of its resources are younger than --grace, so the cluster may be starting" if {
	lifecycle.recent(created_at(entry.id))
	not being_deleted(cluster)
} else := $"volume {cloud.label(entry.object)} is attached to a server that is not in this project and region" if {
	entry.kind == "Volume"
	count(entry.object.attachments) > 0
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

_had_nodes(cluster) if mark_of[made_by(cluster)[_]].by_installer == false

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
	some id, networks in members.dead_on
	cluster.network in networks
	_load_balancer_marks[id].cluster in cluster.names
}

_its_ports(cluster) := [port |
	some port in cloud.ports
	port.network_id == cluster.network
	formats.cluster_api(port.description) in cluster.names
]

# The blocks of addresses whose routes lead to an address on a network that no port has.
dead_ranges(network) := object.get(_dead_ranges, network, set())

_dead_ranges[network] contains _surroundings(route.destination) if {
	some router in cloud.routers
	some network in _router_networks(router.id)
	some route in router.routes
	ip.length(route.destination) > 0
	reach.holders(network, route.nexthop) == []
	some id in cloud.networks[network].subnets
	ip.covers(cloud.subnets[id].cidr, route.nexthop)
}

# A working route that is far from the deleted nodes' ranges belongs to a VPN or to another cluster.
_apart_from_dead_routes(cluster, destination) if {
	count(dead_ranges(cluster.network)) > 0
	not _surroundings(destination) in dead_ranges(cluster.network)
}

_surroundings(range) := ip.mask(range, min([ip.length(range), {4: 16, 6: 48}[ip.family(range)]]))
