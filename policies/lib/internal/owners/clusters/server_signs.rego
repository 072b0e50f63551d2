package lib.internal.owners.clusters

import data.lib.cloud
import data.lib.formats
import data.lib.internal.occupants
import data.lib.internal.teardown
import data.lib.ip
import data.lib.reach

# The signs that servers are the nodes of a cluster that looks deleted.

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

_servers_are(ids) := $"server {occupants.label(ids)} is" if {
	count(ids) == 1
} else := $"servers {occupants.label(ids)} are"

_network_of_server(server) := $"network {cloud.label(cloud.networks[min(_networks_of(server))])}" if {
	cloud.networks[min(_networks_of(server))]
} else := "another network"

# The blocks of addresses whose routes lead to an address on a network that no port has.
dead_ranges(network) := object.get(_dead_ranges, network, set())

_dead_ranges_entries contains [network, _surroundings(route.destination)] if {
	some router in cloud.routers
	some network in _router_networks(router.id)
	some route in router.routes
	ip.length(route.destination) > 0
	reach.holders(network, route.nexthop) == []
	some id in cloud.networks[network].subnets
	ip.covers(cloud.subnets[id].cidr, route.nexthop)
}

_dead_ranges := {key: values |
	some key in {entry[0] | some entry in _dead_ranges_entries}
	values := {entry[1] | some entry in _dead_ranges_entries; entry[0] == key}
}

# A working route that is far from the deleted nodes' ranges belongs to a VPN or to another cluster.
_apart_from_dead_routes(cluster, destination) if {
	count(dead_ranges(cluster.network)) > 0
	not _surroundings(destination) in dead_ranges(cluster.network)
}

_surroundings(range) := ip.mask(range, min([ip.length(range), {4: 16, 6: 48}[ip.family(range)]]))
