package lib.internal.owners

import data.lib.controller
import data.lib.internal.occupants
import data.lib.internal.peers
import data.lib.internal.pool_members
import data.lib.internal.teardown
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.services

# Observations from the network of a load balancer's VIP, and from the networks where its deleted members were.
# `pool_members.dead_on` has "" in place of a network ID for an address that is in no subnet that the project can see.

_observations contains _observation(id, "for", "network", text) if {
	some id, were_on in pool_members.dead_on
	_may_have_our_name(id)
	were_on - _our_own_networks == set()
	text := $"its members are all gone, and were on network {network_label(min(were_on))}"
}

_observations contains _observation(id, "for", "network", text) if {
	some id, _ in loadbalancers.origin
	count(pool_members.live[id]) == 0
	not pool_members.dead_on[id]
	_may_have_our_name(id)
	network := loadbalancers.by_id[id].vip_network_id
	network in (networks - shared_networks)
	text := $"its VIP is on network {network_label(network)}, which no other cluster uses"
}

_observations contains _observation(id, side, "members", text) if {
	some id, _ in loadbalancers.origin
	some network in ((pool_members.dead_on[id] - networks) - {""})
	some side in _sides_of_members_elsewhere(id)
	text := $"its members were on network {network_label(network)}, where we have no node"
}

_observations contains _observation(id, "doubt", "members", "some of its members are in no subnet that this project can see") if {
	some id, _ in loadbalancers.origin
	"" in pool_members.dead_on[id]
}

_observations contains _observation(id, side, "vip", text) if {
	not _servers_unknown
	some id, _ in loadbalancers.origin
	lb := loadbalancers.by_id[id]
	not lb.vip_network_id in networks
	not _vip_is_requested(lb)
	others := _other_servers[lb.vip_network_id]
	not _is_misplaced(lb, others)
	some side in _sides_of_vip_among(others)
	text := $"its VIP is on network {network_label(lb.vip_network_id)}, which has only other servers ({occupants.label(others)})"
}

# The IDs that the Services of a load balancer ask for under these keys: in an annotation, their class or cloud.conf.
requested_places(id, keys) := {value |
	some user in loadbalancers.users[id]
	some key in keys
	some value in _settings_of(services.handled[user], key)
}

_settings_of(service, key) := union({
	{one | one := services.annotation(service, key)},
	{one | one := controller.class_option(services.annotation(service, "class"), key)},
	{one | one := controller.option(key)},
})

_vip_is_requested(lb) if {
	some place in requested_places(lb.id, ["subnet-id", "network-id", "port-id"])
	place in {lb.vip_subnet_id, lb.vip_network_id, lb.vip_port_id}
}

# A load balancer that was taken from another cluster is older than our Service. A younger one was built in the wrong subnet,
# and its members keep it in doubt.
_is_misplaced(lb, others) if {
	count(_judged_pools[lb.id] & misplaced_pools) > 0
	count(others & peers.servers) == 0
	service := services.handled[loadbalancers.origin[lb.id].key]
	lifecycle.time_ns(lb.created_at) >= lifecycle.time_ns(service.metadata.creationTimestamp)
}

# The Service is gone, and its annotations with it.
_vip_may_be_by_design(_) if teardown.active

_vip_may_be_by_design(lb) if lb.vip_subnet_id == controller.option("subnet-id")

_vip_may_be_by_design(lb) if lb.vip_network_id == controller.option("network-id")

_vip_may_be_by_design(lb) if _has_our_tag(lb)

# On a shared network, deleted members may be those of a cluster that is gone. In `cleanup`, that is the cluster asked about.
_our_own_networks := networks if {
	teardown.active
} else := networks - shared_networks

_may_have_our_name(id) if id in named

_may_have_our_name(id) if {
	not cluster_name
	loadbalancers.origin[id]
}

_sides_of_members_elsewhere(id) := {"doubt"} if {
	loadbalancers.by_id[id].vip_network_id in networks
} else := {"elsewhere", "doubt"}

_sides_of_vip_among(others) := {"against"} if {
	count(others & cluster_servers) > 0
} else := {"elsewhere", "doubt"}
