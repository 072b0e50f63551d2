package lib.internal.owners.clusters

import data.lib.cloud
import data.lib.formats
import data.lib.internal.occupants
import data.lib.internal.owners.uses
import data.lib.internal.peers
import data.lib.internal.service_groups

# The running clusters by key, each {"context", "servers", "names", "networks"}. The context is "" unless the cluster was read.
# One cluster may have several names, so servers are one cluster if a name on a network links them.
running := object.union(
	{$"context {context}": _running(context, servers | _joined_to(servers)) |
		some context, servers in _nodes_of
		count(servers) + count([1 | some _ in _used_by[context]]) > 0
	},
	{$"server {min(servers)}": _running("", servers) |
		some component in _components
		count(_contexts_in(component)) != 1
		servers := component - peers.servers
		count(servers) > 0
	},
)

# The IDs of the resources that the objects of each peer use, by its context.
_used_by_entries contains [user.context, id] if {
	count(input.peers) > 0
	some id, entry in entries
	not entry.kind in {"Server", "Network", "Router"}
	some user in _users_of(entry)
	user.context != ""
}

_used_by := {key: values |
	some key in {entry[0] | some entry in _used_by_entries}
	values := {entry[1] | some entry in _used_by_entries; entry[0] == key}
}

_users_of(entry) := uses.of_address(entry.object) if {
	entry.kind == "FloatingIP"
} else := uses.mentions(entry.id) | {user | some found in _addresses_of[entry.id]; some user in uses.of_address(found)} if {
	entry.kind == "LoadBalancer"
} else := uses.mentions(service_groups.by_id[entry.id].uid) if {
	service_groups.by_id[entry.id]
} else := {{"context": peer.cluster.context} | some peer in input.peers; peer.cluster.uid == formats.plugin_group(entry.object)} if {
	formats.plugin_group(entry.object)
} else := uses.mentions(entry.id)

_addresses_of_entries contains [_by_vip_port[found.port_id], found] if some found in uses.floating_ips

_addresses_of := {key: values |
	some key in {entry[0] | some entry in _addresses_of_entries}
	values := {entry[1] | some entry in _addresses_of_entries; entry[0] == key}
}

_running(context, servers) := {
	"context": context,
	"servers": servers,
	"names": ({name | some server in servers; some name in _names_of[server]} | {mark_of[id].cluster | some id in _used_by[context]}),
	"networks": ({id | some id, found in occupants.servers_on; count(found & servers) > 0} | {network_of(id) | some id in _used_by[context]}),
}

# Two contexts may lead to one cluster.
_nodes_of := {peer.cluster.context: servers |
	some peer in input.peers
	servers := peers.servers_of(peer) & _all_servers
	not _repeats_another(peer, servers)
}

_repeats_another(peer, servers) if {
	count(servers) > 0
	some other in input.peers
	other.cluster.context < peer.cluster.context
	peers.servers_of(other) & _all_servers == servers
}

_joined_to(nodes) := union({component |
	some component in _components
	count(component & nodes) > 0
	count(_contexts_in(component)) == 1
})

_contexts_in(servers) := {context | some context, nodes in _nodes_of; count(nodes & servers) > 0}

_components := {servers |
	some link in _links_by_name
	servers := graph.reachable(_graph, {link}) & _all_servers
} | _routed_clusters

_links_by_name := {link | some links in _links; some link in links}

_links := {server: {$"{name} on {network}" | some name in names; some network in _networks_of(server)} | some server, names in _names_of}

_networks_of(server) := {port.network_id | some port in cloud.device_ports[server]} if {
	cloud.device_ports[server]
} else := {""}

_linked_entries contains [link, server] if {
	some server, links in _links
	some link in links
}

_linked := {key: values |
	some key in {entry[0] | some entry in _linked_entries}
	values := {entry[1] | some entry in _linked_entries; entry[0] == key}
}

_graph := object.union(_links, _linked)

# A server's own name is weak evidence, so it counts only where no mark does.
_names_of := {server: names |
	some server in _all_servers
	names := _names_on(server, {mark.cluster | some mark in marks_on(server)})
	count(names) > 0
}

_names_on(_, marked) := marked if count(marked - formats.default_names) > 0

_names_on(server, marked) := marked | {name | some name in _telling_names; named_after(cloud.servers[server], name)} if {
	count(marked - formats.default_names) == 0
}

_telling_names := {mark.cluster | some mark in mark_of} - formats.default_names

# A running cluster may have made nothing with a mark. One server with a route is as likely a VPN gateway.
_routed_clusters := {servers |
	some found in occupants.servers_on
	count(found & object.keys(_names_of)) == 0
	servers := (found & object.keys(_routed)) - peers.servers
	count(servers) > 1
}
