package lib.internal.owners.uses

import data.lib.cloud
import data.lib.formats
import data.lib.ip
import data.lib.machines

floating_ips := {found.id: found | some found in input.openstack.floatingips}

# The objects that ask for a floating IP or show it, as `mentions` gives them.
of_address(found) := mentions(found.floating_ip_address) | mentions(found.id)

# The floating IP is attached to nothing, and nothing asks for it.
unused_address(found) if {
	found.port_id == null
	count([1 | some _ in found.port_forwardings]) == 0
	count(of_address(found)) == 0
}

# Why a port is in use. Undefined if it is not.
port(found) := $"it is in use by {trim_space($"{found.device_owner} {found.device_id}")}" if {
	[found.device_owner, found.device_id] != ["", ""]
} else := "it is the parent of a trunk" if {
	is_object(object.get(found, "trunk_details", null))
} else := "a machine refers to it" if {
	found.id in machines.referred_ports
} else := "it has a load balancer's VIP or a floating IP" if {
	found.id in _ports_with_addresses
} else := $"it reserves the address of a server's allowed address pair {min(pairs)}" if {
	# A pair for a whole subnet or more says little about one address. That is only a reason to keep the port.
	pairs := {range | some range in covering_pairs(found); some fixed in found.fixed_ips; _narrower_than_subnet(range, fixed)}
	count(pairs) > 0
}

# Why a port that a person made keeps an address in use. The routes and members of a deleted node name Cluster API's ports too.

# METADATA
# custom:
#   optional: [openstack.routers, openstack.members]
reserved_address(found) := $"{min(users)} has its address" if {
	not formats.cluster_api(found.description)
	users := {user |
		some fixed in found.fixed_ips
		some user in (object.get(_address_users, fixed.ip_address, set()) | {each.text | some each in mentions(fixed.ip_address)})
	}
	count(users) > 0
}

# A machine's ports are made before its server, and old providers do not record them.
awaited_port(found) if regex.replace(found.name, `-[^-]+$`, "") in _machines_without_server

# The allowed address pairs of bound ports that cover one of this port's addresses.
# An unbound port often only reserves an address that servers share, as with keepalived or MetalLB.
covering_pairs(found) := {range |
	some fixed in found.fixed_ips
	some range in ip.around(_pair_index[found.network_id], fixed.ip_address)
}

_address_users_entries contains [word, label] if {
	some noun, resources in {"router": cloud.routers, "subnet": cloud.subnets, "member": [each | some each in input.openstack.members]}
	some resource in resources
	label := $"{noun} {cloud.label(resource)}"
	some word in _identifiers_in(object.remove(resource, {"allocation_pools"}))
}

_address_users_entries contains [word, label] if {
	some node in input.kubernetes.nodes
	some word in _identifiers_in(node)
	label := _label("Node", node)
}

_address_users := {key: values |
	some key in {entry[0] | some entry in _address_users_entries}
	values := {entry[1] | some entry in _address_users_entries; entry[0] == key}
}

_ports_with_addresses := {lb.vip_port_id | some lb in input.openstack.loadbalancers} | {found.port_id | some found in floating_ips}

_narrower_than_subnet(range, fixed) if {
	ip.covers(range, fixed.ip_address)
	not _covers_subnet(range, fixed.subnet_id)
}

_covers_subnet(range, id) if ip.covers(range, cloud.subnets[id].cidr)

_pairs_entries contains [found.network_id, ip.cidr(pair.ip_address)] if {
	some found in input.openstack.ports
	found.device_id != ""
	some pair in found.allowed_address_pairs
}

_pairs := {key: values |
	some key in {entry[0] | some entry in _pairs_entries}
	values := {entry[1] | some entry in _pairs_entries; entry[0] == key}
}

_pair_index := {network: ip.index(ranges) | some network, ranges in _pairs}

_machines_without_server := {resource.metadata.name | some resource in input.kubernetes.openstackmachines; not resource.spec.providerID}
