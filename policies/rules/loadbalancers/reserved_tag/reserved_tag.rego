# METADATA
# title: No Service asks for a tag that marks ownership
# description: >-
#   Finds a Service whose tag annotations hold a tag that starts with kube_cluster_id_ or kube_service_.
# custom:
#   severity: error
#   requires: [kubernetes.services]
#   why: >-
#     Such a tag passes for a cluster's or another Service's claim. The controller never deletes a load balancer
#     that has a second kube_service_ tag.
#   fix: >-
#     Take the tag out of the annotation, and off the load balancer if it is there.
package rules.loadbalancers.reserved_tag

import data.lib.formats
import data.lib.services

findings contains finding if {
	some key, service in services.handled
	some name in ["load-balancer-tags", "listener-tags", "pool-tags"]
	reserved := [tag |
		some text in split(services.annotation(service, name), ",")
		tag := trim(text, ` "[]`)
		strings.any_prefix_match(tag, [formats.uid_prefix, "kube_service_"])
	]
	reserved != []

	finding := {
		"subject": services.ref(key),
		"key": name,
		"cause": "The Service asks for a tag that marks ownership",
		"message": $"its annotation {name} holds the reserved tag {concat(", ", reserved)}",
		"evidence": {"annotation": $"loadbalancer.openstack.org/{name}", "tags": reserved},
		"advice": "Remove the tag from the annotation and from the load balancer. The cloud controller never removes a tag.",
	}
}
