# METADATA
# title: Every Service's load balancer exists
# description: >-
#   Finds a Service whose load-balancer-id annotation names a load balancer that is gone, confirmed by reading its
#   ID.
# custom:
#   severity: error
#   requires: [kubernetes.services, openstack.loadbalancers]
#   why: >-
#     The Service still shows an address that leads nowhere, and the controller makes no new load balancer while the
#     annotation is there.
#   fix: >-
#     Remove the annotations (disruptive). The controller then makes a new load balancer, usually with a new
#     address.
package rules.loadbalancers.dangling_id

import data.lib.loadbalancers
import data.lib.ownership
import data.lib.services
import data.lib.sources

findings contains finding if {
	some key, id in _unlisted
	sources.gone("LoadBalancer", id)

	finding := object.union(_fix(key), {
		"subject": services.ref(key),
		"cause": "The Service's load balancer no longer exists",
		"message": $"its load balancer {id} no longer exists",
		"evidence": {"load_balancer_id": id, "lookup": "not-found"},
	})
}

skipped contains $"load balancer {id} of Service {key} is not listed, and reading it gave {result}; {remedy}" if {
	some key, id in _unlisted
	result := sources.lookup("LoadBalancer", id)
	result != "not-found"
	remedy := "check again with the credentials of its project"
}

_unlisted := {key: id |
	some key, service in services.handled
	not service.metadata.deletionTimestamp
	id := services.annotation(service, "load-balancer-id")
	not loadbalancers.by_id[id]
}

_fix(key) := {"advice": $"Change our --cluster-name first: without its annotations it would adopt {min(others)}."} if {
	others := {id | some id in loadbalancers.made_for[key]; _would_adopt(id)}
	count(others) > 0
} else := {
	"advice": "Remove its annotations, here and in its manifest. It gets a new load balancer, and may get a new address.",
	"actions": [{"verb": "service.remove-annotation", "target": services.ref(key), "params": {"key": name, "value": value}} |
		some suffix in ["id", "address"]
		name := $"loadbalancer.openstack.org/load-balancer-{suffix}"
		value := services.handled[key].metadata.annotations[name]
	],
}

_would_adopt(id) if {
	ownership.verdict[id] != "ours"
	not _named_otherwise(id)
}

_named_otherwise(id) if loadbalancers.origin[id].cluster != ownership.cluster_name
