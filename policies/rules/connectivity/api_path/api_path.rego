# METADATA
# title: Nodes can reach the API server's endpoint
# description: |
#   Follows a node's connection to the control-plane endpoint of the Cluster API Cluster, as `trace` does: through the
#   router, the floating IP and the load balancer to the control-plane nodes. With other installers, it checks that a load
#   balancer in front of the API servers is enabled and has a member that serves.
# custom:
#   severity: error
#   requires: [openstack.ports]
#   optional: [kubernetes.*]
#   shown_in: [loadbalancers, networks, routers]
#   why: Kubelets that cannot reach the API server become NotReady, and new nodes cannot join.
#   fix: What is disabled is enabled, and a detached floating IP is attached again (disruptive). Other causes come with a command.
package rules.connectivity.api_path

import data.lib.internal.needed
import data.lib.lifecycle
import data.lib.machines
import data.lib.nodes
import data.lib.sources

# A broken load balancer may be why the cluster does not answer, so the rule runs without the Nodes.
skipped contains $"the nodes' way to the API server cannot be followed: {sources.problem("kubernetes.nodes")}" if {
	sources.unknown("kubernetes.nodes")
}

findings contains lifecycle.for_cluster(finding) if {
	some key in {needed.key(blocker) | some blocker in _blockers}
	alike := [blocker | some blocker in _blockers; needed.key(blocker) == key]
	blocker := alike[0]
	finding := {
		"subject": blocker.object,
		"key": blocker.reason,
		"cause": "The API server cannot be reached",
		"message": $"{blocker.effect}{_at(blocker)}: {blocker.detail}",
		"evidence": {"reason": blocker.reason, "blocked": {$"{each.effect}: {each.detail}" | some each in alike}},
		"advice": _advice(blocker, alike),
		"actions": blocker.actions,
		"caused_by": [{"rule": "connectivity/node-traffic", "subject": nodes.ref(blocker.node)} | blocker.step == "egress"],
		"explains": [{"rule": "nodes/not-ready"}],
	}
}

# connectivity/network-path reports the routers and subnets.
_blockers := [blocker | some blocker in needed.to_api; not needed.in_network(blocker)]

_at(blocker) := $" at {needed.api_endpoint_text}" if {
	blocker.node != ""
} else := ""

_advice(blocker, alike) := $"Add {ranges} to {_load_balancer_field}.allowedCIDRs of OpenStackCluster {name}." if {
	blocker.reason == "allowed-cidrs"
	machines.api_load_balancer(machines.openstack_cluster).id
	name := machines.openstack_cluster.metadata.name
	ranges := concat(", ", {each.client | some each in alike})
} else := needed.advice(blocker)

default _load_balancer_field := "spec.apiServerLoadBalancer"

_load_balancer_field := "spec.apiServer.managedLoadBalancer" if endswith(machines.openstack_cluster.apiVersion, "/v1beta2")
