package views.describe

import data.lib.cloud
import data.lib.machines
import data.lib.nodes
import data.lib.ownership
import data.lib.services
import data.lib.volumes

# Why the lack of a finding says little of an object. It is empty only for an object that the rules are known to judge.
_not_judged(handle) := [] if {
	some candidate in [handle, _stands_for("", handle)]
	_is_judged(candidate)
} else := [_reasons[handle[0]]] if {
	_reasons[handle[0]]
} else := ["Nothing shows that this cluster uses it, so the rules judge it only as a possible leftover."]

_reasons := {
	"Pod": "No rule judges a pod itself, only its Node and its volumes.",
	"Node": "It is not joined to a server, so its side in OpenStack is not judged.",
	"Machine": "It is not one of this cluster's Cluster API Machines, so its side in OpenStack is not judged.",
	"Service": "OpenStack's cloud controller does not serve it, so its endpoints and its address are not judged.",
	"Ingress": "No load balancer of this project is made for it, so it is not judged.",
	"PersistentVolume": "It is not a Cinder volume, so its storage is not judged.",
	"PersistentVolumeClaim": "It is not bound to a Cinder volume, so its storage is not judged.",
	"StorageClass": "A StorageClass is judged only through its claims.",
	"VolumeAttachment": "A VolumeAttachment is judged with its PersistentVolume.",
	"OpenStackMachine": "An OpenStackMachine is judged with its Machine.",
	"CertificateSigningRequest": "A certificate request is judged with its Node.",
}

_is_judged(["Node", name]) if nodes.server[name]

_is_judged(["Machine", key]) if machines.by_key[key]

_is_judged(["Service", key]) if services.handled[key]

_is_judged(["Ingress", key]) if count(_balancers_of_ingress(key)) > 0

_is_judged(["LoadBalancer", id]) if ownership.verdict[id] == "ours"

_is_judged(["PersistentVolume", name]) if volumes.persistent[name]

_is_judged(["PersistentVolumeClaim", key]) if volumes.persistent[_object(["PersistentVolumeClaim", key]).spec.volumeName]

_is_judged(handle) if {
	handle[0] in {"SecurityGroup", "Network", "Subnet", "Router"}
	handle in _under_nodes
}

_node_ports := [port | some ports in nodes.ports; some port in ports]

_node_subnets := {fixed.subnet_id | some port in _node_ports; some fixed in port.fixed_ips}

_under_nodes := union({
	{["SecurityGroup", id] | some port in _node_ports; some id in port.security_groups},
	{["Network", port.network_id] | some port in _node_ports},
	{["Subnet", id] | some id in _node_subnets},
	{["Router", id] | some subnet in _node_subnets; some id in _routers_of(subnet); cloud.routers[id]},
})
