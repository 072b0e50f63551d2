package lib.internal.needed

import data.lib.cloud
import data.lib.internal.paths
import data.lib.internal.router_ports
import data.lib.internal.workloads
import data.lib.ip
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.nodes
import data.lib.pods
import data.lib.reach

# The blockers on the routes from the nodes to the outside. A cluster may be cut off on purpose, so a missing
# gateway counts only where something needs it. A router that is switched off, or a route that leads nowhere, always counts.
to_outside := [object.union(blocker, _weight(blocker, names)) |
	some names in _outward_classes
	ways := [_way_out(place) | some place in _exits(names[0])]
	not [] in ways
	some blocker in ways[0]
	not _works_anyway(blocker)
]

# The data centre may route the subnet, or a proxy may serve it. Then a controller has called OpenStack since the router last changed.
_works_anyway(blocker) if {
	blocker.reason in {"no-gateway", "no-snat"}
	count(workloads.down) == 0
	max(_calls_to_openstack) >= lifecycle.time_ns(cloud.routers[blocker.object.id].updated_at)
}

_calls_to_openstack := {lifecycle.time_ns(text) |
	some text in array.flatten([
		[node.metadata.creationTimestamp | input.kubernetes.cloud_controllers[0]; some node in nodes.by_name; _is_initialised(node)],
		[loadbalancers.by_id[id].created_at | some id in loadbalancers.of_service],
	])
}

# A kubelet can set the providerID itself, but the cloud controller takes the instance's type from Nova.
_is_initialised(node) if node.metadata.labels["node.kubernetes.io/instance-type"]

# The settled Nodes whose security groups let no TCP leave the project, where a controller must reach OpenStack's APIs.
without_egress := {name |
	api_client
	addresses := pods.primary[4]
	failed := reach.failures({each.port_id | some each in addresses}, _egress)
	count(failed) > 0
	some name, ports in nodes.ports
	failed[addresses[name].port_id].reason == "rules"
	not lifecycle.node_transition[name]
	[port | some port in ports; _may_send_out(port)] == []
}

# A workload in the cluster that calls OpenStack's APIs, as a message names it.
api_client := "the cloud controller" if {
	input.kubernetes.cloud_controllers[0]
} else := $"the {min(roles)}" if {
	roles := {each.role | some each in workloads.controllers; not endswith(each.role, "node plugin")}
	count(roles) > 0
}

_images := {container.image | some container in workloads.containers}

# A node's own address first, then its others whose subnets have a gateway.
_exits(name) := array.concat([first], [place | some place in places; place != first; _has_gateway(place)]) if {
	places := [place | some place in paths.node_places(name); ip.family(place.address) == _outward_family(name)]
	first := places[0]
}

_outward_family(name) := 4 if {
	pods.primary[4][name]
} else := 6

_has_gateway(place) if {
	some fixed in cloud.ports[place.port_id].fixed_ips
	fixed.ip_address == place.address
	is_string(cloud.subnets[fixed.subnet_id].gateway_ip)
}

_way_out(place) := _blockers(paths.connect(place, internet, paths.routes_only), "") if {
	internet := paths.outside(ip.anywhere[ip.family(place.address)])
}

_weight(blocker, names) := {"effect": $"the next hop of {_nodes_text(names)} drops traffic to the outside"} if {
	blocker.reason == "gateway-drops"
} else := {"effect": $"{_nodes_text(names)} cannot reach the outside"} if {
	not blocker.reason in {"no-gateway", "no-router", "no-snat"}
} else := {"effect": $"{api_client} cannot reach OpenStack's APIs from {_nodes_text(names)}"} if {
	api_client
	_has_no_side_exit(names[0])
} else := {"effect": $"{_nodes_text(names)} cannot pull images from {registry}, unless a mirror serves them", "severity": "warning"} if {
	_has_no_side_exit(names[0])
	registry := min({split(image, "/")[0] | some image in _images} & _public_registries)
}

_public_registries := {"registry.k8s.io", "docker.io", "quay.io", "ghcr.io", "gcr.io"}

# No route of the node's subnets or their routers leads to a server that is no node, such as a VPN gateway.
_has_no_side_exit(name) if {
	_outward_family(name) == 4
	[route |
		some port in nodes.ports[name]
		some fixed in port.fixed_ips
		some route in _routes_from(fixed.subnet_id)
		some holder in reach.holders(port.network_id, route.nexthop)
		cloud.is_server_port(holder)
		not nodes.of_server[holder.device_id]
	] == []
}

_routes_from(subnet_id) := array.concat([route | some route in cloud.subnets[subnet_id].host_routes], [route |
	some interface in router_ports.interfaces
	interface.subnet_id == subnet_id
	some route in cloud.routers[interface.router_id].routes
	not pods.owners[route.destination]
])

_tcp := reach.all_ports("tcp")

_egress := {"direction": "egress", "peers": [ip.anywhere[4]], "traffic": [object.union(_tcp, {"one_way": true})]}

_may_send_out(port) if not reach.filtered(port)

_may_send_out(port) if {
	some id in port.security_groups
	_group_sends_out(id)
}

_group_sends_out(id) if {
	some rule in reach.rules_matching([id], "egress", ip.anywhere[4], _tcp)
	names_outside(rule)
} else := false

# A security group rule's remote holds an address that is outside the project's private subnets and the pod range.
names_outside(rule) if {
	not is_string(rule.remote_group_id)
	not _is_inside(object.get(rule, "remote_ip_prefix", null))
}

# A rule's remote holds a client that could connect to a floating IP. A private range cannot reach a public address.
names_clients_of(rule, address) if {
	names_outside(rule)
	not _is_private_range(object.get(rule, "remote_ip_prefix", null), address)
}

_is_private_range(prefix, address) if {
	paths.is_private(prefix)
	not paths.is_private(address)
}

_is_inside(prefix) if {
	is_string(prefix)
	paths.inside(prefix)
}
