# METADATA
# title: Addresses that move between nodes
# description: |
#   MetalLB, kube-vip and keepalived let one node after another answer for an address of the nodes' subnet.
#   Neutron drops that address on every port that has no address pair for it.
# custom:
#   optional:
#   - kubernetes.services
#   - kubernetes.clusters
#   - kubernetes.machines
#   - kubernetes.openstack*
#   - kubernetes.openshift_machines
#   - openstack.loadbalancers
package lib.internal.virtual_ips

import data.lib.cloud
import data.lib.internal.floating_ips
import data.lib.internal.workloads
import data.lib.ip
import data.lib.loadbalancers
import data.lib.machines
import data.lib.nodes
import data.lib.reach
import data.lib.services

# A virtual IP is {"address": "10.0.1.240", "network_id": ID, "subnet_id": ID}.

# Every virtual IP, by its address.
by_address := {vip.address: vip | some vip in union({_of_services, of_api, of_ingress, _paired})}

# The set of virtual IPs of each Service that has any.
of_service := {key: vips |
	some key, service in services.by_key
	addresses := _service_addresses(service)
	addresses != set()
	vips := {_virtual(_behind_floating_ip(address)) | some address in addresses}
	vips != set()
}

# The announced addresses that Neutron has given to something that is no node, each as {key, address, port}.
taken := [{"key": key, "address": address, "port": port} |
	announcer
	some key, service in services.by_key
	some address in _service_addresses(service)
	some subnet_id, _ in _node_ports
	some port in _fixed_holders(cloud.subnets[subnet_id].network_id, address)
	port.device_id != ""
	not nodes.of_server[port.device_id]
	not is_load_balancer_port(port)
]

# The virtual IPs of the API server.
of_api := {_virtual(_behind_floating_ip(address)) | some address in _api_addresses} | _reserved_by_openshift("-api-port")

# The virtual IPs of OpenShift's ingress routers.
of_ingress := _reserved_by_openshift("-ingress-port")

# The endpoint of the API server that Cluster API gives the nodes, as {host, port}. The host may be a DNS name.
api_endpoint := [endpoint |
	some endpoint in array.flatten([
		[found | found := machines.cluster.spec.controlPlaneEndpoint],
		[machines.openstack_cluster[part].controlPlaneEndpoint | some part in ["spec", "status"]],
	])
	endpoint.host != ""
][0]

# The name of a program in the cluster that announces Services' addresses. Undefined if none is recognised.
announcer := workloads.other_load_balancer if workloads.other_load_balancer in {"MetalLB", "kube-vip", "PureLB", "OpenELB"}

# The traffic that a Service takes on its addresses.
flows(key) := [reach.traffic(lower(object.get(port, "protocol", "TCP")), port.port, port.port) |
	some port in services.by_key[key].spec.ports
]

# The IDs of the unbound ports that keep Neutron from giving a virtual IP to another port.
reserving_ports(vip) := [port.id | some port in _fixed_holders(vip.network_id, vip.address); port.device_id == ""]

# The sorted IDs of the nodes' ports on a virtual IP's subnet.
node_ports(vip) := _node_ports[vip.subnet_id]

# The sorted IDs of the nodes' ports that may use a virtual IP.
carriers(vip) := [id | some id in node_ports(vip); not id in refusing_ports(vip)]

# The set of IDs of the nodes' ports on a virtual IP's subnet that drop it.
refusing_ports(vip) := union({ids |
	some like, ids in _alike_ports
	like.subnet_id == vip.subnet_id
	not reach.may_use(min(ids), vip.address)
})

# The port is one that Octavia made for a VIP.
is_load_balancer_port(port) if port.device_owner in {"Octavia", "ovn-lb:vip"}

is_load_balancer_port(port) if strings.any_prefix_match(port.name, ["ovn-lb-vip-", "octavia-lb-"])

_of_services := {vip | some vips in of_service; some vip in vips}

