package lib.internal.owners

import data.lib.cloud
import data.lib.formats
import data.lib.internal.cluster_names
import data.lib.internal.occupants
import data.lib.internal.peers
import data.lib.internal.pool_members
import data.lib.internal.service_groups
import data.lib.internal.teardown
import data.lib.loadbalancers
import data.lib.settings

# What "this cluster" is. In `cleanup` it is the deleted cluster: it has a name and a network, and no servers.

# This cluster's name, as a string. Undefined if unknown.
cluster_name := cluster_names.chosen.value

# The UID of this cluster's kube-system namespace. Undefined if unknown.
uid := given if {
	given := settings.cluster.uid.value
} else := input.cluster.uid if input.cluster.uid != ""

# The tag that marks a load balancer as this cluster's.
tag := concat("", [formats.uid_prefix, uid])

# The set of IDs of the load balancers that carry exactly this cluster's name. Only these may be tagged or deleted.
named := {id | some id, origin in loadbalancers.origin; origin.cluster == cluster_name} | {id |
	some key, id in loadbalancers.of_service
	loadbalancers.by_id[id].name == formats.service_name(cluster_name, key)
}

# The set of IDs of the servers of this cluster's Nodes.
servers := object.keys(occupants.server_nodes)

# The set of IDs of the networks that this cluster's nodes are on.
networks := {teardown.network} if {
	teardown.network
} else := {id | some id, found in occupants.servers_on; count(found & servers) > 0}

# The IDs of the networks on which another cluster may have nodes or load balancers.
shared_networks := object.keys(_other_servers) | {loadbalancers.by_id[id].vip_network_id | some id in _load_balancers_of_others}

_load_balancers_of_others contains id if {
	some id, _ in loadbalancers.origin
	count(pool_members.live[id] - servers) > 0
}

# A hibernated peer has no servers, so only its Services show where it lives.
_load_balancers_of_others contains entry.id if some entry in peers.load_balancer_services

_load_balancers_of_others contains id if {
	some entry in peers.load_balancer_services
	entry.id == ""
	some id in loadbalancers.made_for[entry.key]
	count(loadbalancers.users[id]) == 0
}

# The servers that are known to be nodes of some cluster, which may be this one.
cluster_servers := union({
	peers.servers,
	{server | some found in service_groups.servers; some server in found},
	{server | some id, _ in loadbalancers.by_id; made_by_controller(id); some server in pool_members.live[id]},
	{server | some id, server in occupants.port_server; formats.cluster_api(cloud.ports[id].description)},
})

# A Service's, an Ingress's or Cluster API's controller made the load balancer.
made_by_controller(id) if loadbalancers.origin[id]

made_by_controller(id) if formats.api_server(loadbalancers.by_id[id])

# What to call a network in a message.
network_label(id) := label if {
	label := cloud.label(cloud.networks[id])
} else := id

# The servers that are not this cluster's, by the ID of each network that has some.
_other_servers := {network: others |
	some network, found in occupants.servers_on
	others := found - servers
	count(others) > 0
}

# A running cluster with no known server cannot tell its own former nodes from another cluster's.
_servers_unknown if {
	not teardown.active
	count(servers) == 0
}
