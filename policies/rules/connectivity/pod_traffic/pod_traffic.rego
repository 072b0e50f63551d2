# METADATA
# title: Pods reach the pods and nodes of other nodes
# description: |
#   Finds a node's port whose security groups block some TCP or UDP port between pods, or between pods and nodes,
#   where pod addresses cross the ports. Other protocols give info. It also finds a router, or its port, that is down.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports, openstack.security_groups]
#   why: |
#     Services, DNS and webhooks fail across nodes. The cloud controller adds no rule for pod ranges,
#     and on OVN a rule with a remote group does not cover them.
#   fix: |
#     Rules for the cluster's own ranges go in a group of the plugin's, which is put on the port (safe). That is
#     disruptive for egress, for a source that a rule already narrows, and for a port with no groups.
#     A router or port that is down is enabled (disruptive).
package rules.connectivity.pod_traffic

import data.lib.cloud
import data.lib.flows
import data.lib.internal.router_ports
import data.lib.internal.tried
import data.lib.pods
import data.lib.routing
import data.lib.suggest

not_applicable if pods.tunnelled

skipped contains reason if some reason in (pods.doubts | _judged.skipped)

findings contains finding if some finding in _judged.findings

findings contains finding if {
	some id in routing.routers
	cloud.routers[id].admin_state_up == false
	finding := {
		"subject": cloud.ref("Router", cloud.routers[id]),
		"cause": "The router is administratively down",
		"message": "the router is disabled, so pods cannot reach pods on other nodes",
		"evidence": {"admin_state_up": false},
		"advice": suggest.command("Unless it was disabled on purpose, run:", ["openstack", "router", "set", "--enable", "--", id]),
		"actions": [{"verb": "router.enable", "target": cloud.ref("Router", cloud.routers[id])}],
	}
}

findings contains finding if {
	some id in routing.routers
	some port in router_ports.down(id, routing.subnets)
	finding := {
		"subject": cloud.ref("Router", cloud.routers[id]),
		"key": port.id,
		"cause": "The router's port on the nodes' subnet is administratively down",
		"message": $"its port {cloud.label(port)} is disabled, so other nodes cannot reach the pods on that subnet",
		"evidence": {"port": port.id, "admin_state_up": false},
		"advice": suggest.command("Unless it was disabled on purpose, run:", ["openstack", "port", "set", "--enable", "--", port.id]),
		"actions": [{"verb": "port.enable", "target": cloud.ref("Port", port)}],
	}
}

_judged := flows.judge(tried.pod, "pod traffic")
