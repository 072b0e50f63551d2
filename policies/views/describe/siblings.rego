package views.describe

import data.lib.cloud
import data.lib.loadbalancers
import data.lib.machines
import data.lib.nodes
import data.lib.services
import data.lib.volumes

# How an object differs from most of its siblings. Undefined for a kind that has no siblings.
# An object's traits are {NAME: set of words}, and a difference is a trait in which over half of the siblings agree on another set.
_comparison(handle) := {"subject": _ref(handle), "siblings": count(others), "role": role, "differences": differences} if {
	role := _role(handle)
	own := _traits(handle)
	others := [_traits(other) | some identity, _ in _all(handle[0]); other := [handle[0], identity]; other != handle; _role(other) == role]
	names := {name | some traits in array.concat([own], others); some name, _ in traits}
	differences := [difference | some name in names; difference := _difference(name, own, others)]
}

_difference(name, own, others) := {"name": name, "here": _texts(here), "usual": _texts(usual), "shared_by": shared_by} if {
	here := object.get(own, name, set())
	values := sort([object.get(traits, name, set()) | some traits in others])

	# A value that over half of a sorted array has is the value in its middle.
	usual := values[floor(count(values) / 2)]
	usual != here
	shared_by := count([value | some value in values; value == usual])
	2 * shared_by > count(values)
}

# Siblings are the objects of one kind that have the same role.
_role(["Node", name]) := "control plane Nodes" if {
	name in machines.control_plane_nodes
} else := "control plane Nodes" if {
	some role in ["control-plane", "master"]
	nodes.by_name[name].metadata.labels[$"node-role.kubernetes.io/{role}"]
} else := "worker Nodes"

_role(["Machine", key]) := {true: "control plane Machines", false: "worker Machines"}[machines.by_key[key].control_plane]

_role(["Service", key]) := "LoadBalancer Services" if services.handled[key]

_role(["PersistentVolume", name]) := $"PersistentVolumes of storage class \"{class}\"" if {
	class := object.get(volumes.persistent[name].spec, "storageClassName", "")
}

_traits(["Node", name]) := {
	"ready": {condition.status | some condition in node.status.conditions; condition.type == "Ready"},
	"taints": {taint.key | some taint in node.spec.taints},
	"kubelet": {version | version := node.status.nodeInfo.kubeletVersion},
	"kernel": {version | version := node.status.nodeInfo.kernelVersion},
	"joined to its server by": {method | method := nodes.joined_by[name]},
	"server status": {status | status := nodes.server[name].status},
	"flavor": {flavor | flavor := nodes.server[name].flavor.original_name},
	"image": {image | image := nodes.server[name].image.id},
	"networks": {_label(["Network", port.network_id]) | some port in nodes.ports[name]},
	"security groups": {_label(["SecurityGroup", id]) | some port in nodes.ports[name]; some id in port.security_groups},
	"port status": {port.status | some port in nodes.ports[name]},
	"ports that are disabled": _counted([port | some port in nodes.ports[name]; port.admin_state_up == false]),
	"ports without port security": _counted([port | some port in nodes.ports[name]; port.port_security_enabled == false]),
	"address pairs": _counted([pair | some port in nodes.ports[name]; some pair in port.allowed_address_pairs]),
	"routes to it": _counted([address | some address in nodes.internal_ips[name]; some _ in _routes_via[address]]),
} if {
	node := nodes.by_name[name]
}

_traits(["Machine", key]) := {
	"phase": {phase | phase := machine.status.phase},
	"version": {version | version := machine.spec.version},
	"has a Node": {machines.by_key[key].node_ref != ""},
} if {
	machine := machines.by_key[key].object
}

_traits(["Service", key]) := object.union({$"annotation {name}": {value} | some name, value in _load_balancer_annotations(service)}, {
	"has an address": {object.get(service, ["status", "loadBalancer", "ingress"], []) != []},
	"external traffic policy": {value | value := service.spec.externalTrafficPolicy},
	"source ranges": {range | some range in service.spec.loadBalancerSourceRanges},
	"provider": {lb.provider | some lb in balancers},
	"provisioning status": {lb.provisioning_status | some lb in balancers},
	"VIP subnet": {_label(["Subnet", lb.vip_subnet_id]) | some lb in balancers},
	"floating IPs": _counted([address | some lb in balancers; some address in loadbalancers.floating_ips[lb.id]]),
}) if {
	service := services.handled[key]

	# regal ignore:prefer-some-in-iteration
	balancers := [loadbalancers.by_id[id] | some id in _balancers_of_service(key)]
}

_traits(["PersistentVolume", name]) := {
	"phase": {phase | phase := volumes.persistent[name].status.phase},
	"volume status": {volume.status | some volume in found},
	"volume type": {volume.volume_type | some volume in found; is_string(volume.volume_type)},
	"zone": {volume.availability_zone | some volume in found},
} if {
	found := [volume | volume := volumes.by_id[volumes.volume_id[name]]]
}

_counted(items) := {count(items) | count(items) > 0}

_texts(values) := [$"{value}" | some value in values]

_all_routes := [route | some router in cloud.routers; some route in router.routes]

_routes_via := {address: routes |
	some address in {route.nexthop | some route in _all_routes}
	routes := [route | some route in _all_routes; route.nexthop == address]
}
