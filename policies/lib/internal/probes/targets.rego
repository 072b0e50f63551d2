# What may be sent a packet. An address counts only if OpenStack shows that it is a node's, or that of the Service's load balancer.
package lib.internal.probes

import data.lib.cloud
import data.lib.ip
import data.lib.loadbalancers
import data.lib.nodes
import data.lib.pods
import data.lib.services

node_targets := [{
	"name": name, "problem": _unfit(node), "group": place_text(name),
	"addresses": [by_node[name].address | some by_node in pods.primary],
	"ranges": object.get(pods.ranges, name, []),
	"kubelet_port": _kubelet_port(node),
} |
	some name, node in nodes.by_name
]

_unfit(node) := "the node does not run Linux" if {
	node.metadata.labels["kubernetes.io/os"] != "linux"
} else := "" if {
	some condition in node.status.conditions
	[condition.type, condition.status] == ["Ready", "True"]
} else := "the node is not Ready"

_kubelet_port(node) := port if {
	port := node.status.daemonEndpoints.kubeletEndpoint.Port
	port > 0
} else := 10250

# The node's zone and subnet, as far as they are known.
place_text(name) := concat(", ", array.concat(
	[$"zone {zone}" | zone := nodes.server[name]["OS-EXT-AZ:availability_zone"]],
	[$"subnet {cloud.label(subnet)}" | subnet := cloud.subnets[pods.underlay[pods.node_family][name].subnet_id]],
))

api_targets := [{"address": address, "port": service.spec.ports[0].port} |
	service := services.by_key["default/kubernetes"]
	some address in object.get(service.spec, "clusterIPs", [service.spec.clusterIP])
]

service_ports := [entry |
	some key, service in _balanced
	some port in service.spec.ports
	not _untried(port)
	entry := {
		"service": key, "port": port.port, "node_port": object.get(port, "nodePort", 0),
		"endpoints": [{"address": address, "port": port.port} | not _has_source_ranges(service); some address in _own_addresses(key)],
		"families": [{"IPv4": 4, "IPv6": 6}[family] | some family in object.get(service.spec, "ipFamilies", ["IPv4"])],
		"local": is_local(key),
	}
	[entry.endpoints, entry.node_port] != [[], 0]
]

selectors := {key: service.spec.selector | some key, service in _balanced}

# An array of {what, reason}.
untried_ports := array.concat(
	[{"what": _port_text(key, port.port), "reason": _untried(port)} | some key, service in _balanced; some port in service.spec.ports],
	[{"what": $"the address of Service {key}", "reason": _untried_address(key, service)} | some key, service in _balanced],
)

is_local(key) if {
	services.by_key[key].spec.externalTrafficPolicy == "Local"
} else := false

_balanced := {key: service |
	some key, service in services.by_key
	service.spec.type == "LoadBalancer"
	not service.metadata.deletionTimestamp
}

_untried(port) := "only TCP shows whether a connection is made" if object.get(port, "protocol", "TCP") != "TCP"

_untried_address(_, service) := "source ranges limit who may connect" if {
	_has_source_ranges(service)
} else := "there is none yet" if {
	not services.has_address(service)
}

_untried_address(key, service) := "OpenStack does not show that it belongs to the Service's load balancer" if {
	not _has_source_ranges(service)
	services.has_address(service)
	count(_own_addresses(key)) < count(service.status.loadBalancer.ingress)
}

_has_source_ranges(service) if service.spec.loadBalancerSourceRanges[0]

_has_source_ranges(service) if service.metadata.annotations["service.beta.kubernetes.io/load-balancer-source-ranges"] != ""

_own_addresses(key) := {address |
	some entry in _balanced[key].status.loadBalancer.ingress
	ip.valid(entry.ip)
	address := ip.address(entry.ip)
	loadbalancers.of_service[key] in loadbalancers.at_address[address]
}

_port_text(key, port) := $"port {port} of Service {key}"
