package lib.internal.owners

import data.lib.cloud
import data.lib.formats
import data.lib.internal.cluster_names
import data.lib.internal.marks
import data.lib.internal.occupants
import data.lib.internal.owners.clusters
import data.lib.internal.owners.uses
import data.lib.internal.peers
import data.lib.internal.pool_members
import data.lib.internal.service_groups
import data.lib.internal.teardown
import data.lib.ip
import data.lib.loadbalancers
import data.lib.reach

# Whose a security group is. It follows the ports that have it, and otherwise what its maker wrote into it.

group(id) := _judge(id, [_other_project(found), _marks_on("SecurityGroup", found), _by_holders(found), _by_maker(found)]) if {
	found := cloud.groups[id]
}

# The IDs of the ports that have a group, apart from this cluster's leftover ports.
group_users(id) := {found.id | some found in reach.members[id]} - leftover_ports

# The `lb-sg-` groups whose Service is gone, and that no port has but our nodes'.
abandoned_groups := {id |
	some id, parsed in service_groups.by_id
	not parsed.uid in uses.service_uids
	every port_id in group_users(id) {
		occupants.port_server[port_id] in servers
	}
}

# Why a group is in use. Undefined if it is not.
group_use(id) := "its Service still exists; delete the Service instead" if {
	service_groups.by_id[id].uid in uses.service_uids
} else := $"port {cloud.label(cloud.ports[min(group_users(id))])} has it" if {
	count(group_users(id)) > 0
	not id in abandoned_groups
} else := $"Cluster API still has the OpenStackCluster of {name}, and deletes the group with it" if {
	name := formats.cluster_api_group(cloud.groups[id])
	name in clusters.recorded_names
} else := $"servers have the other groups of cluster {name}" if {
	# A running cluster's bastion group is often on no port.
	name := formats.cluster_api_group(cloud.groups[id])
	clusters.marked_servers[name]
}

# The ranges in a group's rules.
group_ranges(id) := {ip.cidr(rule.remote_ip_prefix) | some rule in cloud.groups[id].security_group_rules}

our_subnet_ranges := {ip.cidr(subnet.cidr) | some subnet in cloud.subnets; subnet.network_id in networks}

# An `lb-sg-` group's rules name the member ports of a load balancer of "ours" or of "others".
# Where port security is off, a live cluster's group is on no port. Its load balancer still shows it.
group_serves(id, whose) if {
	parsed := service_groups.by_id[id]
	some lb in _carrying[$"{parsed.cluster} {parsed.key}"]
	_whose(lb) == whose
	some pool in loadbalancers.pools[lb]
	some member in loadbalancers.members[pool.id]
	some rule in cloud.groups[id].security_group_rules
	rule.port_range_min == member.protocol_port
}

# The plugin's own group is attached only by us, so a server that has it is one that was our node.
_by_holders(found) := object.filter(_on_holders(found.id), {"against"}) if {
	formats.plugin_group(found) == uid
} else := _on_holders(found.id)

_on_holders(id) := _together(seen) if {
	seen := array.concat(
		[_shared_by({occupants.port_server[found.id] | some found in reach.members[id]}, "it is on")],
		[_held_by_port(found) | some found in reach.members[id]; not occupants.port_server[found.id]],
	)
}

_held_by_port(found) := {"for": {"it is on this cluster's unused ports"}} if {
	found.id in leftover_ports
} else := {"doubts": {$"it is on port {cloud.label(found)}, which may be another cluster's"}} if {
	why_not(port(found.id))
} else := {"shared": {$"it is on port {cloud.label(found)}, which is no node's"}}

_by_maker(found) := _by_plugin(formats.plugin_group(found)) if {
	formats.plugin_group(found)
} else := _by_service(found.id, service_groups.by_id[found.id]) if {
	service_groups.by_id[found.id]
} else := {"for": {"Cluster API made it for the cluster whose network this is"}} if {
	formats.cluster_api_group(found) in clusters.to_clean.network_names
} else := {
	"for": {"its installer made it for this cluster" | marks.of("SecurityGroup", found).cluster in _our_installers_names},
	"keep": {"no controller made it for a Service of this cluster"},
}

_by_plugin(owner) := {"for": {"the plugin made it for this cluster's UID"}} if {
	owner == uid
} else := {"against": {$"the plugin made it for peer {owner}"}} if {
	owner in peers.uids
} else := {"doubts": {$"the plugin made it for the cluster with the UID {owner}"}}

_by_service(_, parsed) := {"against": {$"Service {entry.key} of peer {entry.peer} has it"}} if {
	entry := [each | some each in peers.load_balancer_services; each.uid == parsed.uid][0]
} else := {"for": {$"our Service {parsed.key} has it"}} if {
	parsed.uid in uses.service_uids
}

# On our own nodes it is ours under any name: a renamed controller leaves descriptions as they were.
_by_service(id, parsed) := _by_rules(id, parsed) if {
	not parsed.uid in uses.service_uids
	count(service_groups.ports[id]) == 0
}

_by_service(id, parsed) := {} if {
	not parsed.uid in uses.service_uids
	count(service_groups.ports[id]) > 0
}

_by_rules(id, parsed) := {"doubts": {"its rules name the member ports of another cluster's load balancer"}} if {
	group_serves(id, "others")
} else := {"for": (by_ports | by_ranges), "keep": _unconfirmed_name(parsed.cluster)} if {
	parsed.cluster == cluster_name
	by_ports := {"its rules name the member ports of our load balancer" | group_serves(id, "ours")}
	by_ranges := {$"its rules name our subnet {range}" | some range in (group_ranges(id) & _sure_ranges)}
} else := {"marks": {"cloud controller"}}

_unconfirmed_name(name) := set() if {
	teardown.active
} else := set() if {
	name == cluster_names.observed.value
} else := set() if {
	some id, origin in loadbalancers.origin
	origin.cluster == name
	_linked(id)
} else := {_only_a_flag(name)}

_our_installers_names := cluster_api_names | {mark.cluster |
	some id in servers_by_verdict.ours
	some mark in clusters.marks_on(id)
	mark.by_installer
} if {
	not teardown.active
}

_whose(lb) := "ours" if {
	verdict[lb] == "ours"
} else := "others"

_carrying_entries contains [$"{parsed.cluster} {parsed.key}", id] if {
	some id, lb in loadbalancers.by_id
	some parsed in ({formats.name(text) | some text in lb.tags} | {one | one := loadbalancers.origin[id]})
}

_carrying := {key: values |
	some key in {entry[0] | some entry in _carrying_entries}
	values := {entry[1] | some entry in _carrying_entries; entry[0] == key}
}

# A range says nothing where another cluster of the same name may have had it too, on our network or on another.
_sure_ranges := our_subnet_ranges - {ip.cidr(subnet.cidr) | some subnet in cloud.subnets; _open_to_others(subnet.network_id)}

_open_to_others(network) if not network in networks

_open_to_others(network) if {
	some id in named
	count((pool_members.live[id] & occupants.servers_on[network]) - servers) > 0
}
