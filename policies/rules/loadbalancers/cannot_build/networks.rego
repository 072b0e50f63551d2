# The subnets, networks and addresses that a Service asks for.
package rules.loadbalancers.cannot_build

import data.lib.cloud
import data.lib.internal.backends
import data.lib.internal.quotas
import data.lib.internal.routers
import data.lib.internal.spelling
import data.lib.ip
import data.lib.loadbalancers
import data.lib.nodes
import data.lib.requests
import data.lib.services
import data.lib.sources
import data.lib.suggest

_faults contains _fault(key, name, "The Service asks for a subnet or network that is not there", message, advice) if {
	some key, service in _waiting
	some name, kind in _named_objects(key)
	wanted := requests.setting(service, name)
	absence := _absence(kind, wanted.value)
	message := $"{wanted.origin} names {lower(kind)} {wanted.value}, which {absence}{spelling.meant(wanted.value, _candidates(kind))}"
	advice := suggest.command($"Correct {name}. It takes an ID, not a name:", ["openstack", lower(kind), "list"])
}

_faults contains _fault(key, "subnet-on-network", "The Service's subnet is not on its network", message, advice) if {
	some key, service in _waiting
	some [subnet_key, network_key] in _pairs(key)
	subnet := requests.setting(service, subnet_key)
	network := requests.setting(service, network_key)
	cloud.subnets[subnet.value].network_id != network.value
	message := $"{subnet.origin} names subnet {subnet.value}, which is not on network {network.value} from {network.origin}"
	advice := suggest.command($"Correct {subnet_key} or {network_key}:", ["openstack", "subnet", "list", ["--network", network.value]])
}

_faults contains _fault(key, "ip-family", "The Service and its subnet have different IP families", message, advice) if {
	some key, service in _unbuilt
	requests.provider(key)
	subnet := _vip_subnet(key)
	family := service.spec.ipFamilies[0]
	family != $"IPv{subnet.ip_version}"
	message := $"it is an {family} Service, and its load balancer would be on the IPv{subnet.ip_version} subnet {cloud.label(subnet)}"
	advice := $"Name an {family} subnet in the annotations loadbalancer.openstack.org/subnet-id and member-subnet-id."
}

_faults contains object.union(fault, {"caused_by": [{"rule": "quota/subnet-addresses", "subject": cloud.ref("Subnet", subnet)}]}) if {
	some key, _ in _unbuilt
	subnet := _vip_subnet(key)
	quotas.full(subnet.id)
	fault := _fault(
		key, "subnet-full", "The subnet has no free address for the load balancer",
		$"subnet {cloud.label(subnet)} has no free address for its load balancer",
		"Free an address, or name another subnet in the annotation loadbalancer.openstack.org/subnet-id.",
	)
}

_faults contains _fault(key, "vip-address", "The Service asks for an address that it cannot have", message, advice) if {
	some key, service in _unbuilt
	not requests.public(service)
	address := ip.address(service.spec.loadBalancerIP)
	problem := _vip_problem(_vip_subnet(key), address)
	message := $"it asks for the address {address}, which {problem}"
	advice := "Set spec.loadBalancerIP to a free address of the subnet, or remove the field."
}

_faults contains _fault(key, "address-in-use", "The Service asks for a floating IP that is in use", message, advice) if {
	some key, service in _needs_floating_ip
	floating := _floating_ips[service.spec.loadBalancerIP]
	is_string(floating.port_id)
	message := $"it asks for the floating IP {floating.floating_ip_address}, which {_holder(floating.port_id)} already has"
	advice := suggest.command(
		"Remove spec.loadBalancerIP from the Service, or set it to a free floating IP. To list the free ones:",
		["openstack", "floating", "ip", "list", ["--status", "DOWN"]],
	)
}

_faults contains _fault(key, "address-unknown", "The Service asks for a floating IP that the project does not have", message, advice) if {
	some key, service in _allocating
	address := service.spec.loadBalancerIP
	message := $"it asks for the floating IP {address}, which the project does not have; by default only an admin may choose a new address"
	advice := concat(" ", [
		"Set spec.loadBalancerIP to a free floating IP of the project. For an address of a private subnet, add the annotation",
		"service.beta.kubernetes.io/openstack-internal-load-balancer=true.",
	])
}

_faults contains _fault(key, "floating-network-id", "The Service's floating network is not an external network", message, advice) if {
	some key, service in _allocating
	wanted := requests.setting(service, "floating-network-id")
	not wanted.value in _external
	problem := _not_external(wanted.value)
	meant := spelling.meant(wanted.value, [each | some each in input.openstack.external_networks])
	message := $"{wanted.origin} names network {problem}{meant}"
	advice := suggest.command("Set floating-network-id to the ID of an external network:", ["openstack", "network", "list", "--external"])
}

_faults contains _fault(key, "no-router", "No router connects the load balancer's subnet to the floating network", message, advice) if {
	some key, _ in _needs_floating_ip
	subnet := _vip_subnet(key)
	unreached := _unreached(key, subnet)
	message := $"no router connects subnet {cloud.label(subnet)} to {unreached}, so Neutron cannot attach a floating IP"
	advice := _without_router(key, subnet)
}

# Unless it is told otherwise, the controller builds on the subnet of a Node's first address.
_without_router(key, subnet) := "A load balancer cannot move. Once the Nodes list the right address first, create the Service again." if {
	not requests.setting(services.handled[key], "subnet-id")
	not requests.setting(services.handled[key], "network-id")
	requests.load_balancer(key)
	routers.of_subnet(subnet) == set()
	some attached in nodes.ports
	count(attached) > 1
	subnet.network_id in {port.network_id | some port in attached}
} else := concat(" ", [
	"Set floating-network-id to the network of the router's gateway, or give the router a gateway. If the Service needs no",
	"public address, add the annotation service.beta.kubernetes.io/openstack-internal-load-balancer=true.",
])

