# The servers behind the members of each pool and load balancer.

# METADATA
# custom:
#   optional: [openstack.servers]
package lib.internal.pool_members

import data.lib.cloud
import data.lib.internal.occupants
import data.lib.ip
import data.lib.loadbalancers

# A member without a subnet is reached from the subnet of its load balancer's VIP.
in_subnet_of(lb, member) := object.union(member, {"subnet_id": _first(member.subnet_id, lb.vip_subnet_id)})

# The set of live servers among the members of each pool, by its ID.
servers := {pool.id: found |
	some id, pools in loadbalancers.pools
	vip_subnet := loadbalancers.by_id[id].vip_subnet_id
	some pool in pools
	found := union({_servers_among(_first(kind.subnet_id, vip_subnet), addresses) |
		some kind, addresses in addresses_by_kind[pool.id]
	})
}

_servers_among(subnet, addresses) := {server | some address in addresses; some server in occupants.servers_at(subnet, address)}

# The set of addresses in each pool, by its ID and then by what those members have in common:
# {subnet_id, protocol_port, monitor_port, weight, admin_state_up}. Pools repeat the same nodes, so a function of such a set runs once.
addresses_by_kind := {id: _by_kind(found, kinds) |
	some id, found in loadbalancers.members
	kinds := {object.filter(member, _in_common) | some member in found}
}

_in_common := {"subnet_id", "protocol_port", "monitor_port", "weight", "admin_state_up"}

_by_kind(found, kinds) := {min(kinds): {member.address | some member in found}} if {
	count(kinds) == 1
} else := {kind: {member.address | some member in found; object.filter(member, _in_common) == kind} |
	some kind in kinds
}

# The set of live servers among the members of each load balancer, by its ID.
live := {id: union({servers[pool.id] | some pool in pools}) | some id, pools in loadbalancers.pools}

# For each load balancer whose members are all dead, the set of networks that they were on.
# It holds "" for an address that is in no subnet in sight, and so not proven dead.
dead_on := {id: networks |
	some id, found in live
	count(found) == 0
	networks := {_network(member, loadbalancers.by_id[id]) |
		some pool in loadbalancers.pools[id]
		some member in loadbalancers.members[pool.id]
	}
	count(networks) > 0
}

_network(member, lb) := subnet.network_id if {
	subnet := cloud.subnets[_first(member.subnet_id, lb.vip_subnet_id)]
	_on_network(subnet.network_id, member.address)
} else := ""

_first(id, fallback) := id if {
	is_string(id)
} else := fallback

_on_network(network, address) if {
	some id in cloud.networks[network].subnets
	ip.covers(cloud.subnets[id].cidr, address)
}
