# METADATA
# title: Every port of a load balancer has a member that serves
# description: >-
#   Finds a Service or an Octavia Ingress with a pool that is empty, or whose members all fail their health checks, are
#   disabled or have weight 0. Some failing members are normal with externalTrafficPolicy Local, and are not reported.
# custom:
#   severity: error
#   requires: [kubernetes.services, openstack.loadbalancers]
#   optional: [kubernetes.ingresses, openstack.floatingips]
#   why: The Service has an address, but every connection to it fails.
#   fix: Correct the cause that is shown with the finding. If none is shown, check that the Service has ready pods.
package rules.loadbalancers.no_serving_member

import data.lib.cloud
import data.lib.internal.edits
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.members
import data.lib.nodes
import data.lib.requests
import data.lib.services
import data.lib.suggest
import data.lib.symptom

findings contains _unless_changing(id, pools, symptom.only_quoting(symptom.last_event(requests.failures(service)), finding)) if {
	some key, id in loadbalancers.of_service
	service := services.handled[key]
	not service.metadata.deletionTimestamp
	not key in services.unfinished
	dead := [backend | some backend in loadbalancers.backends[key]; _unserved(backend.pool.id)]
	dead != []
	pools := [backend.pool | some backend in dead]

	finding := object.union(_remedy(service, dead[0]), {
		"subject": services.ref(key),
		"cause": "The load balancer has no member that serves",
		"message": $"port {dead[0].port.port} of its load balancer has no member that serves: {_why(pools[0].id)}",
		"evidence": {"load_balancer": loadbalancers.ref(id), "pools": [pool.id | some pool in pools]},
		"caused_by": array.concat(_causes(id, pools), [{"rule": rule, "subject": services.ref(key)} | some rule in _service_rules]),
	})
}

findings contains _unless_changing(id, pools, finding) if {
	some key, ingress in services.ingresses
	not ingress.metadata.deletionTimestamp
	some entry in ingress.status.loadBalancer.ingress
	some id in loadbalancers.at_address[entry.ip]
	loadbalancers.origin[id].key == key
	pools := [pool | some pool in loadbalancers.pools[id]; _unserved(pool.id)]
	pools != []

	finding := {
		"subject": symptom.ref("Ingress", ingress),
		"key": id,
		"cause": "The load balancer has no member that serves",
		"message": $"pool {cloud.label(pools[0])} of its load balancer has no member that serves: {_why(pools[0].id)}",
		"evidence": {"load_balancer": loadbalancers.ref(id), "pools": [pool.id | some pool in pools]},
		"advice": suggest.command(
			"Read the log of octavia-ingress-controller, and list the members:",
			["openstack", "loadbalancer", "member", "list", "--", pools[0].id],
		),
		"caused_by": _causes(id, pools),
	}
}

_service_rules := [
	"connectivity/nodeport-traffic", "loadbalancers/cannot-build", "loadbalancers/member-drift", "loadbalancers/settings-drift",
]

# Most pools are settled by their first member.
_unserved(pool_id) if not _served(pool_id)

_served(pool_id) if {
	some member in loadbalancers.members[pool_id]
	not _problem(member)
}

# OFFLINE alone is no failure: Octavia also shows it while it gets no reports from an amphora.
_problem(member) := "are disabled" if {
	member.admin_state_up == false
} else := "have weight 0" if {
	member.weight == 0
} else := "fail their health checks" if {
	member.operating_status == "ERROR"
} else := "are on servers that do not run" if {
	count(_stopped) > 0
	members.node(member) in _stopped
}

_stopped := {name | some name, server in nodes.server; server.status in symptom.off_states}

_why(pool_id) := "its pool is empty" if {
	loadbalancers.members[pool_id] == []
} else := $"all members {concat(" or ", {_problem(member) | some member in loadbalancers.members[pool_id]})}"

_remedy(_, backend) := edits.set_field("The Service has no node port to send to.", "allocateLoadBalancerNodePorts", true) if {
	object.get(backend.port, "nodePort", 0) == 0
}

_remedy(service, backend) := {"advice": suggest.commands(_look, [
	["kubectl", "get", "endpointslices", ["-n", service.metadata.namespace], ["-l", $"kubernetes.io/service-name={service.metadata.name}"]],
	["openstack", "loadbalancer", "member", "list", "--", backend.pool.id],
	["kubectl", "openstack", "probe"],
])} if {
	backend.port.nodePort > 0
}

_look := "Check that the Service has ready pods, look at the members, and try the node ports:"

_causes(id, pools) := array.concat([{"rule": "loadbalancers/stuck", "subject": loadbalancers.ref(id)}], [link |
	count(_stopped) > 0
	some member in array.slice(loadbalancers.members[pools[0].id], 0, 10)
	members.node(member) in _stopped
	link := {"rule": "nodes/server-not-running", "subject": nodes.ref(members.node(member))}
])

# Members fail their health checks until the first pod is ready, and for a moment while pods are replaced.
_unless_changing(id, pools, finding) := lifecycle.in_transition("its members changed a moment ago", finding) if {
	every pool in pools {
		lifecycle.recent(symptom.latest([loadbalancers.changed_at(part) | some part in _dated_by(pool)]))
	}
} else := loadbalancers.once_settled(id, finding)

_dated_by(pool) := [pool] if {
	loadbalancers.members[pool.id] == []
} else := loadbalancers.members[pool.id]
