# The addresses that the cluster must reach. Each is {address, what, explains}, with links to the symptoms of its loss.
package rules.connectivity.overlapping_ranges

import data.lib.cloud
import data.lib.failures
import data.lib.internal.routers
import data.lib.internal.workloads
import data.lib.ip
import data.lib.lifecycle
import data.lib.machines
import data.lib.nodes
import data.lib.pods
import data.lib.services

_target(what, text) := {"what": what, "address": ip.address(text), "explains": []}

_targets contains _target("the name server", server) if {
	some subnet in _node_subnets
	some server in subnet.dns_nameservers
}

_targets contains _target($"the gateway of subnet {cloud.label(subnet)},", subnet.gateway_ip) if some subnet in _node_subnets

_targets contains _target("the API server", machines.cluster.spec.controlPlaneEndpoint.host)

_targets contains object.union(_target("the Service kubernetes", address), {"is_service": true}) if {
	address := services.by_key["default/kubernetes"].spec.clusterIP
}

_targets contains _target($"node {name}", address.address) if {
	count(_overlapped) > 0
	some by_node in pods.primary
	some name, address in by_node
	address.subnet_id in _overlapped
}

# Where pods take their addresses from Neutron, a Node has further addresses in its own range.
_targets contains _target($"{what} in subnet {cloud.label(cloud.subnets[fixed.subnet_id])},", fixed.ip_address) if {
	count(_overlapped) > 0
	node_servers := {id | some id in nodes.server_id}
	some port in input.openstack.ports
	some fixed in port.fixed_ips
	fixed.subnet_id in _overlapped
	not port.device_id in node_servers
	what := _holder(port)
}

_targets contains object.union(_target("the address that a controller cannot reach,", address), {"explains": [link]}) if {
	some [text, link] in _complaints
	contains(text, "dial tcp")
	address := regex.find_all_string_submatch_n(`dial tcp \[?([0-9a-f:.]+)\]?:\d+: `, text, 1)[0][1]
	ip.valid(address)
	failures.match(text).name == "no-connection"
	not address in {held | some [held, _] in _cluster_ips}
}

_holder(port) := "a load balancer" if {
	startswith(port.device_id, "lb-")
} else := $"server {cloud.label(cloud.servers[port.device_id])}" if cloud.servers[port.device_id]

_node_subnets := {cloud.subnets[id] | some by_subnet in pods.subnet_nodes; some id, _ in by_subnet}

_neighbours := {cloud.subnets[fixed.subnet_id] |
	some subnet in _node_subnets
	some router in routers.of_subnet(subnet)
	some port in cloud.device_ports[router.id]
	some fixed in port.fixed_ips
}

# The IDs of the subnets whose addresses are worth a look. A healthy cluster has none.
_overlapped := {subnet.id |
	some subnet in (_node_subnets | _neighbours)
	some range in _suspect_ranges
	ip.overlaps(subnet.cidr, range)
}

_suspect_ranges := union({
	_whole_pod_ranges,
	{range | some listed in pods.family_ranges; listed != []; some range in ip.merge(listed)},
	{range | some range in machines.cluster.spec.clusterNetwork.services.cidrBlocks},
	{range | range := ip.mask(services.by_key["default/kubernetes"].spec.clusterIP, 16)},
	{"172.17.0.0/16"},
})

_is_filtered(port_id, range) if {
	port := cloud.ports[port_id]
	port.port_security_enabled == true
	not true in {ip.overlaps(pair.ip_address, range) | some pair in port.allowed_address_pairs}
}

# Cluster API's provider runs in another cluster, whose ranges are not these.
_complaints contains [event.message, {"subject": object.filter(event.involvedObject, {"kind", "namespace", "name"})}] if {
	some event in input.kubernetes.events
	event.involvedObject.kind in {"Service", "PersistentVolumeClaim", "PersistentVolume", "Node"}
	lifecycle.now_ns - lifecycle.time_ns(event.lastTimestamp) < 600000000000
}

_complaints contains [line.message, {"rule": "controllers/not-ready", "subject": entry.ref}] if {
	some pod in input.kubernetes.controller_logs
	some entry in workloads.down
	entry.ref.name == pod.workload
	some container in pod.containers
	some line in container.lines
}
