# METADATA
# title: Nodes reach the API server, the kubelets and etcd
# description: |
#   Finds a node's port that blocks the API server's port from any node, the kubelet's from the control plane,
#   etcd's among its members, or a port that the installer needs, such as RKE2's 9345.
#   It does not apply where the control plane is not among the Nodes.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports, openstack.security_groups]
#   why: Nodes go NotReady, `kubectl logs` and `exec` time out, or etcd loses its quorum.
#   fix: As for connectivity/cni-traffic, with rules for just these ports and nodes.
#   params:
#     api_server_port:
#       default: 6443
#       description: The port on which the API server listens on its nodes. Unless you set it, Service default/kubernetes says.
#     external_etcd: {default: false, description: Only Nodes with the role etcd run it.}
package rules.connectivity.node_traffic

import data.lib.flows
import data.lib.internal.tried
import data.lib.pods

not_applicable if count(flows.control_plane | flows.etcd) == 0

skipped contains reason if some reason in (pods.unmatched | _judged.skipped)

findings contains finding if some finding in _judged.findings

_judged := flows.judge(tried.node, "control plane traffic")
