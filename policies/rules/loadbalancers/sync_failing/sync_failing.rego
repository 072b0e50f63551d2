# METADATA
# title: The cloud controller can update and delete each load balancer
# description: >-
#   Finds a Service that has an address while its Events show that the controller has kept failing for longer than the grace
#   period. It also finds a Service whose deletion has waited that long for its load balancer.
# custom:
#   severity: error
#   requires: [kubernetes.services]
#   optional: [openstack.*]
#   why: >-
#     The load balancer no longer follows the Service or the nodes, so it fails when the nodes are replaced. A Service that cannot
#     be deleted also blocks the deletion of its namespace.
#   fix: Correct what the Event says. The cloud controller then tries again by itself.
package rules.loadbalancers.sync_failing

import data.lib.events
import data.lib.internal.logs
import data.lib.internal.workloads
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.requests
import data.lib.services
import data.lib.suggest
import data.lib.symptom

findings contains symptom.quoting(_quotes(key, service), finding) if {
	some reference in events.involved.Service
	key := $"{reference.namespace}/{reference.name}"
	service := services.handled[key]
	services.has_address(service)
	not service.metadata.deletionTimestamp
	failures := requests.failures(service)
	since := events.failing_since(failures)
	last := events.last_seen(failures[count(failures) - 1])
	not _changed_after(key, last)

	finding := {
		"subject": services.ref(key),
		"cause": "The cloud controller cannot update the Service's load balancer",
		"message": $"the cloud controller has failed to update its load balancer{symptom.since(since)}",
		"evidence": {"since": since, "last_failure": last},
		"advice": _advice("The controller tries again by itself.", service),
		"caused_by": _causes(key),
		"ruled_out": _ruled_out,
	}
}

findings contains symptom.after_grace(since, "the Service is being deleted", quoted) if {
	some key, service in services.by_key
	"service.kubernetes.io/load-balancer-cleanup" in service.metadata.finalizers
	not service.spec.loadBalancerClass
	since := service.metadata.deletionTimestamp

	quoted := symptom.quoting(_quotes(key, service), {
		"subject": services.ref(key),
		"key": "deletion",
		"cause": "The cloud controller does not finish deleting the Service's load balancer",
		"message": $"its deletion has waited for the cloud controller{symptom.since(since)}",
		"evidence": {"since": since},
		"advice": _advice("Do not remove the finalizer: that leaves the load balancer behind.", service),
		"caused_by": _causes(key),
		"ruled_out": _ruled_out,
	})
}

_quotes(key, service) := logs.behind(symptom.last_event(requests.failures(service)), "cloud controller", {key})

# A sync that works writes no Warning Event, but changes the load balancer.
_changed_after(key, last) if {
	lb := loadbalancers.by_id[loadbalancers.of_service[key]]
	lb.provisioning_status == "ACTIVE"
	lifecycle.time_ns(loadbalancers.changed_at(lb)) > lifecycle.time_ns(last)
}

_advice(sentence, service) := suggest.command($"{sentence} To see all Events:", suggest.describe("service", service.metadata))

_causes(key) := array.flatten([
	[{"rule": $"loadbalancers/{name}", "subject": services.ref(key)} | some name in ["cannot-build", "dangling-id", "duplicate"]],
	[{"rule": "loadbalancers/stuck", "subject": loadbalancers.ref(id)} | id := loadbalancers.of_service[key]],
	workloads.links({"cloud controller"}),
])

_ruled_out := object.union(logs.ruled_out("cloud controller"), {
	"loadbalancers/cannot-build": "its annotations",
	"loadbalancers/stuck": "the state of its load balancer",
})
