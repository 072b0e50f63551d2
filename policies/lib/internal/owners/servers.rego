package lib.internal.owners

import data.lib.cloud
import data.lib.internal.occupants
import data.lib.internal.owners.clusters
import data.lib.internal.peers
import data.lib.machines
import data.lib.nodes

# Whose a server is. Ports, groups and routers follow their servers, so a providerID alone is never enough.

server(id) := _judge(id, object.get(_on_servers, id, []))

# The IDs of the servers that exist, by their verdict.
servers_by_verdict := {name: {id | some id, found in _server_verdicts; found == name} |
	some name in ["ours", "contested", "foreign", "unknown", "unowned"]
}

# What a resource takes from the servers that depend on it. The phrase is such as "it is on".
_shared_by(found, phrase) := {
	"for": {$"{phrase} our nodes" | count(found & servers_by_verdict.ours) > 0},
	"against": {$"{phrase} a peer's nodes ({occupants.label(others)})" |
		others := found & (servers_by_verdict.foreign | servers_by_verdict.contested)
		count(others) > 0
	},
	"doubts": {$"{phrase} servers that may be another cluster's nodes ({occupants.label(others)})" |
		others := found & servers_by_verdict.unknown
		count(others) > 0
	},
	"shared": {$"{phrase} servers of no cluster ({occupants.label(others)})" |
		others := found & servers_by_verdict.unowned
		count(others) > 0
	},
}

# A verdict does not depend on the phrases, so servers with observations on the same sides share one.
_server_verdicts := {id: _verdict_on(_settled(id, _on_sides(sides))) |
	some id in _existing_servers
	sides := {side | some observation in _on_servers[id]; some side, _ in observation}
}

_on_sides(sides) := {side: (sides & {side}) | some side in _sides}

_existing_servers := object.keys(cloud.servers) | {id | some id in occupants.port_server}

_on_servers := {id: observations |
	some id in {entry[0] | some entry in _seen}
	observations := [{entry[1]: {entry[2]}} | some entry in _seen; entry[0] == id]
}

_seen contains [id, "for", $"Node {name} has that server's {concat(" and ", signs)}"] if {
	some name, id in nodes.server_id
	signs := nodes.signs(name, id)
	count(signs) > 0
}

_seen contains [id, "for", $"our Machine {keys[0]} has that server"] if some id, keys in machines.server_keys

_seen contains [id, "for", "that server is the bastion of our OpenStackCluster"] if id := machines.openstack_cluster.status.bastion.id

_seen contains [id, "against", $"peer {peer.cluster.context} has that server as a Node"] if {
	some peer in peers.separate
	some id in peers.servers_of(peer)
}

_seen contains [id, "doubts", $"only its providerID links Node {name} to that server, and no address, name or system UUID does"] if {
	some name, id in nodes.server_id
	count(nodes.signs(name, id)) == 0
	not machines.server_keys[id]
}

# Nova gives a virtual machine its server's ID as the system UUID. Another project may have the same names and addresses.
_seen contains [id, "doubts", $"Node {name} has another system UUID than that server, so check --os-cloud"] if {
	some name, how in nodes.joined_by
	how == "name and address"
	nodes.by_name[name].status.nodeInfo.systemUUID != ""
	id := nodes.server_id[name]
	every found in nodes.ports[name] {
		not startswith(found.device_owner, "baremetal:")
	}
}

# Clusters that come from one template have the same names and addresses, on separate networks.
_seen contains [id, "doubts", $"server {occupants.label(rivals)} fits Node {name} too, and that server is apart from our other nodes"] if {
	some name, id in nodes.server_id
	id in _apart
	not "system UUID" in nodes.signs(name, id)
	not machines.server_keys[id]
	rivals := nodes.lookalikes(name) - servers
	count(rivals) > 0
}

_seen contains [id, "doubts", $"that server may be another cluster's node, as it is {min(signs)}"] if some id, signs in _node_signs

# A cluster need not leave a sign on each of its nodes.
_seen contains [id, "doubts", $"that server is on a network with servers that may be another cluster's nodes ({label})"] if {
	some found in occupants.servers_on
	neighbours := found & (object.keys(_node_signs) | (peers.servers - servers))
	count(neighbours) > 0
	label := occupants.label(neighbours)
	some id in ((found & _strangers) - neighbours)
}

_strangers := (_existing_servers - servers) - _servers_beside_nodes

_servers_beside_nodes := object.keys(machines.server_keys) | {id | id := machines.openstack_cluster.status.bastion.id}

_node_signs := {id: signs | some id in _strangers; signs := clusters.node_signs(id); count(signs) > 0}

# Our servers that have no network in common with another of ours.
_apart := (servers & _existing_servers) - union({ours |
	some found in occupants.servers_on
	ours := found & servers
	count(ours) > 1
}) if {
	count(servers) > 1
}