_service_addresses(service) := shown | external if {
	shown := {entry.ip |
		service.spec.type == "LoadBalancer"
		not _served_by_octavia(service)
		some entry in service.status.loadBalancer.ingress
	}
	external := {address | some address in service.spec.externalIPs; announcer}
}

_served_by_octavia(service) if services.annotation(service, "load-balancer-id")

# An old cloud controller leaves only its finalizer. kube-vip's controller uses the same one.
_served_by_octavia(service) if {
	not announcer
	not service.spec.loadBalancerClass
	"service.kubernetes.io/load-balancer-cleanup" in service.metadata.finalizers
}

_api_addresses contains api_endpoint.host if not machines.api_load_balancer(machines.openstack_cluster).id

_api_addresses contains address if {
	some container in workloads.containers
	contains(container.image, "kube-vip")
	container.settings.cp_enable == "true"
	some name in ["address", "vip_address"]
	address := container.settings[name]
}

# OpenShift's installer reserves each address with a port that has a security group of the nodes.
_reserved_by_openshift(suffix) := {_virtual(fixed.ip_address) |
	some port in input.openstack.ports
	port.device_id == ""
	endswith(port.name, suffix)
	_shares_a_group_with_nodes(port)
	some fixed in port.fixed_ips
}

_shares_a_group_with_nodes(port) if {
	some id in port.security_groups
	cloud.groups[id].name != "default"
	some member in reach.members[id]
	nodes.of_server[member.device_id]
}

# One node's pair for one address proves little, unless a port reserves that address.
_paired := {vip |
	some address in {pair.ip_address | some ports in nodes.ports; some port in ports; some pair in port.allowed_address_pairs}
	reach.is_one_address(address)
	vip := _virtual(address)
	count(reach.holders(vip.network_id, vip.address)) > 1
}

_behind_floating_ip(address) := fixed if {
	fixed := floating_ips.by_address[address].fixed_ip_address
	is_string(fixed)
} else := address

# Undefined for an address that is outside the nodes' subnets, or that a server or a load balancer has as its own.
_virtual(text) := {"address": address, "network_id": subnet.network_id, "subnet_id": subnet.id} if {
	address := ip.address(text)
	not loadbalancers.at_address[address]

	# regal ignore:prefer-some-in-iteration
	subnet := [cloud.subnets[id] | some id, _ in _node_ports; ip.covers(cloud.subnets[id].cidr, address)][0]
	every port in _fixed_holders(subnet.network_id, address) {
		port.device_id == ""
		not is_load_balancer_port(port)
	}
}

_fixed_holders(network_id, address) := [port |
	some port in reach.holders(network_id, address)
	some fixed in port.fixed_ips
	ip.address(fixed.ip_address) == address
]

_node_addresses := [{"subnet_id": fixed.subnet_id, "port_id": port.id} |
	some ports in nodes.ports
	some port in ports
	some fixed in port.fixed_ips
]

_node_ports := {subnet_id: sort(ids) |
	some subnet_id in {each.subnet_id | some each in _node_addresses}
	ids := {each.port_id | some each in _node_addresses; each.subnet_id == subnet_id}
}

# For speed: the sets of ports that may use the same addresses of a subnet. One port of a set stands for all.
_alike_ports := {like: ids |
	some like in {each.like | some each in _likenesses}
	ids := {each.port_id | some each in _likenesses; each.like == like}
}

_likenesses := [{"port_id": each.port_id, "like": {"subnet_id": each.subnet_id, "pairs": pairs}} |
	some each in _node_addresses
	pairs := _pairs_in(cloud.ports[each.port_id], cloud.subnets[each.subnet_id].cidr)
]

_pairs_in(port, cidr) := pairs if {
	reach.filtered(port)
	not reach.may_bypass_firewall(port)
	pairs := {[pair.ip_address, object.get(pair, "mac_address", port.mac_address) == port.mac_address] |
		some pair in port.allowed_address_pairs
		ip.overlaps(pair.ip_address, cidr)
	}
} else := "unfiltered"
