package lib.internal.paths

import data.lib.cloud
import data.lib.internal.floating_ips
import data.lib.internal.virtual_ips
import data.lib.ip
import data.lib.loadbalancers
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.services

# Every place has {address, port_id, node, pod}, with "" for what it lacks. Some have more:
#
#   outside      true for a host beyond the project, or a range of them
#   via          the floating IP by which the place was named
#   balanced     true for a Service or a load balancer, with "service" (a key, or "") and "balancer" (an ID, if it is known)
#   shown        the addresses at which clients are told to reach the load balancer
#   carriers     the IDs of the ports between which a virtual IP moves; "flows" are its Service's ports
_place(address, port_id) := {"address": address, "port_id": port_id, "node": _node_of(port_id), "pod": false}

# A host beyond the project, or a range of them.
outside(address) := object.union(_place(address, ""), {"outside": true})

# The place of an address for which `places_at` finds nothing.
unheld(address) := _place(address, "") if {
	inside(address)
} else := outside(address)

_node_of(port_id) := object.get(_port_nodes, port_id, "")

# Two Nodes that name one server share its ports, and either name will do.
_port_nodes := {port.id: names[0] | some names in nodes.of_server; some port in nodes.ports[names[0]]}

# The array of a Node's places, with its InternalIPs first.
node_places(name) := array.concat(reported, [place | some place in held; not place in reported]) if {
	held := [_place(ip.address(fixed.ip_address), port.id) | some port in nodes.ports[name]; some fixed in port.fixed_ips]
	reported := [place | some address in nodes.internal_ips[name]; some place in held; place.address == address]
}

# A pod with this address on the named Node.
pod_place(address, name) := object.union(_place(address, link.port_id), {"node": name, "pod": true}) if {
	link := _link(name, ip.family(address))
}

# A tunnel can carry a family that the node itself does not have.
_link(name, family) := link if {
	link := pods.link[name][family]
} else := link if {
	link := pods.primary[family][name]
} else := pods.primary[pods.node_family][name]

# The array of places at which a Service takes connections.
service_places(key) := [balancer_place(id, key, shown_addresses(services.by_key[key]))] if {
	id := loadbalancers.of_service[key]
	is_string(loadbalancers.by_id[id].vip_address)
} else := places if {
	places := [object.union(_virtual_place(vip), {"flows": virtual_ips.flows(key)}) | some vip in virtual_ips.of_service[key]]
	places != []
} else := [_unbalanced(range, key) | some range in ip.anywhere]

# The array of IP addresses in the status of a Service or an Ingress.
shown_addresses(resource) := [ip.address(entry.ip) | some entry in resource.status.loadBalancer.ingress]

_unbalanced(address, key) := object.union(_place(address, ""), {"balanced": true, "service": key})

# A load balancer's VIP, as the named Service (or "") uses it, with the addresses that clients are given.
balancer_place(id, key, shown) := object.union(_place(ip.address(lb.vip_address), lb.vip_port_id), {
	"balanced": true,
	"balancer": id,
	"service": key,
	"shown": shown,
}) if {
	lb := loadbalancers.by_id[id]
}

# An unbound port may reserve a virtual IP, and then has its floating IP. Otherwise any port that carries it shows its network.
_virtual_place(vip) := object.union(_place(vip.address, port_id), {"node": "", "carriers": carriers}) if {
	carriers := virtual_ips.carriers(vip)
	port_id := array.flatten([virtual_ips.reserving_ports(vip), carriers, virtual_ips.node_ports(vip)])[0]
}

# The address is in a private subnet of the project, or in the cluster's pod range.
inside(address) if {
	some subnet in cloud.subnets
	ip.covers(subnet.cidr, address)
	not cloud.networks[subnet.network_id]["router:external"]
}

inside(address) if _among_pods(address)

_among_pods(address) if {
	some range in pods.cidrs[ip.family(address)].value
	ip.covers(range, address)
}

_among_pods(address) if ip.covers(pods.guessed_cidrs[ip.family(address)][0], address)

# The set of places that an address may mean, as a sender ("from") or a receiver ("to").
# The first reading that finds something stands. Projects reuse ranges, so the nodes' own networks go first.
places_at(address, role) := {_virtual_place(virtual_ips.by_address[address])} if {
	role == "to"
} else := found if {
	found := _fixed_at(address, _node_networks)
	count(found) > 0
} else := found if {
	found := {pod_place(address, name) | some range in pods.ranges_around(ip.cidr(address)); some name in pods.owners[range]}
	count(found) > 0
} else := {object.union(_behind(floating_ips.by_address[address], role), {"via": address})} if {
	floating_ips.by_address[address]
} else := found if {
	found := {_unbalanced(address, key) | some key, service in services.by_key; address in service.spec.clusterIPs}
	count(found) > 0
} else := found if {
	found := _fixed_at(address, {port.network_id | some port in cloud.ports; port.device_owner != "network:floatingip"})
	count(found) > 0
} else := {_place(address, port.id) |
	# Where a route leads decides who receives for a pair. Only a sender must be found by it.
	role == "from"
	some port in cloud.ports
	some pair in reach.may_use(port.id, address).pairs
	ip.length(pair.ip_address) > 1
}

_node_networks := {port.network_id | some ports in nodes.ports; some port in ports}

_fixed_at(address, networks) := {_held(address, port.id) |
	some network in networks
	some port in _holders(network, address)
}

# An amphora or a server may hold a VIP as a pair, beside the port that reserves it.
_holders(network, address) := reserved if {
	reserved := [port | some port in reach.holders(network, address); _is_vip(port)]
	count(reserved) > 0
} else := used if {
	used := [port | some port in reach.holders(network, address); port.device_id != ""]
	count(used) > 0
} else := reach.holders(network, address)

_is_vip(port) if virtual_ips.is_load_balancer_port(port)

_is_vip(port) if _balancers_by_port[port.id]

_balancers_by_port := {lb.vip_port_id: id | some id, lb in loadbalancers.by_id; is_string(lb.vip_port_id)}

_held(address, port_id) := object.union(balancer_place(id, "", []), {"address": address, "port_id": port_id}) if {
	id := _balancer_at(address, port_id)
} else := object.union(_place(address, port_id), {"balanced": true, "service": ""}) if {
	_is_vip(cloud.ports[port_id])
} else := _place(address, port_id)

# The ovn provider gives each additional VIP a port of its own.
_balancer_at(address, port_id) := id if {
	id := _balancers_by_port[port_id]
} else := min({id |
	_is_vip(cloud.ports[port_id])
	some id, lb in loadbalancers.by_id
	lb.vip_network_id == cloud.ports[port_id].network_id
	address in _additional_vips(lb)
})

_additional_vips(lb) := {ip.address(vip.ip_address) | some vip in lb.additional_vips}

_behind(floating, role) := _virtual_place(vip) if {
	role == "to"
	vip := virtual_ips.by_address[floating.fixed_ip_address]
	vip.network_id == cloud.ports[floating.port_id].network_id
} else := _held(floating.fixed_ip_address, floating.port_id) if {
	cloud.ports[floating.port_id]
} else := _place(floating.floating_ip_address, "")
