# METADATA
# title: The nodes whose pods other nodes cannot reach
# description: kube-proxy passes a Service's connections on to pods on other nodes, so such a node can affect any Service.
# custom:
#   optional: [kubernetes.*, openstack.*]
package lib.internal.pod_reach

import data.lib.cloud
import data.lib.flows
import data.lib.internal.pod_gaps
import data.lib.internal.tried
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.routing
import data.lib.symptom

# The names of the Nodes that can be running a Service's pods.
hosts := {name |
	some name, _ in nodes.ports
	not lifecycle.node_transition[name]
	not symptom.stopped_state(nodes.server[name])
}

# The traffic that a Service's port sends to its pods. Undefined if only the pods know the port's number.
traffic(port) := reach.traffic(lower(object.get(port, "protocol", "TCP")), number, number) if {
	number := object.get(port, "targetPort", port.port)
	is_number(number)
}

# By family and then by the Node's name, the rules that report what cuts its pods off.
cut_off := {family: found |
	count(hosts) > 1
	count(pods.doubts) == 0
	some family in pods.families
	found := {name: _fault(name, family) | some name in (hosts & _suspects(family))}
}

# The rules on routes and pairs have looked at every node already.
_suspects(family) := _without_tunnel(family) if {
	pods.mode[family] == "overlay"
} else := union({
	{gap.name | some gaps in [pod_gaps.without_route, routing.astray, pod_gaps.without_pair]; some gap in gaps},
	{name | some names in pods.owners; count(names) > 1; some name in names},
})

# As `cut_off[family]`, for the Nodes whose security groups refuse some traffic for their pods from other nodes.
refusing(family, wanted) := {flow.ports[id]: _group_rules |
	some flow in _from_nodes[family]
	some id, verdict in reach.failures(_doubtful_ports(flow, wanted), object.union(flow.need, {"traffic": [wanted]}))
	verdict.reason in {"rules", "no-groups"}
	flow.ports[id] in hosts
}

# A port that passes all of TCP and UDP needs no second look, unless a stateless group may drop the replies.
_doubtful_ports(flow, wanted) := object.keys(flow.failures) if {
	wanted.protocol in {each.protocol | some each in flow.need.traffic}
	not false in {group.stateful | some group in cloud.groups}
} else := flow.port_ids

_group_rules := ["connectivity/pod-traffic"]

_from_nodes := {family: found |
	some family in pods.native
	found := [flow |
		some flow in tried.pod
		[flow.name, flow.need.direction, flow.severity, ip.family(flow.need.peers[0])] == ["other nodes", "ingress", "error", family]
	]
}

_fault(name, family) := ["routes/missing-route", "routes/wrong-next-hop"] if {
	family in pods.routed
	count(routing.doubts) == 0
	some range in _ranges(name, family)
	some router_id in (routing.routers_of(name, family) & routing.routers)
	not _is_routed(router_id, range, name)
} else := ["routes/missing-address-pair"] if {
	pods.mode[family] in {"routed", "direct"}
	some range in _ranges(name, family)
	port_id := pods.link[name][family].port_id
	not reach.may_use(port_id, range)
	not reach.use_doubt(port_id, range)
} else := ["connectivity/cni-traffic"] if {
	pods.mode[family] == "overlay"
}

_ranges(name, family) := [range | some range in pods.ranges[name]; ip.family(range) == family]

_is_routed(router_id, range, name) if {
	routes := reach.routes(router_id, range)
	routes != []
	every route in routes {
		pods.leads_to(router_id, route, name)
	}
}

_without_tunnel(family) := {name |
	some flow in tried.cni_own
	flow.need.traffic == [flows.cni_traffic(pods.tunnel[family])]
	some id, verdict in flow.failures
	verdict.reason in {"rules", "no-groups"}
	name := flow.ports[id]
}
