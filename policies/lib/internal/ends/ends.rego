# Nodes that use the wrong one of their addresses. A path to such an address is blocked, but the path is not the fault.
package lib.internal.ends

import data.lib.cloud
import data.lib.cni
import data.lib.internal.routers
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.routing

# Each is {node, chosen_by, used, better}, where both addresses are as in `pods.primary`. The used address is on
# a subnet that leads nowhere and that some Node lacks, while every Node has the better one's subnet or a router to it.
strays := {{"node": name, "chosen_by": _chooser(name, family), "used": used, "better": better} |
	some family, by_node in pods.primary
	some name, _ in by_node
	some used in {by_node[name], pods.underlay[family][name]}
	used.subnet_id in _dead_ends
	better := min({address | some address in _addresses(name); _is_common(cloud.subnets[address.subnet_id], family)})
}

_chooser(name, family) := "InternalIP" if {
	pods.primary[family][name].subnet_id in _dead_ends
} else := cni.name

_addresses(name) := {{"port_id": port.id, "address": fixed.ip_address, "subnet_id": fixed.subnet_id} |
	some port in nodes.ports[name]
	some fixed in port.fixed_ips
}

_used_subnets := {address.subnet_id |
	some index in [pods.primary, pods.underlay]
	some by_node in index
	some address in by_node
}

_dead_ends := {id |
	count(_used_subnets) > 1
	some id in _used_subnets
	_leads_nowhere(cloud.subnets[id])
	not _has_every_node(id)
}

_leads_nowhere(subnet) if {
	routers.of_subnet(subnet) == set()
	subnet.host_routes == []
	not _may_have_a_gateway(subnet)
}

_may_have_a_gateway(subnet) if {
	is_string(subnet.gateway_ip)
	reach.holders(subnet.network_id, subnet.gateway_ip) != []
}

_may_have_a_gateway(subnet) if {
	is_string(subnet.gateway_ip)
	routing.could_answer(subnet.network_id, subnet.gateway_ip).kind != "any-address"
}

_has_every_node(subnet_id) if {
	every name, _ in nodes.ports {
		subnet_id in {address.subnet_id | some address in _addresses(name)}
	}
}

_is_common(subnet, family) if {
	subnet.ip_version == family
	subnet.id in (_used_subnets - _dead_ends)
	_reaches_every_node(subnet)
}

_reaches_every_node(subnet) if _has_every_node(subnet.id)

_reaches_every_node(subnet) if count(routers.of_subnet(subnet)) > 0
