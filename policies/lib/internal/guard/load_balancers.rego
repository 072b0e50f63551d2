package lib.internal.guard

import data.lib.cloud
import data.lib.controller
import data.lib.formats
import data.lib.internal.leftovers
import data.lib.internal.owners
import data.lib.internal.peers
import data.lib.internal.teardown
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.members
import data.lib.ownership

_load_balancer_reason(id) := reason if {
	reason := _unread(["kubernetes.services", "openstack.loadbalancers", "openstack.listeners", "openstack.members", "openstack.ports"])
} else := reason if {
	reason := _cluster_reason(id, _created_at(loadbalancers.by_id[id]))
} else := _load_balancer_doubt(id) if {
	not id in leftovers.taken_with_network
}

_load_balancer_doubt(id) := "a Service or Ingress of this cluster uses it; delete that object instead" if {
	id in leftovers.wanted
} else := $"another cluster may use it: {max(ownership.evidence[id].against)}; delete it from that cluster" if {
	count(ownership.grounds(id, "against")) > 0
} else := _vip_among_others(id) if {
	not owners.claimable(id)
} else := _unless_claimed(min(ownership.evidence[id].doubts), id) if {
	count(ownership.evidence[id].doubts) > 0
} else := _unless_claimed(_only_a_name(loadbalancers.origin[id].cluster), id) if {
	not _linked(id)
	loadbalancers.origin[id]
} else := _unless_claimed("no controller made it, and its members are not our nodes", id) if {
	not _linked(id)
} else := _unless_claimed($"no controller made its listener on port {min(_added_ports(id))}", id) if {
	loadbalancers.origin[id]
	count(_added_ports(id)) > 0
}

_vip_among_others(id) := $"{min(owners.texts_about(id, "vip"))}, and --claim does not change that; use the cluster of those servers"

_only_a_name(cluster) := $"neither the cloud controller nor a Service shows that this cluster is called {cluster}, so check --context"

# More than a flag or the config links the load balancer to this cluster.
_linked(id) if "tag" in ownership.grounds(id, "for")

_linked(id) if {
	count(members.live[id]) > 0
	members.live[id] - ownership.servers == set()
}

_linked(id) if {
	"network" in ownership.grounds(id, "for")
	loadbalancers.origin[id].cluster == controller.observed_name.value
}

_linked(id) if {
	teardown.active
	"network" in ownership.grounds(id, "for")
}

# The ports of the listeners that a person added. They go with the load balancer, and may serve something outside the cluster.
_added_ports(id) := {listener.protocol_port |
	some listener in loadbalancers.listeners[id]
	not _has_controllers_mark(listener)
	_stands_out(listener, id)
}

_has_controllers_mark(listener) if regex.match(`^(listener_\d+_|listener_.+_\d+$|kube_ingress_)`, listener.name)

_has_controllers_mark(listener) if startswith(listener.tags[_], "kube_service_")

# A controller treats a listener with no name and no tag as its own, and so do we where all listeners are like that.
_stands_out(listener, _) if listener.name != ""

_stands_out(_, id) if _has_controllers_mark(loadbalancers.listeners[id][_])

_stands_out(listener, id) if {
	count(members.live[id]) > 0
	count(loadbalancers.members[listener.default_pool_id]) > 0
	count(members.pool_servers[listener.default_pool_id]) == 0
}

# Later runs trust our tag above all other evidence, so no rule may add it against the evidence.
_tag_reason(id, tag) := _vip_among_others(id) if {
	tag == ownership.tag
	not owners.claimable(id)
} else := $"another cluster uses it: {max(ownership.evidence[id].against)}; see the finding loadbalancers/contested" if {
	tag == ownership.tag
	count(ownership.grounds(id, "against") - {"tag"}) > 0
}

_floating_ip_reason(id) := reason if {
	reason := _unread(["kubernetes.services", "openstack.floatingips"])
} else := reason if {
	reason := _cluster_reason(id, _created_at(_floating_ips[id]))
} else := $"a peer may ask for the address, but {min(peers.problems("kubernetes.services"))}" if {
	count(peers.problems("kubernetes.services")) > 0
} else := "a Service or Ingress asks for the address or shows it; change that object first" if {
	_floating_ips[id].floating_ip_address in leftovers.wanted_addresses
} else := _attached_address_reason(_floating_ips[id], lb) if {
	lb := _by_vip_port[_floating_ips[id].port_id]
} else := _unless_claimed("it is on no load balancer of this cluster, and an address that was kept on purpose looks the same", id) if {
	not _on_load_balancer(id)
}

# The Ingress controller overwrites the description of an address that the user gives it, so the age must fit too.
_attached_address_reason(address, lb) := $"it is the address of load balancer {cloud.label(lb)}, which must stay: {reason}" if {
	reason := _load_balancer_reason(lb.id)
} else := _unless_claimed("no controller made it", address.id) if {
	not formats.description(address.description)
} else := _unless_claimed("it is older than its load balancer, so someone reserved or kept it", address.id) if {
	not _made_after(address, lb)
}

_on_load_balancer(id) if _by_vip_port[_floating_ips[id].port_id]

_made_after(address, lb) if lifecycle.time_ns(address.created_at) >= lifecycle.time_ns(lb.created_at)

_floating_ips := {address.id: address | some address in input.openstack.floatingips}

_by_vip_port := {lb.vip_port_id: lb | some lb in loadbalancers.by_id; is_string(lb.vip_port_id)}
