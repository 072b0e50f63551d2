# The cluster that cleanup is asked about.
# `cleanup` evaluates the rules as a cluster with no Nodes and no Services that lived on one network.
# In every other command nothing here is defined.
package lib.teardown

import data.lib.cloud
import data.lib.formats
import data.lib.ip
import data.lib.loadbalancers
import data.lib.members
import data.lib.nodes
import data.lib.peers
import data.lib.reach
import data.lib.settings

# The ID of the cluster's network.
network := data.user.cleanup.network_id

# The user asked for every load balancer with its VIP on the network.
all_on_network if data.user.cleanup.all_on_network == true

# The network's subnets.
subnets := [subnet | some subnet in cloud.subnets; subnet.network_id == network]

# The network's ports.
ports := [port | some port in cloud.ports; port.network_id == network]

# The routers with an interface on the network.
routers := {router.id: router | some port in ports; router := cloud.routers[port.device_id]}

# The network's router interfaces, by port ID.
interfaces := {port.id: port |
	some port in ports
	strings.any_prefix_match(port.device_owner, ["network:router_interface", "network:ha_router_replicated_interface"])
}

# For each of the routers, the array of its routes whose next hop lies in one of the network's subnets.
routes := {id: [route | some route in router.routes; _on_network(route.nexthop)] | some id, router in routers}

# The ways in which Cluster API may name this cluster in a description.
cluster_api_names := ({_name} | {name | some name in data.user.cleanup.cluster_api_names}) | _network_names if network

# The signs that the cluster still runs, each as {"server", "reason"}.
signs_of_life contains {"server": server, "reason": "members of load balancers with its name"} if {
	some id in _named
	some server in ((members.live[id] & _residents) - _proven_others)
}

signs_of_life contains {"server": server, "reason": "its lb-sg- groups"} if {
	some id, group in members.groups
	group.cluster == _name
	some server in ((members.group_servers[id] & _residents) - _proven_others)
}

signs_of_life contains {"server": server, "reason": "pod routes"} if {
	some route in _routes
	not _apart_from_dead_routes(route.destination)
	some port in reach.holders(network, route.nexthop)
	some pair in port.allowed_address_pairs
	ip.covers(pair.ip_address, route.destination)
	server := members.port_server[port.id]
	server in unexplained
}

signs_of_life contains {"server": server, "reason": "ports that Cluster API made for it"} if {
	some port in ports
	formats.cluster_api(port.description) in cluster_api_names
	server := members.port_server[port.id]
	not server in peers.servers
}

signs_of_life contains {"server": id, "reason": "Machines"} if {
	some machine in input.kubernetes.machines
	$"{machine.metadata.namespace}-{machine.spec.clusterName}" in data.user.cleanup.cluster_api_names
	id := nodes.provider_server_id(machine.spec.providerID)
	id in _residents
}

signs_of_life contains {"server": id, "reason": "named after it"} if {
	# A controller that kept a default name does not show that its nodes are another cluster's.
	some id in ((_residents - _proven_others) - _serving_others_than(formats.default_names | {_name}))
	_named_after_cluster(cloud.servers[id])
}

# The servers that a preview takes for deleted. There are none if it also has load balancers
# with only dead members, for then the live servers may be a namesake's.
preview_servers := {server |
	count(_remains) == 0
	count(signs_of_life) > 0
	some server in ({sign.server | some sign in signs_of_life} | unexplained)
}

_name := settings.cluster.name.value

_uid := settings.cluster.uid.value

_named := {id | network; some id, origin in loadbalancers.origin; origin.cluster == _name}

_remains := {id | some id in _named; network in members.dead_on[id]}

_network_names := {name |
	name := formats.cluster_api(cloud.networks[network].description)
	endswith(name, $"-{_name}")
}

_residents := object.get(members.residents, network, set())

_proven_others := peers.servers | {server |
	some id, lb in loadbalancers.by_id
	uids := formats.cluster_uids(lb)
	count(uids) > 0
	uids & {_uid} == set()
	some server in members.live[id]
}

# The servers on the network that are not known to be another cluster's nodes.
unexplained := (_residents - _proven_others) - _serving_others_than({_name})

_serving_others_than(names) := {server |
	some id, origin in loadbalancers.origin
	not origin.cluster in names
	some server in members.live[id]
}

_named_after_cluster(server) if startswith(server.name, $"{_name}-")

_named_after_cluster(server) if _name in server.metadata

_on_network(address) if {
	some subnet in subnets
	ip.covers(subnet.cidr, address)
}

_routes := [route | some found in routes; some route in found; ip.length(route.destination) > 0]

_dead_ranges := {_surroundings(route.destination) | some route in _routes; reach.holders(network, route.nexthop) == []}

# Far from the dead nodes' ranges, a live route is a VPN's or another cluster's.
_apart_from_dead_routes(destination) if {
	count(_dead_ranges) > 0
	not _surroundings(destination) in _dead_ranges
}

_surroundings(range) := ip.mask(range, min([ip.length(range), {4: 16, 6: 48}[ip.family(range)]]))
