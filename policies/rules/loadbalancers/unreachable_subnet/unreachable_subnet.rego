# METADATA
# title: Each load balancer has a way from its subnet to the nodes
# description: >-
#   Finds a Service whose load balancer sends from a network that has no Node, while no router connects that subnet to the Nodes'
#   subnets. An amphora sends from its members' subnet, and an ovn load balancer from the subnet of its VIP.
# custom:
#   severity: error
#   requires: [kubernetes.services, openstack.loadbalancers]
#   why: Octavia accepts such members and the Service gets an address, but no connection arrives.
#   fix: >-
#     Set subnet-id and member-subnet-id to the Nodes' subnet and create the Service again, or connect both subnets to one router.
package rules.loadbalancers.unreachable_subnet

import data.lib.cloud
import data.lib.internal.pool_members
import data.lib.internal.routers
import data.lib.ip
import data.lib.loadbalancers
import data.lib.nodes
import data.lib.ownership
import data.lib.services

findings contains loadbalancers.once_settled(id, finding) if {
	some key, id in loadbalancers.of_service
	not services.handled[key].metadata.deletionTimestamp

	# To create the Service again would delete the other cluster's load balancer. loadbalancers/contested gives the safe steps.
	ownership.verdict[id] != "contested"
	cut_off := {subnet_id |
		some backend in loadbalancers.backends[key]
		some kind, addresses in pool_members.addresses_by_kind[backend.pool.id]
		subnet_id := _sends_from(loadbalancers.by_id[id], kind)
		_cut_off(subnet_id)
		_for_our_nodes(subnet_id, min(addresses))
	}
	subnet := cloud.subnets[min(cut_off)]

	finding := {
		"subject": services.ref(key),
		"cause": "No router connects the load balancer's subnet to the Nodes",
		"message": $"its load balancer sends from subnet {cloud.label(subnet)} ({subnet.cidr}), and no router connects that subnet to the Nodes",
		"evidence": {"load_balancer": loadbalancers.ref(id), "subnet_id": subnet.id},
		"explains": [{"rule": rule, "subject": services.ref(key)} |
			some rule in ["connectivity/nodeport-traffic", "loadbalancers/no-serving-member"]
		],
	}
}

_sends_from(lb, kind) := kind.subnet_id if {
	lb.provider != "ovn"
	is_string(kind.subnet_id)
} else := lb.vip_subnet_id

# Where the subnet has the same range as the Nodes', loadbalancers/member-subnet reports it.
_for_our_nodes(subnet_id, address) if {
	not ip.covers(cloud.subnets[subnet_id].cidr, address)
	ip.address(address) in _node_addresses
}

# A static route may lead anywhere, and so may a gateway that is no Neutron router.
_cut_off(subnet_id) if {
	subnet := cloud.subnets[subnet_id]
	not subnet.network_id in _node_networks
	subnet.host_routes == []
	found := routers.of_subnet(subnet)
	count(found) > 0
	every router in found {
		not _may_reach_nodes(router)
	}
}

_may_reach_nodes(router) if {
	some port in cloud.device_ports[router.id]
	port.network_id in _node_networks
}

_may_reach_nodes(router) if router.external_gateway_info.network_id in _node_networks

_may_reach_nodes(router) if {
	some route in router.routes
	some address in _node_addresses
	ip.covers(route.destination, address)
}

# The Nodes of a provider network can be reached from outside.
_may_reach_nodes(_) if {
	some id in _node_networks
	cloud.networks[id].project_id != input.cloud.project_id
}

_node_networks := {port.network_id | some attached in nodes.ports; some port in attached}

_node_addresses := {address | some addresses in nodes.internal_ips; some address in addresses}
