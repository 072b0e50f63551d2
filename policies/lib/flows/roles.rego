# Which nodes run the control plane and etcd, and on which port the API server listens.
package lib.flows

import data.lib.installers
import data.lib.machines
import data.lib.nodes

# METADATA
# description: The set of names of the control plane's Nodes, by their role label or their Machine.
control_plane := machines.control_plane_nodes | {name |
	some role in ["control-plane", "controlplane", "master"]
	some name in _labelled(role)
}

# METADATA
# description: The set of names of the Nodes that run etcd. If no Node has that role, it is the control plane.
etcd := _labelled("etcd") if {
	_labelled("etcd") != set()
} else := control_plane

# METADATA
# description: |
#   The port on which the API server listens on its nodes. It is the parameter `api_server_port` of connectivity/node-traffic,
#   or else the target port of Service default/kubernetes, or else the installer's usual port.
# custom:
#   optional: [kubernetes.services]
api_server_port := port if {
	port := data.user.params.connectivity.node_traffic.api_server_port
} else := port if {
	some service in input.kubernetes.services
	service.metadata.name == "kubernetes"
	service.metadata.namespace == "default"
	port := service.spec.ports[0].targetPort
	is_number(port)
	port > 0
} else := installers.current.api_server_port

_everyone := object.keys(nodes.by_name)

_labelled(role) := {name | some name, node in nodes.by_name; node.metadata.labels[label]} if {
	label := $"node-role.kubernetes.io/{role}"
}

# Nothing on a Node shows that its API server uses an etcd or a database elsewhere, so the user or the installer says it.
_etcd_members := _labelled("etcd") if {
	data.user.params.connectivity.node_traffic.external_etcd == true
} else := _labelled("etcd") if {
	not installers.current.etcd_on_control_plane
} else := etcd

# The roles in an installer's `traffic`.
_nodes_with_role(role) := {"nodes": _everyone, "control-plane": control_plane, "etcd": etcd}[role]

_nodes_label(names) := "the control plane" if {
	names - (control_plane | etcd) == set()
} else := "other nodes"

# The names of Cluster API's managed groups that hold these nodes.
_cluster_api_roles(names) := ["controlplane"] if {
	names - control_plane == set()
} else := _all_roles

_all_roles := ["controlplane", "worker"]
