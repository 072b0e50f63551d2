# METADATA
# title: Each Service has only one load balancer
# description: >-
#   Finds a Service for which there are two load balancers, by its annotation or by name.
# custom:
#   severity: error
#   requires: [kubernetes.services, openstack.loadbalancers]
#   why: >-
#     The controller refuses to sync a Service whose name finds two. With an annotation it serves one, and the other
#     keeps stale members.
#   fix: >-
#     Point the Service's load-balancer-id annotation at the one that clients use, and delete the other by hand.
package rules.loadbalancers.duplicate

import data.lib.formats
import data.lib.loadbalancers
import data.lib.ownership
import data.lib.services

findings contains finding if {
	some key, service in services.handled
	ids := _matching(key, service)
	count(ids) > 1

	finding := {
		"subject": services.ref(key),
		"cause": "Two load balancers match one Service",
		"message": $"{count(ids)} load balancers match it: {concat(", ", ids)}",
		"evidence": {"load_balancers": {id: ownership.evidence[id] | some id in ids}},
		"advice": _advice(key, ids),
	}
}

_matching(key, service) := {id | some id in _by_name(key, service); _counts(key, id)} | {one | one := loadbalancers.of_service[key]}

_by_name(key, service) := {id |
	some name in ({formats.service_name(cluster, key) | some cluster in _cluster_names} | {formats.legacy_name(service)})
	some id in loadbalancers.by_name[name]
	loadbalancers.by_id[id].provisioning_status != "PENDING_DELETE"
}

_counts(_, id) if ownership.verdict[id] == "ours"

# Without an annotation the controller also finds another cluster's load balancer of the same name.
_counts(key, _) if not services.annotation(services.handled[key], "load-balancer-id")

_cluster_names := {ownership.cluster_name} if {
	ownership.cluster_name
} else := {origin.cluster | some id, origin in loadbalancers.origin; ownership.verdict[id] == "ours"}

_advice(key, ids) := $"The Service uses {used}. If {min(ids - {used})} is ours and has no clients, delete it." if {
	used := loadbalancers.of_service[key]
} else := "Set the Service's annotation loadbalancer.openstack.org/load-balancer-id to the one that clients use."
