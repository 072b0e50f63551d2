package views.audit

import data.lib.cloud
import data.lib.formats
import data.lib.internal.marks
import data.lib.internal.owners
import data.lib.internal.peers
import data.lib.internal.teardown
import data.lib.ip
import data.lib.members
import data.lib.reach

# The place of an owner is "running" if servers or a peer show that it runs, else the ID of its network, else "".

# The array of entries of each owner.
_entries_of := {owner: found |
	some [owner, _] in _owned
	found := [entry[1] | some entry in _owned; entry[0] == owner]
}

_owned := array.concat(
	[[{"name": name, "place": _place(id, name)}, _entries[id]] | some id, name in _name_of],
	[[{"name": name, "place": "running"}, _entries[id]] | some name, servers in _servers_of; some id in servers; not _marks[id]],
)

# The cluster's name for each marked resource, by its ID.
_name_of := {id: _short_name[mark.cluster] | some id, mark in _marks}

_marked := [[mark.cluster, id] | some id, mark in _marks]

_ids_by_mark := {text: ids |
	some text in {entry[0] | some entry in _marked}
	ids := {entry[1] | some entry in _marked; entry[0] == text}
}

_servers_by_mark := {text: union({_servers_using[id] | some id in ids}) | some text, ids in _ids_by_mark}

_cluster_api_marks := {mark.cluster | some mark in _marks; mark.made_by == marks.cluster_api}

# Cluster API's "NAMESPACE-NAME" and the controllers' "NAME" are one cluster, unless their servers show that they are two.
_short_name := {text: _shorten(text) | some text, _ in _ids_by_mark}

_shorten(text) := max(candidates)[1] if {
	text in _cluster_api_marks
	own_servers := _servers_by_mark[text]
	candidates := {[count(other), other] |
		some other, servers in _servers_by_mark
		endswith(text, $"-{other}")
		_may_be_one_cluster(own_servers, servers)
	}
	count(candidates) > 0
} else := text

_may_be_one_cluster(_, others) if count(others) == 0

_may_be_one_cluster(servers, others) if count(servers & others) > 0

_marked_servers := {name: union({servers | some text, servers in _servers_by_mark; _short_name[text] == name}) |
	some name in _short_name
}

_all_marked_servers := union({servers | some servers in _marked_servers})

# A name is weak evidence, so it counts only for a server that no mark claims.
_named_servers := {name: {id |
	not name in formats.default_names
	some id, server in cloud.servers
	teardown.named_after(server, name)
	not id in _all_marked_servers
} |
	some name in _short_name
}

_known_servers := {name: (servers | _named_servers[name]) | some name, servers in _marked_servers}

_all_known_servers := union({servers | some servers in _known_servers})

# A running cluster may have made nothing with a mark. A peer's context, or else the network of its pod routes, then names it.
_unmarked_clusters := [[peer.cluster.context, server] |
	some peer in peers.others
	count(peers.servers_of(peer) & _all_known_servers) == 0
	some server in peers.servers_of(peer)
	cloud.servers[server]
]

_routed_servers := [[owners.network_label(port.network_id), server] |
	some router in cloud.routers
	some route in router.routes
	some interface in cloud.device_ports[router.id]
	some port in reach.holders(interface.network_id, route.nexthop)
	some pair in port.allowed_address_pairs
	ip.cidr(pair.ip_address) == ip.cidr(route.destination)
	server := members.port_server[port.id]
	not server in _all_known_servers
	not server in peers.servers
]

# One such server is as likely a VPN gateway.
_routed_clusters := {name: servers |
	some name in {entry[0] | some entry in _routed_servers}
	servers := {entry[1] | some entry in _routed_servers; entry[0] == name}
	count(servers) > 1
	count(_servers_beside(servers) & _all_known_servers) == 0
}

_servers_beside(servers) := union({found | some found in members.residents; count(found & servers) > 0})

_peer_clusters := {name: servers |
	some name in {entry[0] | some entry in _unmarked_clusters}
	servers := {entry[1] | some entry in _unmarked_clusters; entry[0] == name}
}

# The existing servers of each cluster name.
_servers_of := {name: union({object.get(index, name, set()) | some index in [_known_servers, _routed_clusters, _peer_clusters]}) |
	some name in union({object.keys(_known_servers), object.keys(_routed_clusters), object.keys(_peer_clusters)})
}

_claimed_servers := union({servers | some servers in _servers_of})

_running_networks := {name: {id | some id, found in members.residents; count(found & servers) > 0} | some name, servers in _servers_of}

_place(id, name) := place if {
	place := _own_place[id]
} else := min(places) if {
	# Cluster API's groups and addresses go with the network that has the same "NAMESPACE-NAME".
	_marks[id].made_by == marks.cluster_api
	places := _places_by_mark[_marks[id].cluster]
	count(places) == 1
} else := min(_places_by_name[name]) if {
	not name in formats.default_names
	count(_places_by_name[name]) == 1
} else := ""

_own_place := {id: _place_by_itself(id, name) | some id, name in _name_of}

_place_by_itself(id, name) := "running" if {
	count(_servers_using[id]) > 0
} else := "running" if {
	_used_by_peer[id]
} else := "running" if {
	_network(_entries[id].kind, id) in _running_networks[name]
} else := network if {
	network := _network(_entries[id].kind, id)
	is_string(network)
}

_places_by_mark := {text: {_own_place[id] | some id in ids} | some text, ids in _ids_by_mark}

_places_by_name := {name: (marked | {"running" | count(_servers_of[name]) > 0}) |
	some name in _short_name
	marked := union({places | some text, places in _places_by_mark; _short_name[text] == name})
}

_networks_of(owner) := _running_networks[owner.name] if {
	owner.place == "running"
} else := {owner.place} - {""}
