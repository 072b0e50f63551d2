package lib.internal.needed

import data.lib.flows
import data.lib.internal.floating_ips
import data.lib.internal.paths
import data.lib.internal.virtual_ips
import data.lib.ip
import data.lib.loadbalancers
import data.lib.machines
import data.lib.members
import data.lib.pods
import data.lib.reach

# The blockers between the nodes and the API server's endpoint, each also with the "node" that was followed.
to_api := array.concat(_to_endpoint, _in_api_balancers)

# The endpoint as a message names it.
api_endpoint_text := $"{virtual_ips.api_endpoint.host}:{_endpoint_port}"

default _endpoint_port := 6443

_endpoint_port := virtual_ips.api_endpoint.port

_endpoint_address := ip.address(virtual_ips.api_endpoint.host)

_managed_balancer := machines.api_load_balancer(machines.openstack_cluster)

_endpoint := object.union(paths.balancer_place(id, "", [_endpoint_address]), via) if {
	id := _managed_balancer.id
	vip := loadbalancers.by_id[id].vip_address
	_is_balancers_address(id, _endpoint_address)
	via := {"via": _endpoint_address | _endpoint_address != vip}
} else := place if {
	[place] := sort(paths.places_at(_endpoint_address, "to"))
} else := paths.unheld(_endpoint_address) if {
	count(paths.places_at(_endpoint_address, "to")) == 0
}

_is_balancers_address(id, address) if id in loadbalancers.at_address[address]

_is_balancers_address(_, address) if address == _managed_balancer.ip

_is_balancers_address(_, address) if floating_ips.by_address[address].port_id == null

_to_endpoint := [object.union(blocker, {"node": names[0]}) |
	some names in _api_classes
	[source, target] := paths.choose(paths.node_places(names[0]), [_endpoint])
	hops := paths.follow({"protocol": "tcp", "port": _endpoint_port}, source, target).hops
	some blocker in _blockers(hops, $"{_nodes_text(names)} cannot reach the API server")
	not _has_another_rule(blocker, target)
]

# Nodes that are routed alike may differ in their egress rules.
_api_classes := [class |
	address := object.get(_endpoint, "via", _endpoint.address)
	addresses := pods.primary[ip.family(address)]
	need := {"direction": "egress", "peers": [ip.cidr(address)], "traffic": [reach.traffic("tcp", _endpoint_port, _endpoint_port)]}
	failed := reach.failures({each.port_id | some each in addresses}, need)
	some names in _outward_classes
	some class in _split(names, {name | count(failed) > 0; some name in names; failed[addresses[name].port_id]})
	class != []
]

# The endpoint's own node never leaves its server, so it cannot stand for the others.
_split(names, apart) := [others, sort(apart - {_endpoint.node})] if {
	others := [name | some name in names; not name in apart; name != _endpoint.node]
}

# Stopped servers, disabled ports, missing pairs and the members of Cluster API's load balancer are judged one by one elsewhere.
_has_another_rule(blocker, _) if blocker.reason in {"server-stopped", "port-down", "no-pair"}

_has_another_rule(blocker, target) if {
	blocker.reason in {"wrong-member", "no-members"}
	target.balancer == _managed_balancer.id
}

# connectivity/node-traffic judges the way from one node's own address to another's.
_has_another_rule(blocker, target) if {
	blocker.reason == "rules"
	target.node != ""
	not target.via
	_endpoint_port == flows.api_server_port
}

# Where the nodes' way cannot be followed, a load balancer of the control plane must at least be switched on and keep its
# address. That is so with other installers, with a DNS name as the endpoint, and when the cluster itself does not answer.
_in_api_balancers := [object.union(blocker, {"node": ""}) |
	some id, _ in loadbalancers.by_id
	count(loadbalancers.users[id]) == 0
	not _is_followed(id)
	place := paths.balancer_place(id, "", [ip.address(_managed_balancer.ip) | id == _managed_balancer.id])
	some front in paths.fronts(place)
	_is_api_balancer(id, front)
	hops := paths.follow({"protocol": "tcp", "port": front.port.port}, paths.outside(ip.anywhere[ip.family(place.address)]), place).hops
	some blocker in _blockers(hops, "clients of the API server's load balancer cannot connect")
	blocker.reason in {
		"floating-ip-lost", "address-gone", "loadbalancer-down", "listener-down", "pool-down", "members-idle", "members-down",
	}
]

_is_followed(id) if {
	id == _endpoint.balancer
	count(_classes) > 0
}

_is_api_balancer(id, front) if {
	id == _managed_balancer.id
	front.port.port == _endpoint_port
}

_is_api_balancer(_, front) if _leads_to_api_servers(front)

_leads_to_api_servers(front) if {
	found := loadbalancers.members[front.pool.id]
	found[0].protocol_port in {6443, flows.api_server_port}
	names := {members.node(member) | some member in found}
	names != set()
	names - flows.control_plane == set()
}
