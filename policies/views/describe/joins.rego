package views.describe

import data.lib.cloud
import data.lib.internal.addresses
import data.lib.internal.provisioning
import data.lib.loadbalancers
import data.lib.machines
import data.lib.nodes
import data.lib.ownership
import data.lib.services
import data.lib.volumes

# The objects with their parts. The longest chain is Machine, Node, Server, Port, SecurityGroup.
_with_parts(handles) := _next(_next(_next(_next(handles))))

_next(handles) := handles | {part | some handle in handles; some part in _parts(handle); _object(part)}

# The parts of an object are what it needs to work. A finding about a part is a finding about the object.
default _parts(_) := []

_parts(["Node", name]) := array.flatten([
	[["Server", id] | id := nodes.server_id[name]],
	[["Machine", key] | key := machines.of_node[name].key],
	[["Port", port.id] | some port in nodes.ports[name]],
	[["CertificateSigningRequest", csr.metadata.name] | some csr in addresses.pending_requests[name]],
])

_parts(["Machine", key]) := array.flatten([
	_owners(["Machine", key]),
	[["Server", id] | id := nodes.provider_server_id(machine.spec.providerID)],
	[["Server", id] | id := provisioning.server(key).id],
	[["OpenStackMachine", $"{machine.metadata.namespace}/{name}"] | name := machine.spec.infrastructureRef.name],
]) if {
	machine := _object(["Machine", key])
}

_parts(["OpenStackMachine", key]) := [["Server", id] | id := _object(["OpenStackMachine", key]).status.instanceID]

_parts(["Server", id]) := array.concat(_owners(["Server", id]), [["Port", port.id] | some port in cloud.device_ports[id]])

_parts(["Port", id]) := array.concat(
	[["SecurityGroup", group] | some group in cloud.ports[id].security_groups],
	[["FloatingIP", address.id] | some address in _all("FloatingIP"); address.port_id == id],
)

_parts(["Service", key]) := array.concat(
	[["LoadBalancer", id] | some id in _balancers_of_service(key)],
	[["FloatingIP", address.id] |
		service := services.by_key[key]
		wanted := {entry.ip | some entry in service.status.loadBalancer.ingress} | {asked | asked := service.spec.loadBalancerIP}
		some address in _all("FloatingIP")
		address.floating_ip_address in wanted
	],
)

_parts(["Ingress", key]) := [["LoadBalancer", id] | some id in _balancers_of_ingress(key)]

_parts(["LoadBalancer", id]) := array.flatten([
	[["Listener", listener.id] | some listener in loadbalancers.listeners[id]],
	[["Pool", pool.id] | some pool in loadbalancers.pools[id]],
	[["Port", loadbalancers.by_id[id].vip_port_id]],
	[["FloatingIP", address.id] | some address in loadbalancers.floating_ips[id]],
])

_parts(["Pool", id]) := [["HealthMonitor", monitor] | monitor := _object(["Pool", id]).healthmonitor_id]

_parts(["PersistentVolumeClaim", key]) := [["PersistentVolume", name] | name := _object(["PersistentVolumeClaim", key]).spec.volumeName]

_parts(["PersistentVolume", name]) := array.flatten([
	_owners(["PersistentVolume", name]),
	[["Volume", id] | id := volumes.volume_id[name]],
	[["VolumeAttachment", key] | some key, request in _all("VolumeAttachment"); request.spec.source.persistentVolumeName == name],
])

_parts(["Volume", id]) := _owners(["Volume", id])

# A Service that has no address yet may have a load balancer that only the name links to it.
_balancers_of_service(key) := {loadbalancers.of_service[key]} if {
	loadbalancers.of_service[key]
} else := _made_for(key, "service")

_balancers_of_ingress(key) := _made_for(key, "ingress")

_made_for(key, kind) := {id |
	some id in loadbalancers.made_for[key]
	loadbalancers.origin[id].kind == kind
	ownership.verdict[id] != "foreign"
}

_members(handles) := {cloud.ref("Member", member) | some ["Pool", id] in handles; some member in loadbalancers.members[id]}

# What stands around the objects is shown, but its findings count only as causes.
_surroundings(handles) := {other | some handle in handles; some other in _around(handle); _object(other)}

default _around(_) := []

_around(["Port", id]) := array.flatten([
	_owners(["Port", id]),
	[["Network", port.network_id]],
	[["Subnet", subnet] | some subnet in subnets],
	[["Router", router] | some subnet in subnets; some router in _routers_of(subnet)],
]) if {
	port := cloud.ports[id]
	subnets := {fixed.subnet_id | some fixed in port.fixed_ips}
}

_around(["Server", id]) := [["Volume", volume.id] | some volume in cloud.servers[id]["os-extended-volumes:volumes_attached"]]

_around(["Volume", id]) := array.concat(
	[["VolumeSnapshot", key] | some key, snapshot in _all("VolumeSnapshot"); snapshot.volume_id == id],
	[_owner(["Server", attachment.server_id]) | some attachment in volumes.by_id[id].attachments],
)

_around(["VolumeAttachment", name]) := [["Node", _object(["VolumeAttachment", name]).spec.nodeName]]

_around([kind, key]) := [["StorageClass", class] | class := _object([kind, key]).spec.storageClassName] if {
	kind in {"PersistentVolume", "PersistentVolumeClaim"}
}

_around(handle) := _owners(handle) if handle[0] in {"LoadBalancer", "Listener", "Pool", "HealthMonitor"}

_around(["FloatingIP", id]) := [["Port", _object(["FloatingIP", id]).port_id], _stands_for("", ["FloatingIP", id])]

_around(["Router", id]) := [["Subnet", fixed.subnet_id] | some port in cloud.device_ports[id]; some fixed in port.fixed_ips]

_around(["Network", id]) := [["Subnet", subnet.id] | some subnet in cloud.subnets; subnet.network_id == id]

_around(["Subnet", id]) := array.concat([["Network", cloud.subnets[id].network_id]], [["Router", router] | some router in _routers_of(id)])

_routers_of(subnet_id) := {port.device_id |
	some port in cloud.ports
	cloud.is_router_interface(port)
	some fixed in port.fixed_ips
	fixed.subnet_id == subnet_id
}
