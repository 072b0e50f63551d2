# METADATA
# title: The router has room for more nodes
# description: |
#   Finds a router whose routes, with those that nodes still lack, near its limit. Older clouds do not publish
#   the limit; a router that already holds more than the assumed one shows that it was raised, and passes.
# custom:
#   severity: warning
#   requires: [kubernetes.nodes, openstack.ports, openstack.routers]
#   optional: [openstack.network_quotas]
#   why: Neutron refuses the next route, so the pods of new nodes cannot be reached. A dual-stack node takes two.
#   fix: Ask the cloud's operator to raise `max_routes` or the `router_route` quota, or move to an overlay.
#   params:
#     limit: {default: 30, description: "Routes that a router may hold, where the cloud has no router_route quota."}
#     percent: {default: 80, description: The share of the limit at which to warn.}
package rules.routes.headroom

import data.lib.cloud
import data.lib.ip
import data.lib.pods
import data.lib.reach
import data.lib.routing
import data.lib.settings

not_applicable if routing.unneeded

skipped contains reason if some reason in routing.doubts

findings contains finding if {
	some id in routing.routers
	present := count(cloud.routers[id].routes)
	present <= routing.limit
	needed := present + count(_lacking(id))
	needed * 100 >= routing.limit * _params.percent
	finding := {
		"subject": cloud.ref("Router", cloud.routers[id]),
		"cause": "The router is nearly out of routes",
		"message": $"it needs {needed} routes and may hold {routing.limit}; the pods of nodes beyond that cannot be reached",
		"evidence": {"routes": present, "needed": needed, "limit": routing.limit},
		"advice": "Ask the cloud's operator to raise the limit. If the limit is already higher, set this rule's parameter `limit`.",
	}
}

_params := settings.params(rego.metadata.chain())

_lacking(id) := {range |
	some range, names in pods.owners
	ip.family(range) in pods.routed
	not reach.route_tables[id][range]
	id in routing.routers_of(names[0], ip.family(range))
}
