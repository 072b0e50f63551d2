# The traffic that the cluster needs, as openings (see lib/reach/openings.rego). It is reckoned by network and not by role,
# because one group serves all nodes: a worker may admit etcd's port from the control plane, where nothing listens.
#
# A *scope* says what counts as needed on a port: {"network": ID, "stateless": BOOL, "usual": BOOL, "service": UID}.
# "usual" is for a group that the port's siblings have, and "service" for the group that the controller made for a Service.
package lib.internal.gates

import data.lib.cloud
import data.lib.controller
import data.lib.flows
import data.lib.internal.pool_members
import data.lib.internal.restrictions
import data.lib.internal.router_ports
import data.lib.ip
import data.lib.loadbalancers
import data.lib.pods
import data.lib.reach
import data.lib.requests
import data.lib.services

_scope(port, purpose) := object.union(purpose, {"network": port.network_id, "stateless": _is_stateless(port)}) if {
	restrictions.node_of[port.id]
} else := _no_scope

_no_scope := {"network": "", "stateless": false, "usual": false, "service": ""}

_plain := {"usual": false, "service": ""}

_is_stateless(port) := false if {
	reach.stateful(port)
} else := true

# What is needed in a scope, as far as it bears on an opening that starts at this port number.
_needs(scope, number) := array.flatten([
	_of_flows(scope.network, scope.stateless),
	[need | scope.usual; some need in _among_nodes],
	[object.remove(need, ["only_for"]) | some need in _of_services[[scope.network, number]]; need.only_for in {"", scope.service}],
])

_of_flows(network_id, stateless) := [need |
	some flow in _flow_needs
	network_id in flow.networks
	peers := [peer | some peer in flow.peers; not _is_elsewhere(peer, network_id)]
	some kind in array.concat([flow.kind], [_reply(flow.kind) | stateless])
	need := object.union(kind, {"peers": peers})
]

_reply(kind) := object.union(reach.reply(kind), {"direction": {"ingress": "egress", "egress": "ingress"}[kind.direction]})

_flow_needs := [need |
	some flow in array.flatten([flows.pod, flows.node, flows.cni_own])
	sources := [entry.range | some entry in flow.admit; not entry.disruptive; _is_exclusive(entry)]
	some traffic in ({entry.traffic | some entry in flow.admit} | {each | some each in flow.need.traffic})
	need := {
		"kind": {"direction": flow.need.direction, "protocol": traffic.protocol, "min": traffic.min, "max": traffic.max},
		"peers": ip.merge(array.concat(flow.need.peers, sources)),
		"networks": {cloud.ports[id].network_id | some id in flow.port_ids},
	}
]

# A source of pods must hold nothing else.
_is_exclusive(source) if source.of_nodes

_is_exclusive(source) if not _holds_a_subnet(source.range)

# No router joins the network to the peer's subnet, so a rule there cannot be what the peer lacks.
_is_elsewhere(peer, network_id) if {
	around := {id | some id in _node_subnets; ip.covers(cloud.subnets[id].cidr, peer)}
	around != set()
	around & _joined_subnets(network_id) == set()
}

_joined_subnets(network_id) := {id | some id, subnet in cloud.subnets; subnet.network_id == network_id} | {far.subnet_id |
	some near in router_ports.interfaces
	near.network_id == network_id
	some far in router_ports.interfaces
	far.router_id == near.router_id
}

_node_ports := [cloud.ports[id] | some id, _ in restrictions.node_of]

_node_subnets := {fixed.subnet_id | some port in _node_ports; some fixed in port.fixed_ips}

# Installers often admit everything among the cluster's own nodes and pods. A node may have that much back.
_among_nodes := [{"direction": direction, "protocol": -1, "min": 0, "max": 65535, "peers": peers} |
	some family in [4, 6]
	peers := ip.merge([range | some range in _own_ranges; ip.family(range) == family])
	some direction in ["ingress", "egress"]
]

_own_ranges := array.flatten([
	[ip.cidr(fixed.ip_address) | some port in _node_ports; some fixed in port.fixed_ips],
	[ip.cidr(cloud.subnets[id].cidr) | some id in (_node_subnets & flows.subnets_of_nodes_alone)],
	[range | some ranges in pods.family_ranges; some range in ranges],
	[range | some range in _whole_pod_ranges; not _holds_a_subnet(range)],
])

_whole_pod_ranges := array.flatten([
	[pool | some pool in pods.pools],
	[range | some setting in pods.cidrs; some range in setting.value],
	[range | some ranges in pods.guessed_cidrs; some range in ranges],
])

# A range that also holds servers' addresses is more than a range of pods.
_holds_a_subnet(range) if pods.overreaches(range)

_holds_a_subnet(range) if {
	some id in {id | some subnet_id in _node_subnets; some id in _joined_subnets(cloud.subnets[subnet_id].network_id)}
	ip.overlaps(range, cloud.subnets[id].cidr)
}

# By [network ID, port number], since a cluster can have thousands of Services.
_of_services := {key: found |
	some key in {entry.key | some entry in _service_needs}
	found := [entry.need | some entry in _service_needs; entry.key == key]
}

_service_needs := [{"key": [subnet.network_id, entry.traffic.min], "need": need} |
	some key, id in loadbalancers.of_service
	some subnet in _member_subnets(key, loadbalancers.by_id[id])
	some entry in _node_port_needs(services.handled[key], loadbalancers.by_id[id], subnet)
	need := object.union(entry.traffic, {"direction": "ingress", "peers": entry.peers, "only_for": entry.only_for})
]

_member_subnets(key, lb) := {subnet |
	some backend in loadbalancers.backends[key]
	some kind, _ in pool_members.addresses_by_kind[backend.pool.id]
	id := [id | some id in [kind.subnet_id, lb.vip_subnet_id]; is_string(id)][0]
	subnet := cloud.subnets[id]
}

_node_port_needs(service, lb, subnet) := array.concat(
	[object.union(source, {"traffic": reach.traffic(lower(object.get(port, "protocol", "TCP")), port.nodePort, port.nodePort)}) |
		some port in service.spec.ports
		some source in array.concat([own], _clients(service, lb, subnet.ip_version))
	],
	[object.union(own, {"traffic": reach.traffic("tcp", number, number)}) | some number in _monitor_ports(service)],
) if {
	own := {"peers": [ip.cidr(subnet.cidr)], "only_for": ""}
}

# Without a port of the Service's own, a monitor asks kube-proxy.
_monitor_ports(service) := {10256} | {number | number := service.spec.healthCheckNodePort}

# The ovn provider keeps the client's address. The controller admits everyone even for an internal Service.
_clients(service, lb, family) := [] if {
	lb.provider != "ovn"
} else := [{"peers": [ip.cidr(range) | some range in ranges; ip.family(range) == family], "only_for": ""}] if {
	ranges := requests.source_ranges(service)
	ranges != []
} else := [{"peers": [ip.anywhere[family]], "only_for": service.metadata.uid}] if {
	controller.is_internal(service)
} else := [{"peers": [ip.anywhere[family]], "only_for": ""}]
