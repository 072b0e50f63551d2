# Connections that an ovn load balancer loses, although every setting admits them.
package lib.internal.paths

import data.lib.cloud
import data.lib.loadbalancers
import data.lib.reach

_ovn_hops(source, target, front) := array.concat(_stateless_hops(lb, source, member_ports), _hairpin_hops(lb, client, member_ports)) if {
	lb := loadbalancers.by_id[target.balancer]
	lb.provider == "ovn"
	client := _client(source, target)
	not client.outside
	member_ports := {_member_port(lb, member) | some member in _in_use(front.pool)}
} else := []

# OVN balances on the client's own network by tracking the connection, which a stateless group turns off.
_stateless_hops(lb, source, member_ports) := [_blocked("load balancer", "stateless-vip", _port_ref(source.port_id), detail, fix)] if {
	port := cloud.ports[source.port_id]
	not reach.stateful(port)
	port.network_id == lb.vip_network_id
	detail := "its security groups are stateless, and an ovn load balancer does not serve such a port on its own network"
	fix := "Give the port stateful security groups, or use the load balancer's floating IP."
} else := [_unknown("load balancer", _port_ref(min(stateless)), detail)] if {
	stateless := {id | some id in (member_ports | {source.port_id}); port := cloud.ports[id]; not reach.stateful(port)}
	stateless != set()
	detail := "its security groups are stateless, with which an ovn load balancer may lose connections from inside the project"
} else := []

# The member sees its own pod's address and answers it directly, so the reply never passes the load balancer.
_hairpin_hops(lb, client, member_ports) := [_blocked("member", "hairpin", loadbalancers.ref(lb.id), detail, fix) |
	client.pod
	client.node in {_node_of(id) | some id in member_ports}
	detail := $"the pod's own node {client.node} is a member, and the ovn provider loses the connections that it sends there"
	fix := "From a pod, connect to the Service's cluster IP."
]
