# METADATA
# title: Clients can reach the address that a Service shows
# description: |
#   Follows a client's connection to each LoadBalancer Service and Octavia Ingress that shows an address, as `trace` does.
#   Finds a floating IP that is detached, moved or gone; a load balancer, listener or pool that is disabled; security groups
#   on the VIP that admit no client; and a router that is disabled or has no gateway.
#   It also shows a Service under a stopped member, and under a node whose pods other nodes cannot reach.
#   It warns of health checks that fail on a Ready Node, unless the traffic policy is Local.
# custom:
#   severity: error
#   requires: [kubernetes.services, openstack.loadbalancers]
#   shown_in: [loadbalancers]
#   why: Kubernetes shows the Service as healthy, and the cloud controller repairs none of these until the Service changes.
#   fix: What is disabled is enabled, and a detached floating IP is attached again (disruptive, because someone may have meant it).
package rules.connectivity.service_path

import data.lib.internal.needed
import data.lib.loadbalancers
import data.lib.ownership

findings contains loadbalancers.once_settled(id, finding) if {
	some entry in needed.published
	some blocker in needed.from_clients(entry)
	id := entry.place.balancer
	finding := object.union(_remedy(id, blocker), {
		"subject": entry.subject,
		"key": needed.key(blocker),
		"cause": _causes[blocker.step],
		"message": $"{_effect(entry, blocker)}: {needed.sentence(blocker)}",
		"evidence": {"load_balancer": loadbalancers.ref(id), "blocked_by": blocker.object, "reason": blocker.reason},
		"caused_by": needed.causes(blocker),
	})
}

_causes := {
	"floating IP": "The address that is shown does not lead to the load balancer",
	"route": "The router does not pass the clients' traffic",
	"gateway": "The router does not pass the clients' traffic",
	"load balancer": "The load balancer is disabled",
	"VIP groups": "The load balancer's security groups admit no client",
	"listener": "A listener of the load balancer is disabled",
	"pool": "A pool of the load balancer is disabled",
}

_effect(entry, blocker) := $"it is not marked internal, but has only the private address {entry.place.address}" if {
	blocker.reason == "no-gateway"
	entry.place.shown == [entry.place.address]
} else := $"clients cannot connect to {entry.place.shown[0]}" if {
	entry.place.shown != []
} else := "clients cannot connect"

_remedy(id, blocker) := {"advice": "Another cluster also uses the load balancer. See loadbalancers/contested first."} if {
	ownership.verdict[id] == "contested"
} else := {"advice": needed.advice(blocker), "actions": needed.actions(blocker)}
