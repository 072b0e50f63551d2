package lib.internal.owners

import data.lib.formats
import data.lib.internal.occupants
import data.lib.internal.owners.clusters
import data.lib.internal.peers
import data.lib.internal.pool_members
import data.lib.internal.service_groups
import data.lib.internal.teardown
import data.lib.loadbalancers
import data.lib.members
import data.lib.nodes

# Observations from the servers behind a load balancer: its members, and the servers that have its Service's `lb-sg-` group.

_observations contains _observation(id, "for", "members", "its members are our nodes") if {
	some id, _ in _judged_pools
	count(pool_members.live[id] & servers) > 0
}

_observations contains _observation(id, side, ground, $"{text} ({occupants.label(others)})") if {
	some id, pools in _judged_pools
	some pool in pools
	others := pool_members.servers[pool] - servers
	count(others) > 0
	[side, ground, text] := _meaning_of_other_members(id, pool, others)
}

_observations contains _observation(id, side, "group", text) if {
	not _servers_unknown
	some group, parsed in service_groups.by_id
	holders := service_groups.servers[group]
	count(holders) > 0
	count(holders & servers) == 0
	not parsed.uid in _peer_services_with_load_balancer
	some id in loadbalancers.made_for[parsed.key]
	loadbalancers.origin[id].kind != "ingress"
	parsed.cluster in _cluster_names_on(loadbalancers.by_id[id])
	not _moved_on(id, holders)
	some side in _sides_of_group(id, parsed.key, holders)
	text := $"another Service {parsed.key} has its security group on {occupants.label(holders)}"
}

_observations contains _observation(id, "doubt", "members", "its health monitor reaches members that are no server of this project") if {
	some id in clusters.answering_load_balancers
}

# The pools of our Services whose members have our nodes' addresses, but in a subnet where other servers have those addresses.
# A wrong subnet in cloud.conf or in an annotation does that. No second cluster is involved.
misplaced_pools := {pool |
	some id, pools in _judged_pools
	count(loadbalancers.users[id]) > 0
	some pool in pools
	count(pool_members.servers[pool] - servers) > 0
	_written_by_our_controller(id, pool)
}

# On a load balancer that a user made, only the pools of our Services say anything.
_judged_pools := {id: _pools_to_judge(id) | some id, _ in loadbalancers.by_id}

_pools_to_judge(id) := {pool.id | some pool in loadbalancers.pools[id]} if {
	made_by_controller(id)
} else := {backend.pool.id | some key in loadbalancers.users[id]; some backend in loadbalancers.backends[key]} if {
	count(loadbalancers.users[id]) > 0
}

# A controller replaces all members of a pool at once. So one other server among our nodes is probably a former node.
_meaning_of_other_members(id, pool, others) := ["doubt", "nodes", "we have no Node with a known server, and its members are servers"] if {
	_servers_unknown
} else := ["doubt", "members", "its members have our nodes' addresses in a subnet of other servers"] if {
	pool in misplaced_pools
} else := ["doubt", "members", "its members are still the nodes of a cluster that has its own load balancer now"] if {
	_moved_on(id, others)
} else := ["against", "members", "its members are a peer's nodes"] if {
	count(others & peers.servers) > 0
} else := ["against", "members", "its members are servers that are not our nodes"] if {
	others == pool_members.servers[pool]
} else := ["doubt", "members", "some of its members are not our nodes"]

_written_by_our_controller(id, pool) if {
	found := loadbalancers.members[pool]
	every member in found {
		member.address in _node_addresses
		_has_our_subnet_or_name(id, member)
	}
}

_has_our_subnet_or_name(id, member) if member.subnet_id in requested_places(id, ["member-subnet-id", "subnet-id"])

_has_our_subnet_or_name(_, member) if {
	member.address in nodes.internal_ips[member.name]
	occupants.label(members.servers(member)) != member.name
}

_node_addresses := {address | some listed in nodes.internal_ips; some address in listed}

# The cluster of these servers took our Service's load balancer, and has since been given its own, under another cluster name.
_moved_on(id, others) if {
	some key in loadbalancers.users[id]
	some other in loadbalancers.made_for[key]
	loadbalancers.origin[other].cluster != loadbalancers.origin[id].cluster
	count(others & pool_members.live[other]) > 0
}

# A controller that renames a load balancer leaves the first cluster's name in its description.
_cluster_names_on(lb) := {one | one := formats.name(lb.name).cluster} | {one | one := formats.description(lb.description).cluster}

# The group may belong to a second load balancer of the same name. Its cluster can then still take ours, unless ours is deleted.
_sides_of_group(id, key, holders) := {"doubt" | not teardown.active} if {
	some other in (loadbalancers.made_for[key] - {id})
	count(pool_members.live[other] & holders) > 0
} else := {"against"}

_peer_services_with_load_balancer := {entry.uid | some entry in peers.load_balancer_services; loadbalancers.by_id[entry.id]}
