# METADATA
# title: Every Service's load balancer exists
# description: >-
#   Finds a Service whose load-balancer-id annotation names a load balancer that is gone, or is in another project.
#   It is skipped if the cluster's Nodes show that the wrong project or region may have been read.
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

import data.lib.internal.owners
import data.lib.loadbalancers
import data.lib.ownership
import data.lib.services
import data.lib.sources
import data.lib.suggest

findings contains finding if {
	not _may_be_wrong_cloud
	some key, id in _unlisted
	sources.gone("LoadBalancer", id)

	finding := object.union(_fix(key), {
		"subject": services.ref(key),
		"cause": "The Service's load balancer no longer exists",
		"message": $"its load balancer {id} no longer exists",
		"evidence": {"load_balancer_id": id, "lookup": "not-found"},
	})
}

findings contains finding if {
	not _may_be_wrong_cloud
	some key, id in _unlisted
	sources.lookup("LoadBalancer", id) == "other-project"

	finding := {
		"subject": services.ref(key),
		"cause": "The Service's load balancer is in another project",
		"message": $"its load balancer {id} is in another project than the cluster's nodes",
		"evidence": {"load_balancer_id": id, "lookup": "other-project"},
		"advice": [
			"The annotation was probably copied from another cluster. Do not delete the Service: its controller may delete that load balancer.",
			suggest.command(
				"Remove the annotations, here and in the manifest, and the Service gets its own load balancer and address:",
				services.annotate(key, [$"{name}-" | some name in _annotations]),
			),
		],
	}
}

skipped contains $"the load balancers of some Services were not found, but {reason}" if {
	count(_unlisted) > 0
	reason := owners.wrong_cloud
}

skipped contains $"load balancer {id} of Service {key} is not listed, and reading it gave {result}; {remedy}" if {
	some key, id in _unlisted
	result := sources.lookup("LoadBalancer", id)
	not result in {"not-found", "other-project"}
	remedy := "check again with the credentials of its project"
}

_may_be_wrong_cloud if {
	count(_unlisted) > 0
	owners.wrong_cloud
}

_annotations := ["loadbalancer.openstack.org/load-balancer-id", "loadbalancer.openstack.org/load-balancer-address"]

_unlisted := {key: id |
	some key, service in services.handled
	not service.metadata.deletionTimestamp
	id := services.annotation(service, "load-balancer-id")
	not loadbalancers.by_id[id]
}

_fix(key) := {
	"advice": $"First change the cloud controller's --cluster-name. Without its annotations, the Service would take {min(others)}.",
} if {
	others := {id | some id in loadbalancers.made_for[key]; _would_adopt(id)}
	count(others) > 0
} else := {
	"advice": "Remove the annotation load-balancer-id from the Service and its manifest. Its address may then change.",
	"actions": [{"verb": "service.remove-annotation", "target": services.ref(key), "params": {"key": name, "value": value}} |
		some name in _annotations
		value := services.handled[key].metadata.annotations[name]
	],
}

_would_adopt(id) if {
	ownership.verdict[id] != "ours"
	not _named_otherwise(id)
}

_named_otherwise(id) if loadbalancers.origin[id].cluster != ownership.cluster_name
