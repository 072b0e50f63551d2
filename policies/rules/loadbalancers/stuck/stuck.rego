# METADATA
# title: Octavia has finished its work on our load balancers
# description: >-
#   Finds a load balancer of ours that is, or has a listener, pool, member or monitor that is, in ERROR, or in
#   PENDING_* past the grace period.
# custom:
#   severity: error
#   requires: [openstack.loadbalancers]
#   why: >-
#     Octavia takes no change to it, so the controller cannot follow the nodes or the Service.
#   fix: >-
#     Fail over one in ERROR, or create it again: the ovn provider has no failover. Only the cloud's operator can reset one that is pending.
package rules.loadbalancers.stuck

import data.lib.cloud
import data.lib.controller
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.ownership
import data.lib.services
import data.lib.suggest

findings contains object.union(finding, explanation) if {
	some id, lb in loadbalancers.by_id
	parts := [part | some part in _parts(lb); _stuck(part.object)]
	parts != []
	_concerns_us(id)
	first := parts[0]

	finding := {
		"subject": loadbalancers.ref(id),
		"cause": "Octavia has not finished its work on the load balancer",
		"message": $"{_what(first)} has been {first.object.provisioning_status} since {loadbalancers.changed_at(first.object)}",
		"evidence": {"services": loadbalancers.users[id], "stuck": [
		{"kind": part.kind, "id": part.object.id, "provisioning_status": part.object.provisioning_status} |
			some part in parts
		]},
		"advice": _advice(lb, first.object.provisioning_status),
	}
	explanation := _left_unbuilt(lb, parts)
}

# Some providers build only the load balancer itself from a request that also holds its listeners and pools.
_left_unbuilt(lb, parts) := {
	"cause": "The provider does not build a load balancer's parts from one request",
	"message": $"it is ACTIVE, but the {lb.provider} provider has left every listener that was created with it in PENDING_CREATE",
	"advice": [
		"Set provider-requires-serial-api-calls=true under [LoadBalancer] in cloud.conf, or ask the cloud's operator to update Octavia.",
		"Then create the Service again, which can change its address.",
	],
} if {
	lb.provisioning_status == "ACTIVE"
	not _calls_are_serial
	count(loadbalancers.users[lb.id]) > 0
	{part.object.provisioning_status | some part in parts} == {"PENDING_CREATE"}
	count(loadbalancers.listeners[lb.id]) > 0
	every listener in loadbalancers.listeners[lb.id] {
		listener.provisioning_status == "PENDING_CREATE"
		lifecycle.time_ns(listener.created_at) - lifecycle.time_ns(lb.created_at) <= _one_request_ns
	}
} else := {}

_calls_are_serial if controller.option("provider-requires-serial-api-calls") == true

_one_request_ns := 5000000000

_concerns_us(id) if ownership.verdict[id] == "ours"

_concerns_us(id) if count(loadbalancers.users[id]) > 0

# One that failed as it was made has no members and no annotation yet.
_concerns_us(id) if {
	ownership.verdict[id] == "unknown"
	services.handled[loadbalancers.origin[id].key]
	id in ownership.named
}

_parts(lb) := array.flatten([
	{"kind": "LoadBalancer", "object": lb},
	[{"kind": "Listener", "object": listener} | some listener in loadbalancers.listeners[lb.id]],
	[{"kind": "Pool", "object": pool} | some pool in loadbalancers.pools[lb.id]],
	[{"kind": "HealthMonitor", "object": _monitors[pool.healthmonitor_id]} | some pool in loadbalancers.pools[lb.id]],
	[{"kind": "Member", "object": member} |
		some pool in loadbalancers.pools[lb.id]
		some member in loadbalancers.members[pool.id]
		member.provisioning_status != "ACTIVE"
	],
])

_monitors := {monitor.id: monitor | some monitor in input.openstack.healthmonitors}

_stuck(resource) if resource.provisioning_status == "ERROR"

_stuck(resource) if {
	startswith(resource.provisioning_status, "PENDING_")
	not lifecycle.recent(loadbalancers.changed_at(resource))
}

_what(part) := "it" if {
	part.kind == "LoadBalancer"
} else := $"its {trim_prefix(lower(part.kind), "health")} {cloud.label(part.object)}"

_advice(lb, status) := "Waiting will not help. Ask the cloud's operator to reset its status." if {
	status != "ERROR"
} else := "Ask the cloud's operator to read the ovn provider's log. Or create the Service again, which can change its address." if {
	lb.provider == "ovn"
} else := suggest.command("Ask the cloud's operator to run:", ["openstack", "loadbalancer", "failover", "--", lb.id])
