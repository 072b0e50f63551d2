# Octavia's quotas are not read by default, so the cloud controller's latest Event tells which one is full.
package rules.loadbalancers.cannot_build

import data.lib.events
import data.lib.sources

_faults contains _fault(key, $"quota-{quota}", "A quota has no room for the Service's load balancer", message, advice) if {
	not sources.complete("openstack.loadbalancer_quotas")
	some key, service in _waiting
	found := events.of("Service", service)
	some resource, quota in _octavia_quotas
	contains(found[count(found) - 1].message, $"Quota has been met for resources: {resource}")
	message := $"Octavia refused the cloud controller, because the quota {quota} is used up"
	advice := "Delete what you do not need, or ask the cloud's operator to raise that quota of Octavia."
}

_octavia_quotas := {
	"Load Balancer": "load_balancer", "Listener": "listener", "Pool": "pool", "Member": "member",
	"Health Monitor": "health_monitor",
}
