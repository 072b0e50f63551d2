# METADATA
# title: Internal Services have no public address
# description: >-
#   Finds a Service that is internal, by its annotation or the controller's internal-lb, and whose load balancer
#   has a floating IP, or a port forwarding from one.
# custom:
#   severity: error
#   requires: [kubernetes.services, openstack.loadbalancers]
#   why: >-
#     What was meant for the private network can be reached from outside.
#   fix: >-
#     Detach the floating IP (disruptive). It stays in the project. A port forwarding must be deleted by hand.
package rules.loadbalancers.internal_exposed

import data.lib.cloud
import data.lib.controller
import data.lib.internal.floating_ips
import data.lib.loadbalancers
import data.lib.ownership
import data.lib.reach
import data.lib.services
import data.lib.suggest

findings contains loadbalancers.once_settled(id, finding) if {
	some key, id in loadbalancers.of_service
	controller.is_internal(services.handled[key])
	some address in loadbalancers.floating_ips[id]

	finding := object.union(_fix(id, address), {
		"subject": services.ref(key),
		"key": address.id,
		"cause": "An internal Service has a floating IP",
		"message": $"it is internal, but can be reached at floating IP {address.floating_ip_address}",
		"evidence": {"load_balancer": loadbalancers.ref(id), "floating_ip": cloud.ref("FloatingIP", address)},
	})
}

findings contains loadbalancers.once_settled(id, finding) if {
	some key, id in loadbalancers.of_service
	some forwarding in floating_ips.forwardings_by_port[loadbalancers.by_id[id].vip_port_id]
	controller.is_internal(services.handled[key])
	some port in services.handled[key].spec.ports
	reach.within(reach.traffic(lower(object.get(port, "protocol", "TCP")), port.port, port.port), forwarding.inner)

	address := forwarding.floating
	outer := reach.describe(forwarding.outer)
	finding := {
		"subject": services.ref(key),
		"key": $"{address.id} {outer}",
		"cause": "A floating IP forwards a port to an internal Service",
		"message": $"it is internal, but floating IP {address.floating_ip_address} forwards {outer} to it",
		"evidence": {"load_balancer": loadbalancers.ref(id), "floating_ip": cloud.ref("FloatingIP", address)},
		"advice": suggest.command("If that is not intended, delete the port forwarding:", _deletion(forwarding)),
	}
}

_deletion(forwarding) := ["openstack", "floating", "ip", "port", "forwarding", "delete", "--", forwarding.floating.id, forwarding.id] if {
	forwarding.id != ""
} else := ["openstack", "floating", "ip", "port", "forwarding", "list", "--", forwarding.floating.id]

_fix(id, address) := {"advice": $"Give the Service a load balancer of its own: {min(public)} shares this one and is public."} if {
	public := {key | some key in loadbalancers.users[id]; not controller.is_internal(services.handled[key])}
	count(public) > 0
} else := {"advice": suggest.command("The address may be another cluster's; see:", ["kubectl", "openstack", "get", "loadbalancers"])} if {
	ownership.verdict[id] != "ours"
} else := {"advice": "Give the Service a load balancer of its own: the address also serves other listeners."} if {
	count(loadbalancers.listeners[id]) > count([1 |
		some key in loadbalancers.users[id]
		some backend in loadbalancers.backends[key]
		backend.listener != null
	])
} else := {"advice": "Detach the floating IP, or make the Service public.", "actions": [action]} if {
	action := {
		"verb": "floating-ip.detach", "target": cloud.ref("FloatingIP", address),
		"params": {"port_id": address.port_id},
	}
}
