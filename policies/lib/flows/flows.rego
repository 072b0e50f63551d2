# METADATA
# title: The traffic that a cluster needs
# description: |
#   The traffic that must pass between the nodes, and the findings for the ports that block it.
#   A rule passes one of `pod`, `node` and `cni_own` to `judge`. A node that joins or leaves is judged, but is no other node's peer.
#
#   A *flow* is one direction of one kind of traffic, on many ports. For example, the kubelet's port on three nodes is:
#
#       {"name": "kubelet", "peer": "the control plane", "severity": "error",
#        "ports": {"port-1": "node-1", "port-2": "node-2", "port-3": "node-3"},
#        "need": {"direction": "ingress", "peers": ["10.0.1.11/32"], "traffic": [reach.traffic("tcp", 10250, 10250)], ...},
#        "admit": [{"direction": "ingress", "range": "10.0.1.11/32", "traffic": ..., "essential": true, ...}], ...}
#
#   `need` is what `reach.admits` takes, and `admit` is what `admit.fix` should add where the flow is blocked.
# custom:
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
package lib.flows

# This file and cni.rego list the flows. roles.rego says which nodes run what, and peers.rego which ranges stand for the other side.
# judge.rego makes findings, in the words of messages.rego.

import data.lib.installers
import data.lib.nodes
import data.lib.pods
import data.lib.reach

# METADATA
# description: The array of flows between pods, and between pods and nodes, where pod addresses cross the ports.
pod := [_flow(object.union(kind, {"name": peer.name, "direction": direction, "peer": peer, "addresses": addresses})) |
	some family in pods.native
	some names in _untunnelled_sets(family)
	addresses := {name: pods.links[family][name] | some name in names}
	some peer in [_pod_peer(addresses, family), _node_peer("other nodes", addresses, _all_roles)]
	some direction in ["ingress", "egress"]
	some kind in _pod_traffic
]

# METADATA
# description: The array of flows of the API server, the kubelets, etcd and the installer's own services.
node := [flow |
	some service in array.concat(_kubernetes_services, _installer_services)
	some flow in _between(object.union(service, {"addresses": pods.primary[pods.node_family]}))
]

_kubernetes_services := [
	{"name": "API server", "from": _everyone, "to": control_plane, "traffic": _tcp([api_server_port, api_server_port])},
	{"name": "kubelet", "from": control_plane, "to": _everyone, "traffic": _tcp([10250, 10250])},
	{"name": "etcd client", "from": (control_plane | etcd), "to": _etcd_members, "traffic": _tcp(installers.current.etcd_client_ports)},
	{"name": "etcd peer", "from": etcd, "to": _etcd_members, "traffic": _tcp(installers.current.etcd_peer_ports)},
]

_installer_services := [service |
	some entry in installers.traffic
	service := {
		"name": entry.name, "traffic": cni_traffic(entry), "severity": object.get(entry, "severity", "error"),
		"from": _nodes_with_role(object.get(entry, "from", "nodes")), "to": _nodes_with_role(object.get(entry, "to", "nodes")),
	}
]

_tcp([low, high]) := reach.traffic("tcp", low, high)

# Pods need TCP and UDP. Other protocols, such as ICMP, are only worth a note. Either repair admits every protocol.
_pod_traffic := [
	{"traffic": [_without_replies("tcp"), _without_replies("udp")], "repair": _without_replies("any")},
	{"traffic": [_without_replies("any")], "repair": _without_replies("any"), "severity": "info", "other_protocols": true},
]

# Pod flows are asked for in both directions, which already covers the replies of a stateless group.
_without_replies(protocol) := object.union(reach.all_ports(protocol), {"one_way": true})

# The sets of nodes whose pods exchange packets with no tunnel.
_untunnelled_sets(family) := [names | some names in pods.subnet_nodes[family]] if {
	pods.mode[family] == "hybrid"
} else := [object.keys(pods.links[family])]

# The ingress and the egress flow of a service, {name, from, to, traffic, addresses, optional severity}.
# `from` and `to` are sets of Node names, and `addresses` has the address that each Node uses.
_between(service) := [flow |
	some side in [
		{"direction": "ingress", "local": service.to, "remote": service.from},
		{"direction": "egress", "local": service.from, "remote": service.to},
	]
	remote := {name: [service.addresses[name]] | some name in side.remote}
	flow := _flow({
		"name": service.name,
		"direction": side.direction,
		"addresses": {name: [service.addresses[name]] | some name in side.local},
		"peer": _node_peer(_nodes_label(side.remote), remote, _cluster_api_roles(side.remote)),
		"traffic": [service.traffic],
		"repair": service.traffic,
		"essential": true,
		"severity": object.get(service, "severity", "error"),
	})
]

# Builds a flow from {name, direction, addresses, peer, traffic, repair, optional severity, essential, other_protocols}.
# `addresses` has the array of each local Node's addresses. `traffic` is what must pass, and `repair` what a new rule admits.
# It is undefined where there is no peer, as in a cluster of one node.
_flow(spec) := {
	"name": spec.name,
	"peer": spec.peer.name,
	"ports": ports,
	"port_ids": sort(object.keys(ports)),
	"need": {"direction": spec.direction, "traffic": spec.traffic, "peers": spec.peer.ranges, "own": spec.peer.own},
	"admit": [object.union(source, wanted) | some source in spec.peer.sources],
	"note": object.get(spec.peer, "note", ""),
	"severity": object.get(spec, "severity", "error"),
	"other_protocols": object.get(spec, "other_protocols", false),
} if {
	spec.peer.ranges != []
	ports := _node_names_by_port(spec.addresses)
	wanted := {"direction": spec.direction, "traffic": spec.repair, "essential": object.get(spec, "essential", false)}
}

# Two Nodes can be joined to one server, so a port goes to the first.
_node_names_by_port(addresses) := {address.port_id: name |
	some name, listed in addresses
	nodes.of_server[nodes.server_id[name]][0] == name
	some address in listed
}
