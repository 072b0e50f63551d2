# METADATA
# title: Routers and subnets carry the cluster's traffic
# description: |
#   Follows the routes from node to node, from pod to pod, to the API server, to each load balancer and to the outside,
#   as `trace` does. Finds a router or router port that is disabled, a host route or gateway that leads nowhere, subnets
#   that no router joins, and a private VLAN between nodes. A missing external gateway, or egress rules that let nothing
#   out, count only where the cluster needs the outside, such as for the cloud controller.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports, openstack.routers]
#   optional: [openstack.loadbalancers, openstack.listeners, openstack.pools, openstack.members]
#   shown_in: [networks, routers]
#   why: One such fault cuts many connections at once, and nothing in Kubernetes names it.
#   fix: A disabled router or port is enabled (disruptive, because someone may have meant it). Other causes come with a command.
package rules.connectivity.network_path

import data.lib.internal.ends
import data.lib.internal.needed
import data.lib.internal.router_ports
import data.lib.lifecycle
import data.lib.lists
import data.lib.nodes
import data.lib.pods
import data.lib.routing

findings contains lifecycle.for_cluster(finding) if {
	some identity in {_identity(blocker) | some blocker in _blockers}
	alike := [blocker | some blocker in _blockers; _identity(blocker) == identity]
	blocker := alike[0]
	effects := _effects(alike)
	finding := {
		"subject": blocker.object,
		"key": identity,
		"severity": min({object.get(each, "severity", "error") | some each in alike}),
		"cause": _causes[blocker.reason],
		"message": $"{blocker.detail}, so {effects[0]}",
		"evidence": {"reason": blocker.reason, "effects": effects},
		"advice": needed.advice(blocker),
		"actions": blocker.actions,
		"explains": [{"rule": "nodes/not-ready"} | some each in alike; each.node],
	}
}

findings contains finding if {
	names := needed.without_egress
	count(names) > 0
	finding := {
		"subject": nodes.ref(min(names)),
		"key": "egress",
		"severity": "warning",
		"cause": "Security groups let no connection leave the project",
		"message": $"no egress rule of {lists.brief(names, 3)} leads outside, so {needed.api_client} there cannot reach OpenStack's APIs",
		"evidence": {"nodes": names},
		"advice": "Add an egress rule for OpenStack's API endpoints. If the cluster uses a proxy in the project, waive this finding.",
	}
}

_blockers := [blocker |
	some blocker in array.flatten([needed.to_api, needed.between_nodes, _before_load_balancers, needed.to_outside])
	needed.in_network(blocker)
	not _cuts_routed_pods(blocker)
	not _has_a_wrong_end(blocker)
]

_before_load_balancers := [blocker | some entry in needed.published; some blocker in needed.from_clients(entry)]

# One missing link between two subnets blocks a path to each of many addresses.
_identity(blocker) := needed.key(blocker) if {
	blocker.reason in {"no-route", "overlap", "private-vlan"}
} else := $"{needed.key(blocker)} {blocker.detail}"

# The worst come first.
_effects(alike) := [effect | some i, effect in ordered; not effect in array.slice(ordered, 0, i)] if {
	ordered := array.concat(
		[each.effect | some each in alike; not each.severity],
		[each.effect | some each in alike; each.severity],
	)
}

# addresses/wrong-network reports the address. Routing its subnet would be the wrong repair.
_has_a_wrong_end(blocker) if {
	blocker.reason == "no-router"
	some stray in ends.strays
	blocker.object.id == stray.used.subnet_id
	_holds_only_strays(stray.used.subnet_id)
}

_has_a_wrong_end(blocker) if {
	blocker.reason == "no-route"
	some stray in ends.strays
	endswith(blocker.detail, $" {stray.used.address}")
	_holds_only_strays(stray.used.subnet_id)
}

# A Node that has no other address does need the router.
_holds_only_strays(subnet_id) if {
	users := {name | some by_node in pods.primary; some name, address in by_node; address.subnet_id == subnet_id}
	users - {stray.node | some stray in ends.strays} == set()
}

# connectivity/pod-traffic reports a disabled router that holds the pods' routes.
_cuts_routed_pods(blocker) if {
	blocker.reason == "router-down"
	blocker.object.id in routing.routers
}

_cuts_routed_pods(blocker) if {
	blocker.reason == "interface-down"
	blocker.object.id in routing.routers
	some port in router_ports.down(blocker.object.id, routing.subnets)
	port.id == blocker.actions[0].target.id
}

_causes := {
	"router-down": "The router is disabled",
	"interface-down": "A port of the router is disabled",
	"no-gateway": "The router has no external gateway",
	"no-snat": "The router does not translate the nodes' addresses",
	"no-router": "The nodes' subnet has no router",
	"wrong-gateway": "The subnet's gateway is not its router",
	"gateway-drops": "The server that is the nodes' gateway may not forward",
	"host-route": "A host route of the subnet leads the wrong way",
	"next-hop": "A route of the router leads the wrong way",
	"no-route": "No route joins the nodes' subnets",
	"overlap": "The nodes' subnets overlap",
	"private-vlan": "A private VLAN separates the nodes",
}
