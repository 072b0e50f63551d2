# The rest of the way: from the pool to the nodes, and from there to the pods. Each of these findings is the effect of one on a Node.
package rules.connectivity.service_path

import data.lib.internal.needed
import data.lib.internal.pod_reach
import data.lib.internal.pool_members
import data.lib.lists
import data.lib.loadbalancers
import data.lib.members
import data.lib.nodes
import data.lib.services
import data.lib.suggest
import data.lib.symptom

findings contains loadbalancers.once_settled(entry.place.balancer, finding) if {
	count(_stopped) > 0
	some entry in needed.published
	names := {name | some backend in loadbalancers.backends[entry.place.service]; some name in _stopped_members(backend.pool.id)}
	names != set()
	finding := {
		"subject": entry.subject,
		"key": "stopped members",
		"cause": "The load balancer sends connections to a server that is not running",
		"message": $"some connections fail, because its load balancer still sends them to {lists.brief(names, 3)}, whose server is off",
		"evidence": {"load_balancer": loadbalancers.ref(entry.place.balancer), "nodes": _few(names)},
		"advice": "Start the server, or delete the Node. With a health monitor, the load balancer avoids such a member by itself.",
		"caused_by": [{"rule": "nodes/server-not-running", "subject": nodes.ref(name)} | some name in _few(names)],
	}
}

findings contains loadbalancers.once_settled(entry.place.balancer, finding) if {
	some entry in needed.published
	service := services.handled[entry.place.service]
	not service.spec.externalTrafficPolicy == "Local"
	family := {"IPv4": 4, "IPv6": 6}[object.get(service.spec, ["ipFamilies", 0], "IPv4")]
	faults := _unreachable(family, {pod_reach.traffic(port) | some port in service.spec.ports})
	finding := {
		"subject": entry.subject,
		"key": "pods",
		"cause": "The nodes cannot pass the Service's connections on to every pod",
		"message": $"connections fail if they are passed on to a pod on {faults.names}, because other nodes cannot reach the pods there",
		"evidence": {"load_balancer": loadbalancers.ref(entry.place.balancer)},
		"advice": "Repair the pod network. The Service is not affected while it has no pod there.",
		"caused_by": faults.links,
	}
}

# With the policy Cluster every node answers for the Service, so a monitor should pass on all of them or on none.
findings contains symptom.after_grace(loadbalancers.changed_at(pool), "its pool changed a moment ago", finding) if {
	some entry in needed.published
	not services.handled[entry.place.service].spec.externalTrafficPolicy == "Local"
	pool := [backend.pool | some backend in loadbalancers.backends[entry.place.service]; backend.pool.operating_status == "DEGRADED"][0]
	names := {name |
		some member in loadbalancers.members[pool.id]
		member.operating_status == "ERROR"
		name := members.node(member)
		_should_serve(name)
	}
	names != set()
	finding := {
		"subject": entry.subject,
		"key": "failing members",
		"severity": "warning",
		"cause": "Health checks fail on nodes that should serve",
		"message": $"its load balancer's health checks fail on {lists.brief(names, 3)}, which Kubernetes shows as Ready",
		"evidence": {"load_balancer": loadbalancers.ref(entry.place.balancer), "nodes": _few(names)},
		"advice": suggest.command(
			"If no setting explains it, suspect kube-proxy there, a host firewall or the cloud's network. To send real packets, run:",
			["kubectl", "openstack", "probe"],
		),
		"caused_by": array.concat([{"rule": "connectivity/nodeport-traffic", "subject": entry.subject}], [link |
			some name in _few(names)
			some rule in ["nodes/port-down", "routes/missing-route", "routes/missing-address-pair", "connectivity/pod-traffic"]
			link := {"rule": rule, "subject": nodes.ref(name)}
		]),
	}
}

_should_serve(name) if {
	name in pod_reach.hosts
	not nodes.by_name[name].spec.unschedulable
	symptom.condition(nodes.by_name[name], "Ready").status == "True"
}

_few(names) := array.slice(sort(names), 0, 10)

_stopped := {name | some name, server in nodes.server; server.status in symptom.off_states; symptom.is_outage(name)}

_stopped_servers := {nodes.server_id[name] | some name in _stopped}

# If no member serves, loadbalancers/no-serving-member says so.
_stopped_members(pool_id) := names & _stopped if {
	pool_members.servers[pool_id] & _stopped_servers != set()
	names := {members.node(member) |
		some member in loadbalancers.members[pool_id]
		not member.admin_state_up == false
		not member.operating_status == "ERROR"
		member.weight > 0
	}
	names - _stopped != set()
}

# A cordoned node has been drained, or isolated on purpose.
_unreachable(family, wanted) := {"names": lists.brief(names, 3), "links": links} if {
	faults := object.union_n(array.concat([pod_reach.refusing(family, each) | some each in wanted], [pod_reach.cut_off[family]]))
	names := {name | some name, _ in faults; not nodes.by_name[name].spec.unschedulable}
	names != set()
	links := [{"rule": rule, "subject": nodes.ref(name)} | some name in _few(names); some rule in faults[name]]
}
