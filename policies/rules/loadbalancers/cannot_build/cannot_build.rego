# METADATA
# title: The cloud can build what each Service asks for
# description: >-
#   Compares a Service's annotations, its class and cloud.conf with the cloud: subnets, networks, addresses, the features
#   of the Octavia provider, eligible nodes, shared load balancers and quotas. It is an error for a Service that has waited
#   for an address past the grace period. For any other Service it is a warning.
# custom:
#   severity: error
#   requires: [kubernetes.services]
#   optional: [kubernetes.cloud_controllers, openstack.*]
#   why: >-
#     The cloud controller fails at every try. A new Service gets no address, and the load balancer of an older one no longer
#     follows the nodes.
#   fix: Change the setting that the finding names. The cloud controller then tries again by itself.
package rules.loadbalancers.cannot_build

import data.lib.internal.backends
import data.lib.internal.quotas
import data.lib.internal.service_groups
import data.lib.internal.workloads
import data.lib.ip
import data.lib.lifecycle
import data.lib.lists
import data.lib.loadbalancers
import data.lib.nodes
import data.lib.requests
import data.lib.services
import data.lib.sources
import data.lib.suggest

findings contains finding if {
	some fault in _faults
	finding := object.union(object.remove(fault, {"service"}), {
		"subject": services.ref(fault.service),
		"severity": _severity(fault.service),
	})
}

_severity(key) := "error" if {
	key in services.pending
	not lifecycle.recent(services.handled[key].metadata.creationTimestamp)
} else := "warning"

_fault(key, id, cause, message, advice) := {"service": key, "key": id, "cause": cause, "message": message, "advice": advice}

# The Services that wait for the cloud controller, and not for another implementation.
_waiting := {key: services.handled[key] | some key in services.pending; not _left_to_others}

_left_to_others if {
	workloads.other_load_balancer
	not requests.controller_serves
}

# Those of them for which Octavia has nothing yet. Most settings are read only when the load balancer is created.
_unbuilt := {key: service |
	some key, service in _waiting
	not requests.load_balancer(key)
	not services.annotation(service, "load-balancer-id")
}

# The Services that the cloud controller syncs.
_synced := object.union(_waiting, {key: services.handled[key] |
	some key, _ in loadbalancers.of_service
	not services.handled[key].metadata.deletionTimestamp
})

_faults contains _fault(key, "switched-off", cause, requests.switched_off, advice) if {
	some key, _ in _waiting
	cause := "The cloud controller is configured to ignore Services"
	advice := "Switch that setting on and restart the cloud controller, or install another load balancer implementation."
}

_faults contains _fault(key, "no-octavia", "The cloud has no Octavia", message, advice) if {
	sources.state("openstack.loadbalancers") == "absent"
	some key, _ in _waiting
	message := "the cloud's catalog has no load balancer service (Octavia) in this region"
	advice := "Ask the cloud's operator for Octavia, or use another load balancer implementation or a NodePort Service."
}

_faults contains _fault(key, "class", "The Service names a class that cloud.conf lacks", message, advice) if {
	known := requests.classes
	some key, service in _synced
	name := services.annotation(service, "class")
	not known[name]
	message := $"its annotation class names {name}, but cloud.conf has no such [LoadBalancerClass] section"
	advice := "Correct the annotation, or add the section and restart the cloud controller."
}

_faults contains _fault(key, "source-ranges", "A source range of the Service is not a CIDR", message, advice) if {
	some key, service in _synced
	wrong := {range | some range in requests.source_ranges(service); not _cidr(range)}
	count(wrong) > 0
	message := $"its source range {min(wrong)} is not a CIDR"
	advice := "Write each range with its length, such as 192.0.2.7/32, with commas between the ranges."
}

_faults contains _fault(key, "no-nodes", "No Node may be a member of a load balancer", message, advice) if {
	count(nodes.by_name) > 0
	count(backends.eligible) == 0
	some key, _ in _synced
	message := $"every Node has the label {backends.exclusion_label} or is being deleted"
	advice := suggest.command(
		"Add a worker, or remove the label:",
		["kubectl", "label", "node", "--", min(object.keys(nodes.by_name)), $"{backends.exclusion_label}-"],
	)
}

_faults contains _fault(key, "node-selector", "The Service's node selector matches no Node", message, advice) if {
	count(backends.eligible) > 0
	some key, service in _synced
	selector := backends.selector(service)
	count(backends.selected(selector)) == 0
	message := $"its node-selector {selector} matches no Node that may be a member"
	advice := "Label the Nodes, or correct node-selector in the Service's annotation or in cloud.conf."
}

_faults contains _fault(key, "provider-id", "The cloud controller cannot find the Nodes' servers", message, advice) if {
	requests.groups_managed
	count(_without_server_id) > 0
	some key, service in _synced
	names := backends.selected(backends.selector(service)) & _without_server_id
	count(names) > 0
	example := object.get(nodes.by_name[min(names)], ["spec", "providerID"], "")
	message := $`manage-security-groups needs an openstack:// providerID, which {lists.brief(names, 2)} lacks ({min(names)} has "{example}")`
	advice := concat(" ", [
		"Set manage-security-groups=false in cloud.conf, or register the Nodes again with the kubelet's --cloud-provider=external",
		"and without the installer's own cloud controller.",
	])
}

_faults contains object.union(fault, {"caused_by": quotas.links([shortage])}) if {
	some key, _ in _waiting
	some shortage in quotas.shortages(_needs(key))
	fault := _fault(key, $"quota-{shortage.quota}", "A quota has no room for the Service's load balancer", shortage.text, shortage.advice)
}

_cidr(range) if {
	contains(range, "/")
	ip.valid(range)
}

_without_server_id := {name |
	some name, node in nodes.by_name
	not startswith(object.get(node, ["spec", "providerID"], ""), "openstack://")
	not nodes.provider_server_id(object.get(node, ["spec", "providerID"], ""))
	not lifecycle.node_transition[name]
}

_needs(key) := object.union_n([_octavia_needs(key), _address_needs(key), _group_needs(key)])

_octavia_needs(key) := needs if {
	service := _unbuilt[key]
	ports := count(service.spec.ports)
	needs := {
		"load_balancer": 1, "port": 1, "listener": ports, "pool": ports,
		"member": ports * count(backends.selected(backends.selector(service))),
		"health_monitor": ports * count([1 | requests.monitored(service)]),
	}
} else := {}

_address_needs(key) := {"floatingip": 1 | _needs_floating_ip[key]; not services.handled[key].spec.loadBalancerIP}

_group_needs(key) := {name: amount |
	requests.groups_managed
	service := services.handled[key]
	not service.metadata.uid in {group.uid | some group in service_groups.by_id}
	some name, amount in {"security_group": 1, "security_group_rule": count(service.spec.ports)}
}

_remove(key, annotation) := services.annotate(key, [$"loadbalancer.openstack.org/{annotation}-"])
