package lib.internal.owners

import data.lib.cloud
import data.lib.formats
import data.lib.internal.cluster_names
import data.lib.internal.marks
import data.lib.internal.owners.claims
import data.lib.internal.owners.clusters
import data.lib.internal.owners.uses
import data.lib.internal.peers
import data.lib.internal.pool_members
import data.lib.internal.teardown
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.machines
import data.lib.members
import data.lib.nodes
import data.lib.services
import data.lib.sources

# What follows from a load balancer's verdict: its judgement, and whether it is a leftover.

load_balancer(id) := object.union(taken, {"claimed": true}) if {
	id in _taken_with_network
	taken := _judge(id, [{"for": {"its VIP is on the network, and you gave --all-on-network"}}])
} else := _judge(id, [{"for": {"Cluster API made it for the API server of the cluster whose network this is"}}, _observed(id)]) if {
	id in _api_servers_of_deleted_cluster
} else := _judge(id, [_marks_on("LoadBalancer", lb), _observed(id), _behind(lb), {"keep": _reasons_to_keep(id)}]) if {
	lb := loadbalancers.by_id[id]
}

# The IDs of the load balancers that are proven to be this cluster's, and that nothing uses.
orphans := (_taken_with_network | _api_servers_of_deleted_cluster) | {id |
	some id in (uses.unused_load_balancers & named)
	verdict[id] == "ours"
	not _may_have_unread_ingress(id)
}

# The orphans that are older than the grace period, and that Octavia is not working on.
removable := {id |
	some id in orphans
	lb := loadbalancers.by_id[id]
	lb.provisioning_status in {"ACTIVE", "ERROR"}
	lifecycle.time_ns(lb.created_at)
	not lifecycle.recent(lb.created_at)
}

# More than its network shows that the load balancer is ours. Later runs trust our tag above all, so only then may it be added.
may_tag(id) if {
	id in named
	verdict[id] == "ours"
	count(grounds(id, "for") - {"network"}) > 0
}

may_tag(id) if {
	id in named
	verdict[id] == "ours"
	claims.has(id)
}

# Only a tag speaks against us, and it may hold the UID that this cluster had before it was restored or rebuilt.
may_have_former_uid(id) if {
	uid
	id in named
	verdict[id] == "contested"
	grounds(id, "against") == {"tag"}
	grounds(id, "doubt") - {"age"} == set()
}

# The evidence shows that another cluster uses the load balancer, and that this cluster still runs.
used_by_running_cluster(id) if count((grounds(id, "against") | grounds(id, "doubt")) & {"peer", "group"}) > 0

used_by_running_cluster(id) if {
	others := pool_members.live[id] - servers
	count(others) > 0
	_serves_a_cluster(id, others)
}

used_by_running_cluster(id) if count(formats.cluster_uids(loadbalancers.by_id[id]) & running_uids) > 0

# It has no deleted members to show that its cluster is gone, and a cluster of its name runs.
used_by_running_cluster(id) if {
	not pool_members.dead_on[id]
	count(pool_members.live[id] & servers) == 0
	some name in clusters.names_on_load_balancer(id)
	_runs(name)
}

used_by_running_cluster(id) if {
	some name in (clusters.names_on_load_balancer(id) - {cluster_name})
	_runs(name)
}

_runs(name) if count(clusters.members_by_name[name] - servers) > 0

_serves_a_cluster(id, _) if made_by_controller(id)

_serves_a_cluster(id, _) if count(clusters.names_on_load_balancer(id) | formats.cluster_uids(loadbalancers.by_id[id])) > 0

_serves_a_cluster(_, others) if count(others & cluster_servers) > 0

_taken_with_network := {id |
	teardown.all_on_network
	count(peers.problems("kubernetes.services")) == 0
	some id, lb in loadbalancers.by_id
	lb.vip_network_id == teardown.network
	not used_by_running_cluster(id)
}

_api_servers_of_deleted_cluster := {id |
	some name in clusters.to_clean.network_names
	some id, lb in loadbalancers.by_id
	formats.api_server(lb)
	lb.vip_network_id == teardown.network
	marks.of("LoadBalancer", lb).cluster == name
	count(pool_members.live[id]) == 0
	not name in clusters.recorded_names
}

