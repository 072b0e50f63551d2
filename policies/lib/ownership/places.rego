package lib.ownership

import data.lib.cloud
import data.lib.formats
import data.lib.loadbalancers
import data.lib.members
import data.lib.peers
import data.lib.teardown

# Evidence from where a load balancer's members, VIP and security groups are.

_notes contains _note(id, "for", "members", "its members are our nodes") if {
	some id, _ in _judged_pools
	count(members.live[id] & servers) > 0
}

_notes contains _strangers_note(id, others, found) if {
	some id, pools in _judged_pools
	some pool in pools
	found := members.pool_servers[pool]
	others := found - servers
	count(others) > 0
}

_notes contains _note(id, "for", "network", $"its members are all dead, and were on network {network_label(min(home))}") if {
	some id, home in members.dead_on
	_may_bear_our_name(id)
	home - networks == set()
	_left_by_us(home)
}

_notes contains _note(id, "for", "network", $"its VIP is on network {network_label(home)}, which no other cluster uses") if {
	some id, _ in loadbalancers.origin
	count(members.live[id]) == 0
	not members.dead_on[id]
	_may_bear_our_name(id)
	home := loadbalancers.by_id[id].vip_network_id
	home in networks
	not home in shared_networks
}

_notes contains _note(id, side, "members", $"its members were on network {network_label(home)}, where we have no node") if {
	some id, _ in loadbalancers.origin
	some home in ((members.dead_on[id] - networks) - {""})
	some side in _away(id)
}

# A live cluster's members are dead too once its controller has stopped. One server may be a bastion.
_notes contains _note(id, "doubt", "network", text) if {
	count(teardown.unexplained) > 1
	text := $"servers that may be a live cluster's nodes are on the network ({members.label(teardown.unexplained)})"
	some id in named
}

_notes contains _note(id, "doubt", "members", "some of its members are in no subnet that this project can see") if {
	some id, _ in loadbalancers.origin
	"" in members.dead_on[id]
}

_notes contains _note(id, side, "vip", text) if {
	some id, _ in loadbalancers.origin
	home := loadbalancers.by_id[id].vip_network_id
	not home in networks
	others := _strangers[home]
	text := $"its VIP is on network {network_label(home)}, where only other servers live ({members.label(others)})"
	some side in _vip_sides(home)
}

_notes contains _note(id, side, "group", text) if {
	some group, parsed in members.groups
	count(members.group_servers[group] & servers) == 0
	count(members.group_servers[group]) > 0
	some id in loadbalancers.made_for[parsed.key]
	parsed.cluster in _clusters_named_on(loadbalancers.by_id[id])
	not parsed.uid in _served_elsewhere
	some side in _group_sides(id, group)
	text := $"a namesake of Service {parsed.key} has its group on {members.label(members.group_servers[group])}"
}

# On a user's load balancer only the pools of our Services say anything.
_judged_pools := {id: _pools_to_judge(id) | some id, _ in loadbalancers.by_id}

_pools_to_judge(id) := {pool.id | some pool in loadbalancers.pools[id]} if {
	_controllers_own(id)
} else := {backend.pool.id | some key in loadbalancers.users[id]; some backend in loadbalancers.backends[key]} if {
	count(loadbalancers.users[id]) > 0
}

_controllers_own(id) if loadbalancers.origin[id]

_controllers_own(id) if formats.api_server(loadbalancers.by_id[id])

# A controller replaces a whole pool. One stranger among our nodes is more likely a former node.
_strangers_note(id, others, found) := _note(id, "against", "members", $"its members are a peer's nodes ({members.label(theirs)})") if {
	theirs := others & peers.servers
	count(theirs) > 0
} else := _note(id, "against", "members", $"its members are servers that are not our nodes ({members.label(others)})") if {
	others == found
} else := _note(id, "doubt", "members", $"some of its members are not our nodes ({members.label(others)})")

_may_bear_our_name(id) if id in named

_may_bear_our_name(id) if {
	not cluster_name
	loadbalancers.origin[id]
}

# A deleted cluster's members are dead whoever else lives there. A live cluster's would be its nodes.
_left_by_us(_) if teardown.network

_left_by_us(home) if home & shared_networks == set()

_away(id) := {"elsewhere", "doubt"} if {
	not loadbalancers.by_id[id].vip_network_id in networks
} else := {"doubt"}

_vip_sides(network) := {"against"} if {
	network in _other_clusters_networks
} else := {"elsewhere", "doubt"}

_other_clusters_networks := {network | some network, others in _strangers; count(others & _cluster_servers) > 0}

_cluster_servers := union({
	peers.servers,
	{server | some found in members.group_servers; some server in found},
	{server | some id, _ in loadbalancers.by_id; _controllers_own(id); some server in members.live[id]},
	{server | some id, server in members.port_server; formats.cluster_api(cloud.ports[id].description)},
})

# A controller that renames a load balancer leaves the first cluster's name in its description.
_clusters_named_on(lb) := {one | one := formats.name(lb.name).cluster} | {one | one := formats.description(lb.description).cluster}

# The group may belong to another load balancer of the same name. Only a live cluster can be a thief in spite of that.
_group_sides(id, group) := {"doubt" | not teardown.network} if {
	some other in (loadbalancers.made_for[members.groups[group].key] - {id})
	count(members.live[other] & members.group_servers[group]) > 0
} else := {"against"}

_served_elsewhere := {entry.uid | some entry in peers.load_balancer_services; loadbalancers.by_id[entry.id]}
