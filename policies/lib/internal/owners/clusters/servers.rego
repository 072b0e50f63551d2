package lib.internal.owners.clusters

import data.lib.cloud
import data.lib.formats
import data.lib.internal.marks
import data.lib.internal.occupants
import data.lib.internal.peers
import data.lib.internal.pool_members
import data.lib.internal.teardown
import data.lib.ip
import data.lib.loadbalancers
import data.lib.reach
import data.lib.volumes

# The marks on a server and on what it uses, each {"server", "cluster", "by_installer", "reason"}.
marks_on(server) := {{"server": server, "cluster": mark.cluster, "by_installer": mark.by_installer, "reason": reason} |
	some [mark, reason] in array.flatten([
		[[marks.of("Server", found), "marked by its installer"] | found := cloud.servers[server]],
		[[marks.of("Port", port), "on ports that its installer made for it"] | some port in cloud.device_ports[server]],
		[_group_marks[id] | some port in cloud.device_ports[server]; some id in port.security_groups],
		[[_load_balancer_marks[id], "members of load balancers with its name"] | some id in _load_balancers_of[server]],
		[[marks.of("Volume", volumes.by_id[volume.id]), "attached to its volumes"] |
			some volume in cloud.servers[server]["os-extended-volumes:volumes_attached"]
		],
	])
}

# Those of all servers, by the cluster's name.
_marked_servers_entries contains [mark.cluster, mark] if {
	some server in _all_servers
	some mark in marks_on(server)
}

marked_servers := {key: values |
	some key in {entry[0] | some entry in _marked_servers_entries}
	values := {entry[1] | some entry in _marked_servers_entries; entry[0] == key}
}

# The phrases that show that a server is a node of some cluster.
node_signs(server) := union({
	{$"linked to cluster {mark.cluster}" | some mark in marks_on(server)},
	{"the next hop of a pod route" | _routed[server]},
	{$"in security group {cloud.label(cloud.groups[id])}, which is made for nodes" |
		some port in cloud.device_ports[server]
		some id in port.security_groups
		id in _groups_for_nodes
	},
})

# The server's name starts with the cluster's name, or a value in its metadata is that name.
named_after(server, name) if startswith(server.name, $"{name}-")

named_after(server, name) if name in server.metadata

# The cluster names in a load balancer's name and tags.
names_on_load_balancer(id) := {formats.name(text).cluster | some text in loadbalancers.by_id[id].tags} | {one |
	one := loadbalancers.origin[id].cluster
}

# The servers behind the load balancers of each cluster name.
_members_by_name_entries contains [name, server] if {
	some id, found in pool_members.live
	some name in names_on_load_balancer(id)
	some server in found
}

members_by_name := {key: values |
	some key in {entry[0] | some entry in _members_by_name_entries}
	values := {entry[1] | some entry in _members_by_name_entries; entry[0] == key}
}

# The nodes of the clusters that the user named as other clusters. A context that was only at hand may be the one asked about.
servers_of_named_clusters := object.keys(occupants.server_nodes) | {server |
	some peer in input.peers
	not peer.cluster.context in teardown.contexts_at_hand
	some server in peers.servers_of(peer)
}

# The servers on a cluster's network that are not known to be another cluster's nodes.
unexplained_servers(cluster) := (_on_its_network(cluster) - _of_other_clusters(cluster)) - _members_for_other_names({cluster.name})

_on_its_network(cluster) := object.get(occupants.servers_on, cluster.network, set())

_of_other_clusters(cluster) := servers_of_named_clusters | {server |
	cluster.uid != ""
	some id, lb in loadbalancers.by_id
	count(formats.cluster_uids(lb)) > 0
	not cluster.uid in formats.cluster_uids(lb)
	some server in pool_members.live[id]
}

_members_for_other_names(names) := {server |
	some id, origin in loadbalancers.origin
	not origin.cluster in names
	some server in pool_members.live[id]
}

_all_servers := object.keys(cloud.servers) | {server | some found in occupants.servers_on; some server in found}

_group_marks := {id: [marks.of("SecurityGroup", group), _group_reason(group)] | some id, group in cloud.groups}

_group_reason(group) := "in its lb-sg- security groups" if {
	formats.load_balancer_group(group)
} else := "in the security groups that its installer made"

_load_balancer_marks := {id: marks.of("LoadBalancer", lb) | some id, lb in loadbalancers.by_id}

_load_balancers_of_entries contains [server, id] if {
	some id, found in pool_members.live
	some server in found
}

_load_balancers_of := {key: values |
	some key in {entry[0] | some entry in _load_balancers_of_entries}
	values := {entry[1] | some entry in _load_balancers_of_entries; entry[0] == key}
}

_groups_for_nodes contains id if {
	some id, group in cloud.groups
	formats.group_controller(group)
}

_groups_for_nodes contains id if {
	some id, group in cloud.groups
	formats.plugin_group(group)
}

# The ports of the API server and of the kubelet.
_groups_for_nodes contains id if {
	some id, group in cloud.groups
	some rule in group.security_group_rules
	rule.direction == "ingress"
	rule.port_range_min in {6443, 10250}
}

# The routes that lead to each server which may send from their range, as {"network", "destination"}.
_routed_entries contains [server, {"network": port.network_id, "destination": route.destination}] if {
	some router in cloud.routers
	some network in _router_networks(router.id)
	some route in router.routes
	ip.length(route.destination) > 0
	some port in reach.holders(network, route.nexthop)
	some pair in port.allowed_address_pairs
	ip.covers(pair.ip_address, route.destination)
	server := occupants.port_server[port.id]
}

_routed := {key: values |
	some key in {entry[0] | some entry in _routed_entries}
	values := {entry[1] | some entry in _routed_entries; entry[0] == key}
}