_may_have_unread_ingress(id) if {
	loadbalancers.origin[id].kind == "ingress"
	sources.unknown("kubernetes.ingresses")
}

# A VIP among other servers is a doubt that no claim settles.
_observed(id) := {
	"for": (_texts(id, "for") | {"our OpenStackCluster has it" | machines.api_load_balancer(machines.openstack_cluster).id == id}),
	"against": (_texts(id, "against") | {text | not claimable(id); some text in texts_about(id, "vip")}),
	"doubts": _texts(id, "doubt"),
	"marks": {$"cloud controller, for cluster {name}" | some name in clusters.names_on_load_balancer(id)},
}

# Several clusters may have listeners on a load balancer that a user made.
_behind(lb) := {} if {
	made_by_controller(lb.id)
} else := object.remove(_shared_by(pool_members.live[lb.id], "it leads to"), {"for"}) if {
	count(pool_members.live[lb.id]) > 0
} else := object.filter(_on_network(lb.vip_network_id, "it is on a network with"), {"against", "doubts"})

_reasons_to_keep(id) := {"no Service or Ingress controller made it"} if {
	not loadbalancers.origin[id]
} else := {$"it is named for cluster {loadbalancers.origin[id].cluster}"} if {
	cluster_name
	not id in named
} else := {"its name is not one that a controller gives, so someone renamed it"} if {
	not regex.match(`^(kube_(service|ingress)_|a[0-9a-f]{31}$)`, loadbalancers.by_id[id].name)
} else := {_only_a_flag(loadbalancers.origin[id].cluster)} if {
	not _linked(id)
} else := {$"its member {min(names)} was another server, whose address one of our nodes has now"} if {
	not "tag" in grounds(id, "for")
	loadbalancers.by_id[id].vip_network_id in shared_networks
	names := _former_holders(id)
	count(names) > 0
} else := union({
	{$"no controller made its listener on port {number}" | some number in _added_ports(id)},
	{$"it leads to the node port of Service {key}, so it may still have clients" | some key in _services_behind(id)},
	notes_on(loadbalancers.by_id[id], ["tags"]),
})

# A Service that was made again with the type NodePort can keep its node port.
_services_behind(id) := {key |
	count(pool_members.live[id] & servers) > 0
	node_ports := {member.protocol_port | some pool in loadbalancers.pools[id]; some member in loadbalancers.members[pool.id]}
	some key, service in services.by_key
	service.spec.type == "NodePort"
	some entry in service.spec.ports
	entry.nodePort in node_ports
}

# The controller names each member after its Node.
_former_holders(id) := {member.name |
	some pool in loadbalancers.pools[id]
	some member in loadbalancers.members[pool.id]
	member.name != ""
	not nodes.by_name[member.name]
	some holder in members.servers(member)
	lifecycle.time_ns(cloud.servers[holder].created) > lifecycle.time_ns(member.created_at)
}

_only_a_flag(name) := $"neither the cloud controller nor a Service shows that this cluster is called {name}, so check --context"

# More than a flag or the config links the load balancer to this cluster.
_linked(id) if "tag" in grounds(id, "for")

_linked(id) if {
	count(pool_members.live[id]) > 0
	pool_members.live[id] - servers == set()
}

_linked(id) if {
	"network" in grounds(id, "for")
	loadbalancers.origin[id].cluster == cluster_names.observed.value
}

_linked(id) if {
	teardown.active
	"network" in grounds(id, "for")
}

# The ports of the listeners that a person added. They go with the load balancer, and may serve something outside the cluster.
_added_ports(id) := {listener.protocol_port |
	some listener in loadbalancers.listeners[id]
	not _has_controllers_mark(listener)
	_stands_out(listener, id)
}

_has_controllers_mark(listener) if regex.match(`^(listener_\d+_|listener_.+_\d+$|kube_ingress_)`, listener.name)

_has_controllers_mark(listener) if startswith(listener.tags[_], "kube_service_")

# A controller treats a listener with no name and no tag as its own, and so do we where all listeners are like that.
_stands_out(listener, _) if listener.name != ""

_stands_out(_, id) if _has_controllers_mark(loadbalancers.listeners[id][_])

_stands_out(listener, id) if {
	count(pool_members.live[id]) > 0
	count(loadbalancers.members[listener.default_pool_id]) > 0
	count(pool_members.servers[listener.default_pool_id]) == 0
}
