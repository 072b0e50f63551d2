package lib.ownership

import data.lib.formats
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.members
import data.lib.peers
import data.lib.services
import data.lib.sources
import data.lib.teardown

# The load balancers that a controller made and that no Service or Ingress of ours uses or would find by name,
# whoever's they are. While Ingresses cannot be read, it also holds theirs.
unused := object.keys(loadbalancers.origin) - _wanted

# The load balancers that are provably ours and unused. In `cleanup`, also those that --all-on-network takes.
orphans := _taken | {id |
	some id in (unused & named)
	verdict[id] == "ours"
	not _unread_ingress(id)
}

# The orphans that are old enough to delete, and that Octavia is not working on.
removable := {id |
	some id in orphans
	lb := loadbalancers.by_id[id]
	lb.provisioning_status in {"ACTIVE", "ERROR"}
	lifecycle.time_ns(lb.created_at)
	not lifecycle.recent(lb.created_at)
}

# The Services that may have a load balancer, whichever controller serves them, by "namespace/name".
balanced_services := {key: service | some key, service in services.by_key; _balanced(service)}

# The load balancers that another cluster claims and that is, by the evidence, alive.
claimed_by_the_living := {id | some id, _ in loadbalancers.by_id; _claimed_by_the_living(id)}

# The addresses that a Service or Ingress, ours or a peer's, asks for or shows.
wanted_addresses := {address |
	some resource in array.flatten([
		[service | some service in balanced_services],
		[entry.object | some entry in peers.load_balancer_services],
		[entry.object | some entry in peers.ingresses],
		_ingresses,
	])
	some address in union({
		{one | one := resource.spec.loadBalancerIP},
		{one | one := resource.metadata.annotations["octavia.ingress.kubernetes.io/floatingip"]},
		{entry.ip | some entry in resource.status.loadBalancer.ingress},
	})
}

_balanced(service) if service.spec.type == "LoadBalancer"

# The controller is still removing what the Service had before its type changed.
_balanced(service) if "service.kubernetes.io/load-balancer-cleanup" in service.metadata.finalizers

_unread_ingress(id) if {
	loadbalancers.origin[id].kind == "ingress"
	sources.unknown("kubernetes.ingresses")
}

_wanted := union({
	{services.annotation(service, "load-balancer-id") | some service in balanced_services},
	{id |
		some resource in array.concat([service | some service in balanced_services], _ingresses)
		some entry in resource.status.loadBalancer.ingress
		some id in loadbalancers.at_address[entry.ip]
	},
	{id | some id, lb in loadbalancers.by_id; count(_labels(lb) & _sought) > 0},
})

_ingresses := [ingress | some ingress in input.kubernetes.ingresses]

_sought := union({
	{$"ingress {services.key(ingress)}" | some ingress in _ingresses},
	{$"service {key}" | some key, _ in _served},
	{formats.service_name(cluster_name, key) | some key, _ in _served},
	{formats.legacy_name(service) | some service in _served},
})

_served := {key: service | some key, service in balanced_services; not service.spec.loadBalancerClass}

# A shared load balancer has a tag for each of its Services.
_labels(lb) := texts | {$"{parsed.kind} {parsed.key}" | some parsed in parses} if {
	texts := {lb.name} | {text | some text in lb.tags}
	parses := {formats.name(text) | some text in texts} | {one | one := formats.description(lb.description)}
}

_taken := {id |
	teardown.all_on_network
	count(peers.problems("kubernetes.services")) == 0
	some id, lb in loadbalancers.by_id
	lb.vip_network_id == teardown.network
	not id in claimed_by_the_living
}

_claimed_by_the_living(id) if {
	some side in {"against", "doubt"}
	count(grounds(id, side) & {"peer", "group"}) > 0
}

_claimed_by_the_living(id) if id in _living

_claimed_by_the_living(id) if count(formats.cluster_uids(loadbalancers.by_id[id]) & _live_uids) > 0

# With no dead members to show that its cluster is gone, a live load balancer of the same cluster name speaks for it.
_claimed_by_the_living(id) if {
	not members.dead_on[id]
	count(members.live[id] & servers) == 0
	count(_clusters_on(id) & _living_names) > 0
}

_claimed_by_the_living(id) if count((_clusters_on(id) - {cluster_name}) & _living_names) > 0

_living := {id |
	some id, found in members.live
	others := found - servers
	count(others) > 0
	_serves_a_cluster(id, others)
}

_serves_a_cluster(id, _) if _controllers_own(id)

_serves_a_cluster(id, _) if count(_clusters_on(id) | formats.cluster_uids(loadbalancers.by_id[id])) > 0

_serves_a_cluster(_, others) if count(others & _cluster_servers) > 0

_living_names := {name | some id in _living; some name in _clusters_on(id)}

_clusters_on(id) := {formats.name(text).cluster |
	some text in loadbalancers.by_id[id].tags
} | {one | one := loadbalancers.origin[id].cluster}
