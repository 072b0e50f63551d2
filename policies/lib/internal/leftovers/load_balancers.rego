# What no Kubernetes object uses any more. The rules report it, and `lib.internal.guard` decides whether it may be deleted.

# METADATA
# custom:
#   optional: [kubernetes.ingresses]
package lib.internal.leftovers

import data.lib.formats
import data.lib.internal.owners
import data.lib.internal.peers
import data.lib.internal.teardown
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.members
import data.lib.ownership
import data.lib.services
import data.lib.sources

# The IDs of the load balancers, of any cluster, that a controller made and that no Service or Ingress here uses or would find.
# While Ingresses cannot be read, their load balancers are in this set too.
unused := object.keys(loadbalancers.origin) - wanted

# The unused load balancers that are proven to be this cluster's, and those that `cleanup --all-on-network` takes.
orphans := taken_with_network | {id |
	some id in (unused & ownership.named)
	ownership.verdict[id] == "ours"
	not _may_have_unread_ingress(id)
}

# The orphans that are older than the grace period, and that Octavia is not working on.
removable := {id |
	some id in orphans
	lb := loadbalancers.by_id[id]
	lb.provisioning_status in {"ACTIVE", "ERROR"}
	lifecycle.time_ns(lb.created_at)
	not lifecycle.recent(lb.created_at)
}

# The load balancers that a Service or Ingress here names, shows the address of, or would find by name or tag.
wanted := union({
	{services.annotation(service, "load-balancer-id") | some service in balanced_services},
	{id |
		some resource in array.concat([service | some service in balanced_services], _ingresses)
		some entry in resource.status.loadBalancer.ingress
		some id in loadbalancers.at_address[entry.ip]
	},
	{id | some id, lb in loadbalancers.by_id; count(_names_on(lb) & _names_sought) > 0},
})

# The Services that may have a load balancer, whichever controller serves them, by "namespace/name".
balanced_services := {key: service | some key, service in services.by_key; _may_have_load_balancer(service)}

# The UIDs of those Services, and of the peers'.
service_uids := {service.metadata.uid | some service in balanced_services} | {entry.uid | some entry in peers.load_balancer_services}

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

# The floating IP is attached to nothing, nothing asks for it, and it is older than the grace period.
unused_address(address) if {
	address.port_id == null
	count([1 | some _ in address.port_forwardings]) == 0
	not address.floating_ip_address in wanted_addresses
	not lifecycle.recent(address.created_at)
}

# What `cleanup --all-on-network` takes.
taken_with_network := {id |
	teardown.all_on_network
	count(peers.problems("kubernetes.services")) == 0
	some id, lb in loadbalancers.by_id
	lb.vip_network_id == teardown.network
	not used_by_running_cluster(id)
}

# The evidence shows that another cluster uses the load balancer, and that this cluster still runs.
used_by_running_cluster(id) if {
	some side in {"against", "doubt"}
	count(ownership.grounds(id, side) & {"peer", "group"}) > 0
}

used_by_running_cluster(id) if id in _serving_other_clusters

used_by_running_cluster(id) if count(formats.cluster_uids(loadbalancers.by_id[id]) & owners.running_uids) > 0

# It has no deleted members to show that its cluster is gone, and a working load balancer has the same cluster name.
used_by_running_cluster(id) if {
	not members.dead_on[id]
	count(members.live[id] & ownership.servers) == 0
	count(_clusters_on(id) & _running_names) > 0
}

used_by_running_cluster(id) if count((_clusters_on(id) - {ownership.cluster_name}) & _running_names) > 0

_may_have_load_balancer(service) if service.spec.type == "LoadBalancer"

# The controller is still removing what the Service had before its type changed.
_may_have_load_balancer(service) if "service.kubernetes.io/load-balancer-cleanup" in service.metadata.finalizers

_may_have_unread_ingress(id) if {
	loadbalancers.origin[id].kind == "ingress"
	sources.unknown("kubernetes.ingresses")
}

_ingresses := [ingress | some ingress in input.kubernetes.ingresses]

_names_sought := union({
	{$"ingress {services.key(ingress)}" | some ingress in _ingresses},
	{$"service {key}" | some key, _ in _served},
	{formats.service_name(ownership.cluster_name, key) | some key, _ in _served},
	{formats.legacy_name(service) | some service in _served},
})

_served := {key: service | some key, service in balanced_services; not service.spec.loadBalancerClass}

# A shared load balancer has a tag for each of its Services.
_names_on(lb) := texts | {$"{parsed.kind} {parsed.key}" | some parsed in parses} if {
	texts := {lb.name} | {text | some text in lb.tags}
	parses := {formats.name(text) | some text in texts} | {one | one := formats.description(lb.description)}
}

_serving_other_clusters := {id |
	some id, found in members.live
	others := found - ownership.servers
	count(others) > 0
	_serves_a_cluster(id, others)
}

_serves_a_cluster(id, _) if owners.made_by_controller(id)

_serves_a_cluster(id, _) if count(_clusters_on(id) | formats.cluster_uids(loadbalancers.by_id[id])) > 0

_serves_a_cluster(_, others) if count(others & owners.cluster_servers) > 0

_running_names := {name | some id in _serving_other_clusters; some name in _clusters_on(id)}

_clusters_on(id) := {formats.name(text).cluster |
	some text in loadbalancers.by_id[id].tags
} | {one | one := loadbalancers.origin[id].cluster}
