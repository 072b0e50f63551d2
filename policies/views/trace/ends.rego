package views.trace

import data.lib.cloud
import data.lib.ip
import data.lib.loadbalancers
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.services
import data.lib.sources

# An end gives {"places": [...]} or {"refusal": ...}.
_end(end, _) := {"places": [_outside(ip.anywhere[4]), _outside(ip.anywhere[6])]} if end.kind == "internet"

_end(end, _) := _node_end(end.name) if end.kind == "node"

_end(end, _) := _pod_end(end) if end.kind == "pod"

_end(end, _) := _service_end(end.name) if end.kind == "service"

_end(end, _) := _refusal($"{end.name} is no IP address and names no kind", end.name, candidates) if {
	end.kind == "name"
	candidates := ({"internet"} | _node_ends) | _service_ends
}

_end(end, role) := _address_end(end.name, role) if end.kind == "address"

_node_ends := {$"node/{name}" | some name, _ in nodes.by_name}

_service_ends := {$"service/{key}" | some key, _ in services.by_key}

_refusal(problem, name, candidates) := {"refusal": {"problem": problem, "name": name, "candidates": sort(candidates)}}

_place(address, port_id) := {"address": address, "port_id": port_id, "node": _node_of(port_id), "pod": false}

_outside(address) := object.union(_place(address, ""), {"outside": true})

_node_of(port_id) := object.get(_port_nodes, port_id, "")

# Two Nodes that name one server share its ports, and either name will do.
_port_nodes := object.union_n([{port.id: name | some port in ports} | some name, ports in nodes.ports])

_node_end(name) := _refusal($"there is no node {name}", $"node/{name}", _node_ends) if {
	not nodes.by_name[name]
} else := {"places": array.concat(reported, held)} if {
	held := [_place(ip.address(fixed.ip_address), port.id) | some port in nodes.ports[name]; some fixed in port.fixed_ips]
	count(held) > 0
	reported := [place | some address in nodes.internal_ips[name]; some place in held; place.address == address]
} else := _portless(name)

_portless(name) := _refusal($"node {name} has no port in this project; `check --rule 'addresses/*'` says why", "", [])

_pod_end(end) := _node_end(end.node) if {
	end.host_network
} else := {"places": places} if {
	places := [_pod_place(address, end.node) | some address in end.addresses]
	count(places) > 0
} else := _portless(end.node)

_pod_place(address, name) := object.union(_place(address, link.port_id), {"node": name, "pod": true}) if {
	link := _link(name, ip.family(address))
}

# A tunnel can carry a family that the node itself does not have.
_link(name, family) := link if {
	link := pods.link[name][family]
} else := link if {
	link := pods.primary[family][name]
} else := pods.primary[pods.node_family][name]

_service_end(key) := {"places": [_balancer_place(loadbalancers.of_service[key], key)]} if {
	is_string(loadbalancers.by_id[loadbalancers.of_service[key]].vip_address)
} else := {"places": [_unbalanced(range, key) | some range in ip.anywhere]} if {
	services.by_key[key]
} else := {"places": [_unbalanced(range, key) | some range in ip.anywhere]} if {
	sources.unknown("kubernetes.services")
} else := _refusal($"there is no Service {key}, nor any other; check --context", "", []) if {
	count(_service_ends) == 0
} else := _refusal($"service/{key} names no namespace", key, _service_ends) if {
	not contains(key, "/")
} else := _refusal($"there is no Service {key}", $"service/{key}", _service_ends)

_unbalanced(address, key) := object.union(_place(address, ""), {"balanced": true, "service": key})

_balancer_place(id, key) := object.union(_place(ip.address(lb.vip_address), lb.vip_port_id), {
	"balanced": true,
	"balancer": id,
	"service": key,
}) if {
	lb := loadbalancers.by_id[id]
}

_address_end(address, role) := _refusal($"{address} is the address of a Service, which sends nothing", "", []) if {
	role == "from"
	some place in _places_at(address, role)
	place.balanced
} else := {"places": sort(places)} if {
	places := _places_at(address, role)
	count(places) == 1
} else := _refusal($"{address} is ambiguous", "", {_candidate(place) | some place in _places_at(address, role)}) if {
	count(_places_at(address, role)) > 1
} else := _refusal($"no port or node has {address}", "", _node_ends) if {
	role == "from"
	_inside(address)
} else := {"places": [_place(address, "")]} if {
	_inside(address)
} else := {"places": [_outside(address)]}

_candidate(place) := $"node/{place.node}" if {
	place.node != ""
} else := $"port {cloud.label(port)} on network {cloud.label(network)}" if {
	port := cloud.ports[place.port_id]
	network := object.get(cloud.networks, port.network_id, {"id": port.network_id})
} else := $"service/{place.service}"

_inside(address) if {
	some subnet in cloud.subnets
	ip.covers(subnet.cidr, address)
	not cloud.networks[subnet.network_id]["router:external"]
}

_inside(address) if _among_pods(address)

_among_pods(address) if {
	some range in pods.cidrs[ip.family(address)].value
	ip.covers(range, address)
}

_among_pods(address) if ip.covers(pods.guessed_cidrs[ip.family(address)][0], address)

# The first reading of an address that finds something stands. Projects reuse ranges, so our own networks go first.
_places_at(address, role) := found if {
	found := _fixed_at(address, _our_networks)
	count(found) > 0
} else := found if {
	found := {_pod_place(address, name) | some range in pods.ranges_around(ip.cidr(address)); some name in pods.owners[range]}
	count(found) > 0
} else := found if {
	found := {object.union(place, {"via": address}) |
		some floating in input.openstack.floatingips
		floating.floating_ip_address == address
		place := _behind(floating)
	}
	count(found) > 0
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

_our_networks := {port.network_id | some ports in nodes.ports; some port in ports}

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

_is_vip(port) if port.device_owner == "Octavia"

_is_vip(port) if startswith(port.name, "ovn-lb-vip-")

_is_vip(port) if _balancers_by_port[port.id]

_balancers_by_port := {lb.vip_port_id: id | some id, lb in loadbalancers.by_id; is_string(lb.vip_port_id)}

_held(address, port_id) := _balancer_place(id, "") if {
	id := _balancers_by_port[port_id]
} else := object.union(_place(address, port_id), {"balanced": true, "service": ""}) if {
	_is_vip(cloud.ports[port_id])
} else := _place(address, port_id)

_behind(floating) := _held(floating.fixed_ip_address, floating.port_id) if {
	cloud.ports[floating.port_id]
} else := _place(floating.floating_ip_address, "")
