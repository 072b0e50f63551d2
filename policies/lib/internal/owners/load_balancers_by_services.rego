package lib.internal.owners

import data.lib.formats
import data.lib.internal.peers
import data.lib.internal.pool_members
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.services

# Observations from the Services and Ingresses, ours and the peers', that point at a load balancer.

_observations contains _observation(id, "for", "service", $"our Service {key} uses it") if {
	some key, id in loadbalancers.of_service
}

_observations contains _observation(entry.id, _side_of_peer(entry.id), "peer", $"Service {entry.key} of peer {entry.peer} uses it") if {
	some entry in peers.load_balancer_services
	loadbalancers.by_id[entry.id]
}

# The controller writes the annotation only when the load balancer is ready.
_observations contains _observation(id, "doubt", "peer", $"Service {entry.key} of peer {entry.peer} may be using it by name") if {
	some entry in peers.load_balancer_services
	entry.id == ""
	not entry.object.spec.loadBalancerClass
	some id in loadbalancers.made_for[entry.key]
	count(loadbalancers.users[id]) == 0
}

_observations contains _observation(id, "doubt", "peer", problem) if {
	some problem in peers.problems("kubernetes.services")
	some id, _ in loadbalancers.origin
}

_observations contains _observation(id, "doubt", "peer", $"Ingress {entry.key} of peer {entry.peer} may be using it") if {
	some entry in peers.ingresses
	some id in (_found_by_ingress(entry) & _ingress_load_balancers_of_others)
}

_observations contains _observation(id, "doubt", "peer", problem) if {
	some problem in peers.problems("kubernetes.ingresses")
	some id in _ingress_load_balancers_of_others
}

# When two clusters share a network, this may be the only sign that our Service took the other's load balancer.
_observations contains _observation(id, "doubt", "age", $"it is older than our Service {origin.key}, on a shared network") if {
	some id, origin in loadbalancers.origin
	origin.key in loadbalancers.users[id]
	lb := loadbalancers.by_id[id]
	lb.vip_network_id in shared_networks
	not _has_our_tag(lb)
	created := lifecycle.time_ns(services.handled[origin.key].metadata.creationTimestamp)
	created - lifecycle.time_ns(lb.created_at) > time.parse_duration_ns("1h")
}

_has_our_tag(lb) if uid in formats.cluster_uids(lb)

# Several clusters may put their listeners on a load balancer that a user made.
_side_of_peer(id) := "against" if {
	loadbalancers.origin[id]
} else := "against" if {
	count(loadbalancers.users[id]) == 0
} else := "doubt"

_ingress_load_balancers_of_others := {id |
	some id, origin in loadbalancers.origin
	origin.kind == "ingress"
	count(pool_members.live[id] & servers) == 0
}

# An Ingress has no annotation. It shows its load balancer's address, and until then only the name links the two.
_found_by_ingress(entry) := {id | some shown in addresses; some id in loadbalancers.at_address[shown.ip]} if {
	addresses := entry.object.status.loadBalancer.ingress
	addresses != []
} else := object.get(loadbalancers.made_for, entry.key, set())
