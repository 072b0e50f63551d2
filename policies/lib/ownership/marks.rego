package lib.ownership

import data.lib.formats
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.members
import data.lib.peers
import data.lib.services
import data.lib.teardown

# Evidence from what is written on a load balancer, and from the Services that point at it.

_notes contains _tag_note(id, tagged) if {
	some id, lb in loadbalancers.by_id
	some tagged in formats.cluster_uids(lb)
}

_notes contains _note(id, "for", "service", $"our Service {key} uses it") if {
	some key, id in loadbalancers.of_service
}

_notes contains _note(entry.id, _rival_side(entry.id), "peer", $"Service {entry.key} of peer {entry.peer} uses it") if {
	some entry in peers.load_balancer_services
	loadbalancers.by_id[entry.id]
}

# The annotation is written only once the load balancer is ready.
_notes contains _note(id, "doubt", "peer", $"Service {entry.key} of peer {entry.peer} may be using it by name") if {
	some entry in peers.load_balancer_services
	entry.id == ""
	not entry.object.spec.loadBalancerClass
	some id in loadbalancers.made_for[entry.key]
	count(loadbalancers.users[id]) == 0
}

_notes contains _note(id, "doubt", "peer", problem) if {
	some problem in peers.problems("kubernetes.services")
	some id, _ in loadbalancers.origin
}

_notes contains _note(id, "doubt", "peer", $"Ingress {entry.key} of peer {entry.peer} may be using it") if {
	some entry in peers.ingresses
	some id in (_found_by(entry) & _strange_ingresses)
}

_notes contains _note(id, "doubt", "peer", problem) if {
	some problem in peers.problems("kubernetes.ingresses")
	some id in _strange_ingresses
}

_notes contains _note(id, "against", "service", $"it is shared with Service {other.key} of cluster {other.cluster}") if {
	some id, origin in loadbalancers.origin
	some text in loadbalancers.by_id[id].tags
	not formats.cut(text)
	other := formats.name(text)
	other.cluster != origin.cluster
	not other.cluster == cluster_name
	not other.key in loadbalancers.users[id]
}

_notes contains _note(id, "elsewhere", "name", $"it is named for cluster {origin.cluster}") if {
	some id, origin in loadbalancers.origin
	origin.cluster != cluster_name
}

_notes contains _note(id, "elsewhere", "name", "no Service or Ingress controller made it") if {
	some id, _ in loadbalancers.by_id
	not loadbalancers.origin[id]
}

# Among clusters on one network, this may be all that gives a thief away.
_notes contains _note(id, "doubt", "age", $"it is older than our Service {origin.key}, on a shared network") if {
	some id, origin in loadbalancers.origin
	origin.key in loadbalancers.users[id]
	lb := loadbalancers.by_id[id]
	lb.vip_network_id in shared_networks
	not _tagged_ours(id)
	created := lifecycle.time_ns(services.handled[origin.key].metadata.creationTimestamp)
	created - lifecycle.time_ns(lb.created_at) > time.parse_duration_ns("1h")
}

# The Ingress load balancers that do not lead to our nodes.
_strange_ingresses := {id |
	some id, origin in loadbalancers.origin
	origin.kind == "ingress"
	count(members.live[id] & servers) == 0
}

# An Ingress has no annotation. It shows its load balancer's address, and until then only the name ties them.
_found_by(entry) := {id | some shown in addresses; some id in loadbalancers.at_address[shown.ip]} if {
	addresses := entry.object.status.loadBalancer.ingress
	addresses != []
} else := object.get(loadbalancers.made_for, entry.key, set())

_tagged_ours(id) if uid in formats.cluster_uids(loadbalancers.by_id[id])

_tag_note(id, tagged) := _note(id, "for", "tag", "it has our cluster's tag") if {
	tagged == uid
} else := _note(id, "against", "peer", $"it has the tag of a peer, {tagged}") if {
	tagged in peers.uids
} else := _note(id, "against", "tag", $"it has the tag of another cluster, {tagged}") if {
	uid
} else := _note(id, "against", "tag", $"it has the tag of a live cluster, {tagged}") if {
	tagged in _live_uids
} else := _note(id, "doubt", "tag", $"it has the tag of cluster {tagged}, and our UID is not known")

_live_uids := {tagged |
	teardown.network
	some id, lb in loadbalancers.by_id
	count(members.live[id] - servers) > 0
	some tagged in formats.cluster_uids(lb)
}

# Several clusters may put their listeners on a load balancer that a user made.
_rival_side(id) := "against" if {
	loadbalancers.origin[id]
} else := "against" if {
	count(loadbalancers.users[id]) == 0
} else := "doubt"
