# The rows of `get floatingips`, by the floating IP's ID, in parts as in views.nodes.
package views.floatingips

import data.lib.cloud
import data.lib.formats
import data.lib.internal.floating_ips
import data.lib.loadbalancers
import data.lib.nodes
import data.lib.services

neutron := {address.id: {
	"id": address.id,
	"address": address.floating_ip_address,
	"status": address.status,
	"fixed_ip": _text(address, "fixed_ip_address"),
	"network_id": address.floating_network_id,
	"created_at": _text(address, "created_at"),
	"made_for": object.get(made, "key", ""),
	"made_by_cluster": object.get(made, "cluster", ""),
	"subjects": [cloud.ref("FloatingIP", address)],
	"symptoms": ["the floating IP is in ERROR" | address.status == "ERROR"],
} |
	some address in input.openstack.floatingips
	made := _made(address)
}

attached := {address.id: {"attached_to": _holder(address)} | some address in input.openstack.floatingips}

users := {address.id: {
	"used_by": ({sprintf("Service/%s", [key]) | some key in keys} | {$"Node/{name}" | some name in _nodes(address)}),
	"subjects": [services.ref(key) | some key in keys],
	"symptoms": ["a Service needs the floating IP, which is on no port" | count(keys) > 0; _holder(address) == ""],
} |
	some address in input.openstack.floatingips
	keys := object.get(_services_at, address.floating_ip_address, set())
}

_text(resource, key) := resource[key] if {
	is_string(resource[key])
} else := ""

_made(address) := made if {
	made := formats.description(_text(address, "description"))
} else := {}

_balancer_of_port := {lb.vip_port_id: lb | some lb in loadbalancers.by_id; is_string(lb.vip_port_id)}

_holder(address) := $"LoadBalancer/{cloud.label(_balancer_of_port[address.port_id])}" if {
	_balancer_of_port[address.port_id]
} else := $"Server/{cloud.label(server)}" if {
	server := cloud.servers[cloud.ports[address.port_id].device_id]
} else := $"Port/{cloud.label(port)}" if {
	port := cloud.ports[address.port_id]
} else := $"Port/{address.port_id}" if {
	is_string(address.port_id)
} else := "port-forwardings" if {
	address.port_forwardings[0]
} else := ""

_nodes(address) := names if {
	names := nodes.of_server[cloud.ports[address.port_id].device_id]
} else := []

_wanted contains [entry.ip, key] if {
	some key, service in services.handled
	some entry in service.status.loadBalancer.ingress
}

# A Service that asks for an address which is attached elsewhere does not use that address.
_wanted contains [address.floating_ip_address, key] if {
	some key, service in services.handled
	address := floating_ips.by_address[service.spec.loadBalancerIP]
	_holder(address) == ""
}

_wanted contains [address.floating_ip_address, key] if {
	some key, id in loadbalancers.of_service
	some address in loadbalancers.floating_ips[id]
}

_services_at := {address: keys |
	some address in {entry[0] | some entry in _wanted}
	keys := {entry[1] | some entry in _wanted; entry[0] == address}
}