_named_objects(key) := object.union(
	{name: kind | _unbuilt[key]; some name, kind in _vip_settings(services.handled[key])},
	{"floating-subnet-id": "Subnet" | _needs_floating_ip[key]; _looked_up(key, "floating-subnet-id")},
)

_vip_settings(service) := {"port-id": "Port", "member-subnet-id": "Subnet"} if {
	services.annotation(service, "port-id")
} else := {"subnet-id": "Subnet", "member-subnet-id": "Subnet", "network-id": "Network"}

# The subnets of an external network belong to the operator, so a list says nothing of them.
_looked_up(key, name) if sources.gone("Subnet", requests.setting(services.handled[key], name).value)

# Another project may share a subnet or a network, and then only reading its ID shows it.
_absence(kind, id) := "does not exist" if {
	sources.gone(kind, id)
} else := $"is not among the project's {lower(kind)}s" if {
	sources.complete($"openstack.{lower(kind)}s")
	sources.lookup(kind, id) == "not-tried"
	not _listed(kind, id)
}

_candidates(kind) := {"Subnet": cloud.subnets, "Network": cloud.networks, "Port": {}}[kind]

_listed("Subnet", id) if cloud.subnets[id]

_listed("Network", id) if cloud.networks[id]

_listed("Network", id) if id in _external

_listed("Port", id) if cloud.ports[id]

_pairs(key) := array.concat(
	[["subnet-id", "network-id"] | _unbuilt[key]],
	[["floating-subnet-id", "floating-network-id"] | _needs_floating_ip[key]],
)

# With no subnet or network named anywhere, the controller takes the subnet of a Node.
_vip_subnet(key) := subnet if {
	subnet := cloud.subnets[loadbalancers.by_id[requests.load_balancer(key)].vip_subnet_id]
} else := subnet if {
	not services.annotation(services.handled[key], "port-id")
	subnet := cloud.subnets[requests.setting(services.handled[key], "subnet-id").value]
} else := cloud.subnets[min(ids)] if {
	service := services.handled[key]
	[name | some name in ["port-id", "subnet-id", "network-id"]; requests.setting(service, name)] == []
	requests.config_read
	ids := _node_subnets(backends.family(service))
	count(ids) == 1
}

_node_subnets(family) := {fixed.subnet_id |
	some name in backends.eligible
	address := backends.address(name, family)
	some port in nodes.ports[name]
	some fixed in port.fixed_ips
	fixed.ip_address == address
}

_vip_problem(subnet, address) := $"is not in subnet {cloud.label(subnet)} ({subnet.cidr})" if {
	not ip.covers(subnet.cidr, address)
} else := $"{_holder(min(holders))} already has" if {
	holders := {port.id | some port in cloud.ports; {"subnet_id": subnet.id, "ip_address": address} in port.fixed_ips}
	count(holders) > 0
}

# The waiting Services that want a floating IP and have none.
_needs_floating_ip := {key: service |
	some key, service in _waiting
	requests.public(service)
	sources.complete("openstack.floatingips")
	[address | some address in loadbalancers.floating_ips[requests.load_balancer(key)]] == []
}

# Those of them that do not name a floating IP of the project, so that the controller creates one.
_allocating := {key: service |
	some key, service in _needs_floating_ip
	not _floating_ips[object.get(service.spec, "loadBalancerIP", "")]
}

_floating_ips := {address: found[0] |
	some address in {floating.floating_ip_address | some floating in input.openstack.floatingips}
	found := [floating | some floating in input.openstack.floatingips; floating.floating_ip_address == address]
}

_holder(port_id) := $"Service {min(keys)}" if {
	keys := {key | some id, lb in loadbalancers.by_id; lb.vip_port_id == port_id; some key in loadbalancers.users[id]}
	count(keys) > 0
} else := $"load balancer {min(names)}" if {
	names := {cloud.label(lb) | some lb in loadbalancers.by_id; lb.vip_port_id == port_id}
	count(names) > 0
} else := $"port {label}" if {
	label := cloud.label(cloud.ports[port_id])
} else := $"port {port_id}"

_not_external(id) := $"{cloud.label(cloud.networks[id])} ({id}), which is not an external network" if {
	cloud.networks[id]["router:external"] == false
} else := $"{id}, which does not exist" if {
	sources.gone("Network", id)
} else := $"{id}, which is not among the external networks" if sources.complete("openstack.external_networks")

_external := {network.id | some network in input.openstack.external_networks}

# The external networks of a subnet's routers. Undefined if a router may be out of sight.
_gateways(subnet) := {router.external_gateway_info.network_id | some router in found} if found := routers.of_subnet(subnet)

_unreached(key, subnet) := "an external network" if {
	count(_gateways(subnet)) == 0
} else := $"the floating network {network}" if {
	gateways := _gateways(subnet)
	network := _floating_network(key)
	not network in gateways
} else := $"the floating network {network}, which the cloud controller chose because floating-network-id is not set" if {
	not requests.setting(services.handled[key], "floating-network-id")
	requests.classes
	network := _refused_network(key)
} else := $"the floating network {network}" if network := _refused_network(key)

# Where the routers or the controller's choice are out of sight, Neutron's refusal shows them.
_refused_network(key) := regex.find_all_string_submatch_n(`External network (\S+) is not reachable from subnet`, last.message, 1)[0][1] if {
	failures := requests.failures(services.handled[key])
	last := failures[count(failures) - 1]
}

_floating_network(key) := network if {
	network := _floating_ips[services.handled[key].spec.loadBalancerIP].floating_network_id
} else := network if {
	network := requests.setting(services.handled[key], "floating-network-id").value
	network in _external
}
