# METADATA
# title: Services with local traffic have a health monitor
# description: >-
#   Finds a Service with externalTrafficPolicy Local whose pool has no health monitor.
# custom:
#   severity: warning
#   requires: [kubernetes.services, openstack.loadbalancers]
#   why: >-
#     Every node is a member, and those with none of the Service's pods drop their share of the connections.
#   fix: >-
#     Set the annotation loadbalancer.openstack.org/enable-health-monitor to true, or create-monitor in cloud.conf.
package rules.loadbalancers.local_without_monitor

import data.lib.internal.edits
import data.lib.loadbalancers
import data.lib.services

findings contains loadbalancers.once_settled(id, object.union(finding, remedy)) if {
	some key, id in loadbalancers.of_service
	service := services.handled[key]
	service.spec.externalTrafficPolicy == "Local"
	ports := [backend.port.port | some backend in loadbalancers.backends[key]; _lacks_monitor(backend.pool)]
	ports != []

	finding := {
		"subject": services.ref(key),
		"cause": "A Service with local traffic has no health monitor",
		"message": $"its traffic policy is Local and port {ports[0]} has no monitor, so nodes without its pods drop connections",
		"evidence": {"load_balancer": loadbalancers.ref(id), "ports": ports},
	}
	remedy := edits.annotate("Add a health monitor to the Service:", key, "enable-health-monitor", "true")
}

# Octavia leaves the key out, though its reference shows null.
_lacks_monitor(pool) if {
	is_object(pool)
	object.get(pool, "healthmonitor_id", null) == null
}
