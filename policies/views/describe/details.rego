package views.describe

import data.lib.cloud
import data.lib.loadbalancers
import data.lib.members
import data.lib.nodes
import data.lib.ownership
import data.lib.pods
import data.lib.reach
import data.lib.services

# An array of {"name", "values"}. A field that the object lacks, or that is empty, is left out.
_details(handle) := [{"name": name, "values": values} |
	item := _object(handle)
	some [name, found] in array.flatten([_copied(handle[0], item), _computed(handle, item), _state(item)])
	values := [$"{value}" | some value in _as_array(found); not value in {"", null}]
	values != []
]

_as_array(value) := value if {
	type_name(value) in {"array", "set"}
} else := [value]

_copied(kind, item) := [[name, object.get(item, path, null)] | some [name, path] in _fields[kind]]

_octavia := [["provisioning status", "provisioning_status"], ["operating status", "operating_status"]]

_fields := {
	"Node": [["providerID", ["spec", "providerID"]], ["kubelet", ["status", "nodeInfo", "kubeletVersion"]]],
	"Machine": [["phase", ["status", "phase"]], ["failure", ["status", "failureMessage"]], ["zone", ["spec", "failureDomain"]]],
	"OpenStackMachine": [["ready", ["status", "ready"]], ["failure", ["status", "failureMessage"]]],
	"Service": [
		["type", ["spec", "type"]], ["class", ["spec", "loadBalancerClass"]], ["asks for address", ["spec", "loadBalancerIP"]],
		["external traffic policy", ["spec", "externalTrafficPolicy"]], ["source ranges", ["spec", "loadBalancerSourceRanges"]],
	],
	"Ingress": [["class", ["spec", "ingressClassName"]]],
	"PersistentVolumeClaim": [
		["phase", ["status", "phase"]], ["asks for", ["spec", "resources", "requests", "storage"]], ["access", ["spec", "accessModes"]],
	],
	"PersistentVolume": [
		["phase", ["status", "phase"]], ["reclaim policy", ["spec", "persistentVolumeReclaimPolicy"]],
		["volume ID", ["spec", "csi", "volumeHandle"]],
	],
	"VolumeAttachment": [
		["node", ["spec", "nodeName"]], ["attached", ["status", "attached"]],
		["attach error", ["status", "attachError", "message"]], ["detach error", ["status", "detachError", "message"]],
	],
	"StorageClass": [["provisioner", "provisioner"], ["type", ["parameters", "type"]], ["zone", ["parameters", "availability"]]],
	"Server": [
		["status", "status"], ["task", "OS-EXT-STS:task_state"], ["fault", ["fault", "message"]],
		["zone", "OS-EXT-AZ:availability_zone"], ["flavor", ["flavor", "original_name"]],
		# Nova shows these two only to an administrator.
		["hypervisor", "OS-EXT-SRV-ATTR:hypervisor_hostname"], ["compute host", "OS-EXT-SRV-ATTR:host"],
	],
	"Volume": [["status", "status"], ["size in GiB", "size"], ["type", "volume_type"], ["zone", "availability_zone"]],
	"VolumeSnapshot": [["status", "status"], ["size in GiB", "size"]],
	"Port": [["status", "status"], ["device owner", "device_owner"]],
	"FloatingIP": [["status", "status"], ["description", "description"]],
	"Subnet": [["range", "cidr"], ["gateway", "gateway_ip"]],
	"Network": [["status", "status"], ["MTU", "mtu"]],
	"Router": [["status", "status"]],
	"LoadBalancer": array.concat(_octavia, [["provider", "provider"], ["VIP", "vip_address"]]),
	"Listener": array.concat(_octavia, [["protocol", "protocol"], ["port", "protocol_port"], ["allowed ranges", "allowed_cidrs"]]),
	"Pool": array.concat(_octavia, [["protocol", "protocol"]]),
	"HealthMonitor": array.concat(_octavia, [["type", "type"], ["path", "url_path"]]),
}

