# METADATA
# title: The CNI's own traffic passes between nodes
# description: |
#   Finds a node's port that blocks the tunnel, BGP, Typha or other traffic of the installed CNI in its mode.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports, openstack.security_groups]
#   why: Pods on different nodes cannot reach each other. Cluster API's managed groups admit no CNI's traffic.
#   fix: |
#     A rule for just this traffic from the nodes goes in a group of the plugin's, which is put on the port (safe).
#     That is disruptive for egress, and for a port with no groups. The finding says where your installer keeps the rule.
package rules.connectivity.cni_traffic

import data.lib.cni
import data.lib.flows
import data.lib.internal.tried
import data.lib.nodes
import data.lib.pods

not_applicable if {
	flows.cni_own == []
	flows.cni_doubts == set()
	pods.unmatched == set()
}

not_applicable if nodes.by_name == {}

skipped contains reason if some reason in (flows.cni_doubts | _judged.skipped)

# With no port known there are no flows either, so their number says nothing.
skipped contains reason if {
	_has_traffic
	some reason in pods.unmatched
}

findings contains finding if some finding in _judged.findings

_judged := flows.judge(tried.cni_own, "CNI traffic")

_has_traffic if cni.installed.tunnels[0]

_has_traffic if cni.installed.traffic[0]
