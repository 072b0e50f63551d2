# Who uses each resource, here or in a peer. `mentions.rego` covers the uses that no file here thought of.

# METADATA
# custom:
#   optional: [kubernetes.ingresses]
package lib.internal.owners.uses

import data.lib.cloud
import data.lib.formats
import data.lib.internal.cluster_names
import data.lib.internal.peers
import data.lib.loadbalancers
import data.lib.members
import data.lib.services

# The IDs of the load balancers, of any cluster, that a controller made and that no Service or Ingress here uses or would find.
# While Ingresses cannot be read, their load balancers are in this set too.
unused_load_balancers := object.keys(loadbalancers.origin) - wanted_load_balancers

# The load balancers that a Service or Ingress here names, shows the address of, or would find by name or tag.
wanted_load_balancers := union({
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

# The other load balancers that have one of a load balancer's addresses as a member.
forwarding_to(lb) := {cloud.label(loadbalancers.by_id[other]) |
	some other, pools in loadbalancers.pools
	other != lb.id
	some pool in pools
	some member in loadbalancers.members[pool.id]
	_is_address_of(lb, member)
}

_is_address_of(lb, member) if member.address in {found.floating_ip_address | some found in loadbalancers.floating_ips[lb.id]}

_is_address_of(lb, member) if {
	member.address == lb.vip_address
	count(members.servers(member)) == 0
}

_may_have_load_balancer(service) if service.spec.type == "LoadBalancer"

# The controller is still removing what the Service had before its type changed.
_may_have_load_balancer(service) if "service.kubernetes.io/load-balancer-cleanup" in service.metadata.finalizers

_ingresses := [ingress | some ingress in input.kubernetes.ingresses]

_names_sought := union({
	{$"ingress {services.key(ingress)}" | some ingress in _ingresses},
	{$"service {key}" | some key, _ in _served},
	{formats.service_name(cluster_names.chosen.value, key) | some key, _ in _served},
	{formats.legacy_name(service) | some service in _served},
})

_served := {key: service | some key, service in balanced_services; not service.spec.loadBalancerClass}

# A shared load balancer has a tag for each of its Services.
_names_on(lb) := texts | {$"{parsed.kind} {parsed.key}" | some parsed in parses} if {
	texts := {lb.name} | {text | some text in lb.tags}
	parses := {formats.name(text) | some text in texts} | {one | one := formats.description(lb.description)}
}