_state(item) := array.concat(
	[["admin state", "disabled"] | item.admin_state_up == false],
	[["being deleted since", since] | since := item.metadata.deletionTimestamp],
)

default _computed(_, _) := []

# regal ignore:inconsistent-args
_computed(["Node", name], node) := [
	["ready", [condition.status | some condition in node.status.conditions; condition.type == "Ready"]],
	["taints", [taint.key | some taint in node.spec.taints]],
	["addresses", [entry.address | some entry in node.status.addresses; entry.type != "Hostname"]],
	["pod ranges", [range | some range in pods.ranges[name]]],
	["routes to it", _routes_to(name)],
	["joined to its server by", object.get(nodes.joined_by, name, "")],
	["not joined to a server", object.get(nodes.unjoined, [name, "reason"], "")],
]

_computed(["Service", _], service) := [
	["address", _service_addresses(service)],
	["ports", [_service_port(port) | some port in service.spec.ports]],
	["annotations", [$"{name}={value}" | some name, value in _load_balancer_annotations(service)]],
]

_computed(["Ingress", _], ingress) := [["address", _service_addresses(ingress)]]

_computed(["Port", _], port) := [
	["addresses", [fixed.ip_address | some fixed in port.fixed_ips]],
	["address pairs", [pair.ip_address | some pair in port.allowed_address_pairs]],
	["port security", ["off" | port.port_security_enabled == false]],
	["note", ["a VIP port only reserves the address, so DOWN and disabled are normal" | port.id in _vip_ports]],
]

_computed(["FloatingIP", _], address) := [["leads to", _fixed_ip(address)]]

_computed(["SecurityGroup", _], group) := [
	["ingress rules", count([rule | some rule in group.security_group_rules; rule.direction == "ingress"])],
	["egress rules", count([rule | some rule in group.security_group_rules; rule.direction == "egress"])],
	["stateful", [false | group.stateful == false]],
]

_computed(["Subnet", _], subnet) := [["host routes", [_route(route) | some route in subnet.host_routes]]]

_computed(["Router", _], router) := [
	["external gateway", {true: "yes", false: "none"}[is_object(object.get(router, "external_gateway_info", null))]],
	["routes", count(router.routes)],
]

_computed(["LoadBalancer", id], _) := [["owner", object.get(ownership.verdict, id, "")]]

_computed(["Pool", id], _) := [["members", [_member(member) | some member in loadbalancers.members[id]]]]

_fixed_ip(address) := address.fixed_ip_address if {
	is_string(address.port_id)
} else := "no port"

_route(route) := $"{route.destination} via {route.nexthop}"

_routes_to(name) := [$"{_route(route)} on {cloud.label(router)}" |
	some router in cloud.routers
	some range in pods.ranges[name]
	some route in reach.routes(router.id, range)
	route.nexthop in nodes.internal_ips[name]
]

_service_addresses(service) := [object.get(entry, "ip", object.get(entry, "hostname", "")) |
	some entry in service.status.loadBalancer.ingress
] if {
	service.status.loadBalancer.ingress[0]
} else := ["none" | not service.spec.type in {"ClusterIP", "NodePort", "ExternalName"}]

_service_port(port) := $"{port.port}:{port.nodePort}/{object.get(port, "protocol", "TCP")}" if {
	port.nodePort
} else := $"{port.port}/{object.get(port, "protocol", "TCP")}"

_load_balancer_annotations(service) := {name: services.annotation(service, name) |
	some key, _ in service.metadata.annotations
	name := trim_prefix(key, "loadbalancer.openstack.org/")
	not name in {"load-balancer-id", "load-balancer-address"}
}

_member(member) := $"{member.address}:{member.protocol_port} ({concat(" ", words)})" if {
	words := array.concat([name | name := members.node(member)], [member.operating_status])
}

_vip_ports := {lb.vip_port_id | some lb in loadbalancers.by_id}
