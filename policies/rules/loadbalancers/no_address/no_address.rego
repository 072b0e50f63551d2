# METADATA
# title: Every LoadBalancer Service and Octavia Ingress has an address
# description: >-
#   Finds a Service or an Ingress that still has no address after the grace period, whatever the cause. It says how far
#   the controller got, and quotes the last Warning Event. A Service with a loadBalancerClass is left to its own controller.
# custom:
#   severity: error
#   requires: [kubernetes.services]
#   optional: [kubernetes.ingresses, kubernetes.cloud_controllers, openstack.*]
#   why: Clients have no address to connect to, and kubectl shows <pending> for ever.
#   fix: Correct the cause that is shown with the finding. If none is shown, read the Events and the cloud controller's log.
package rules.loadbalancers.no_address

import data.lib.events
import data.lib.internal.logs
import data.lib.internal.workloads
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.requests
import data.lib.services
import data.lib.sources
import data.lib.suggest
import data.lib.symptom

findings contains _unless_new(service, failures, ids, symptom.quoting(quotes, finding)) if {
	some key in services.pending
	service := services.handled[key]
	not _served_by_hand(key)
	failures := requests.failures(service)
	quotes := logs.behind(symptom.last_event(failures), "cloud controller", {key})
	ids := {id | id := requests.load_balancer(key)}

	finding := object.union(_explanation(key), {
		"subject": services.ref(key),
		"cause": "The Service has no address",
		"evidence": {"created_at": service.metadata.creationTimestamp, "load_balancers": ids},
		"caused_by": _causes(services.ref(key), ids, "cloud controller"),
		"ruled_out": object.union(logs.ruled_out("cloud controller"), {"loadbalancers/cannot-build": _compared}),
	})
}

findings contains _unless_new(ingress, failures, ids, symptom.quoting(quotes, finding)) if {
	some key, ingress in services.ingresses
	not ingress.metadata.deletionTimestamp
	not services.has_address(ingress)
	failures := events.of("Ingress", ingress)
	quotes := logs.behind(symptom.last_event(failures), "Octavia Ingress controller", {key})
	ids := {id | some id in loadbalancers.made_for[key]; loadbalancers.origin[id].kind == "ingress"}

	finding := {
		"subject": symptom.ref("Ingress", ingress),
		"cause": "The Ingress has no address",
		"message": concat(", and ", array.concat(["it has no address"], [_state(id) | some id in ids])),
		"evidence": {"created_at": ingress.metadata.creationTimestamp, "load_balancers": ids},
		"advice": _read("Read the log of octavia-ingress-controller", "ingress", ingress),
		"caused_by": _causes(symptom.ref("Ingress", ingress), ids, "Octavia Ingress controller"),
		"ruled_out": logs.ruled_out("Octavia Ingress controller"),
	}
}

# The two kinds of class are easy to confuse, and the cloud controller ignores the Service without a word.
findings contains symptom.after_grace(service.metadata.creationTimestamp, "the Service is new", finding) if {
	some key, service in services.by_key
	service.spec.type == "LoadBalancer"
	_meant_for_openstack(service.spec.loadBalancerClass)
	not service.metadata.deletionTimestamp
	not services.has_address(service)

	finding := {
		"subject": services.ref(key),
		"cause": "The Service has a loadBalancerClass that the cloud controller ignores",
		"message": $"it has no address, and the cloud controller ignores it because spec.loadBalancerClass is {service.spec.loadBalancerClass}",
		"advice": "Create the Service again without that field. For a class of cloud.conf, use the annotation loadbalancer.openstack.org/class.",
	}
}

_meant_for_openstack(class) if requests.classes[class]

_meant_for_openstack(class) if regex.match(`(?i)openstack|octavia`, class)

# kubectl shows spec.externalIPs in place of <pending>, and a cluster with no controller for Services may rely on them.
_served_by_hand(key) if {
	count(services.handled[key].spec.externalIPs) > 0
	not key in services.unfinished
	not requests.controller_serves
}

_explanation(key) := {"message": $"it has no address, and {_progress(key, id)}", "advice": _read_events(key)} if {
	id := requests.load_balancer(key)
} else := {
	"severity": "warning",
	"message": $"it has no address, and {workloads.other_load_balancer} gives out addresses in this cluster, not OpenStack",
	"advice": _read($"Read the log of {workloads.other_load_balancer}", "service", services.handled[key]),
} if {
	workloads.other_load_balancer
	not requests.controller_serves
} else := {
	"message": $"it has no address, and no controller has begun to work on it{_none_installed}",
	"advice": "Check that openstack-cloud-controller-manager runs, and read its log. If the Service needs no load balancer, change its type.",
} if {
	not key in services.unfinished
	requests.failures(services.handled[key]) == []
} else := {"message": "it has no address, and Octavia has no load balancer for it", "advice": _read_events(key)} if {
	sources.complete("openstack.loadbalancers")
	not services.annotation(services.handled[key], "load-balancer-id")
	not loadbalancers.made_for[key]
} else := {"message": "it has no address", "advice": _read_events(key)}

default _compared := "its annotations"

_compared := "its annotations and cloud.conf" if requests.config_read

default _none_installed := ""

_none_installed := "; no OpenStack cloud controller is installed in the cluster" if input.kubernetes.cloud_controllers == []

_progress(key, id) := _state(id) if {
	loadbalancers.by_id[id].provisioning_status != "ACTIVE"
} else := "its load balancer is built but has no floating IP" if {
	requests.public(services.handled[key])
	sources.complete("openstack.floatingips")
	loadbalancers.floating_ips[id] == []
} else := "its load balancer is built, but the cloud controller has not finished the last steps"

_state(id) := $"its load balancer {id} is {loadbalancers.by_id[id].provisioning_status}"

_read_events(key) := _read("Read the cloud controller's log", "service", services.handled[key])

_read(log, kind, resource) := suggest.command($"{log}, and the Events:", suggest.describe(kind, resource.metadata))

_causes(subject, ids, role) := array.flatten([
	[{"rule": $"loadbalancers/{name}", "subject": subject} | some name in ["cannot-build", "dangling-id", "duplicate"]],
	[{"rule": "loadbalancers/stuck", "subject": loadbalancers.ref(id)} | some id in ids],
	workloads.links({role}),
])

# An old Service may only now have become a LoadBalancer. A new load balancer shows that, unless the controller also
# reports failures: it deletes one that fails, and makes another.
_unless_new(resource, failures, ids, finding) := lifecycle.in_transition("it was created a moment ago", finding) if {
	lifecycle.recent(resource.metadata.creationTimestamp)
} else := lifecycle.in_transition("its load balancer was created a moment ago", finding) if {
	failures == []
	some id in ids
	lifecycle.recent(loadbalancers.by_id[id].created_at)
} else := finding
