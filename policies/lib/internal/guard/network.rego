package lib.internal.guard

import data.lib.cloud
import data.lib.controller
import data.lib.formats
import data.lib.internal.leftovers
import data.lib.internal.owners
import data.lib.internal.teardown
import data.lib.ip
import data.lib.loadbalancers
import data.lib.members
import data.lib.ownership
import data.lib.pods
import data.lib.reach

_group_reason(id) := reason if {
	reason := _unread(["kubernetes.services", "openstack.security_groups", "openstack.ports"])
} else := reason if {
	reason := _cluster_reason(id, _created_at(cloud.groups[id]))
} else := "its Service still exists; delete the Service instead" if {
	members.groups[id].uid in leftovers.service_uids
} else := $"it is on servers that are not our nodes ({members.label(others)}); remove it from their ports first" if {
	others := _servers_with_group(id) - ownership.servers
	count(others) > 0
} else := _unless_claimed(_why_group_is_not_linked(id), id) if {
	not _group_linked(id)
}

# Taking a Service's group off a port is the first step of its deletion. Other groups are removed for other reasons.
_group_removal_reason(id) := _group_reason(id) if members.groups[id]

_servers_with_group(id) := {members.port_server[port.id] | some port in reach.members[id]}

_why_group_is_not_linked(id) := _only_a_name(members.groups[id].cluster) if {
	not teardown.active
	members.groups[id]
} else := "it is on none of our nodes, so only its name links it to this cluster"

_group_linked(id) if count(_servers_with_group(id)) > 0

_group_linked(id) if members.groups[id].cluster == controller.observed_name.value

_group_linked(id) if {
	some lb, origin in loadbalancers.origin
	origin.cluster == members.groups[id].cluster
	_linked(lb)
}

# The rule that reports it has compared its rules with the subnets of the cluster's network.
_group_linked(id) if {
	members.groups[id].cluster == teardown.name
	some rule in cloud.groups[id].security_group_rules
	some subnet in teardown.subnets
	ip.cidr(rule.remote_ip_prefix) == ip.cidr(subnet.cidr)
}

_group_linked(id) if {
	members.groups[id].cluster == teardown.name
	teardown.network_confirms_name
}

_group_linked(id) if formats.cluster_api_group(cloud.groups[id]) in teardown.cluster_api_names_of_network

_port_reason(id) := reason if {
	reason := _unread(["openstack.ports"])
} else := reason if {
	reason := _cluster_reason(id, _created_at(cloud.ports[id]))
} else := _unless_claimed($"a server's allowed address pair {min(pairs)} covers its address, so the address may be in use", id) if {
	pairs := leftovers.covering_pairs(cloud.ports[id])
	count(pairs) > 0
} else := _unless_claimed("it is not on a network that only this cluster uses, and Cluster API did not make it for this cluster", id) if {
	not _port_linked(id)
}

_port_linked(id) if id in leftovers.ports

_port_linked(id) if cloud.ports[id].network_id in (ownership.networks - owners.shared_networks)

# A route for a Node's own range has an owner. It is removed because its next hop is wrong.
_route_reason(router_id, destination) := _ownerless_route_reason(router_id) if not _is_a_nodes_range(destination)

_is_a_nodes_range(destination) if count(pods.ranges_around(ip.cidr(destination))) > 0

_ownerless_route_reason(router_id) := reason if {
	reason := _cluster_reason(router_id, null)
} else := _unless_claimed("the router is on none of this cluster's networks", router_id) if {
	not router_id in _our_routers
}

_our_routers := {port.device_id | some port in input.openstack.ports; port.network_id in ownership.networks}
