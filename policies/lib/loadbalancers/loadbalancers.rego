# METADATA
# title: Load balancers joined to their parts and Services
# description: These are plain joins. `lib.ownership` says which cluster a load balancer belongs to.
package lib.loadbalancers

import data.lib.formats
import data.lib.lifecycle
import data.lib.services

# METADATA
# description: Load balancers by ID.
by_id := {lb.id: lb | some lb in input.openstack.loadbalancers}

# METADATA
# description: The array of listeners of each load balancer, by its ID.
listeners := {id: object.get(_listeners, id, []) | some id, _ in by_id}

# Grouping by a key that has no entry scans the whole list, so only the keys that occur are grouped.
_listeners := {id: found |
	some id in {listener.loadbalancers[0].id | some listener in input.openstack.listeners}
	found := [listener | some listener in input.openstack.listeners; listener.loadbalancers[0].id == id]
}

# METADATA
# description: The array of pools of each load balancer, by its ID.
pools := {id: object.get(_pools, id, []) | some id, _ in by_id}

_pools := {id: found |
	some id in {pool.loadbalancers[0].id | some pool in input.openstack.pools}
	found := [pool | some pool in input.openstack.pools; pool.loadbalancers[0].id == id]
}

# METADATA
# description: The array of members of each pool, by its ID.
members := {id: object.get(_members, id, []) | some id, _ in _pool_by_id}

_members := {id: found |
	some id in {member.pool_id | some member in input.openstack.members}
	found := [member | some member in input.openstack.members; member.pool_id == id]
}

# METADATA
# description: The array of floating IPs on each load balancer's VIP port, by its ID.
floating_ips := {id: object.get(_floating_ips, lb.vip_port_id, []) | some id, lb in by_id}

_floating_ips := {id: found |
	some id in {address.port_id | some address in input.openstack.floatingips; address.port_id != null}
	found := [address | some address in input.openstack.floatingips; address.port_id == id]
}

# METADATA
# description: |
#   The ID of the load balancer that each Service of `services.handled` uses, where it exists. The Service names it
#   in its annotation or, under an old controller, shows the address of a load balancer named after it.
of_service := {key: _used_by(key) | some key, _ in services.handled}

# METADATA
# description: The set of Services that use each load balancer, by its ID.
users := {id: object.get(_users, id, set()) | some id, _ in by_id}

_users := {id: found |
	some id in {used | some used in of_service}
	found := {key | some key, used in of_service; used == id}
}

# METADATA
# description: |
#   For each Service in `of_service`, an array of {"port", "listener", "pool"}, where port is an entry of `spec.ports`.
#   The listener and the pool are null where they are missing.
backends := {key: [_backend(id, port) | some port in services.handled[key].spec.ports] | some key, id in of_service}

# METADATA
# description: What each load balancer that a Service or Ingress controller made says of itself, as `lib.formats` parses it.
origin := {id: formats.load_balancer(lb) | some id, lb in by_id}

# METADATA
# description: The set of IDs of the load balancers that a controller made for each "namespace/name", in any cluster.
made_for := {key: ids |
	some key in {parsed.key | some parsed in origin}
	ids := {id | some id, parsed in origin; parsed.key == key}
}

# METADATA
# description: The set of IDs of the load balancers of each name.
by_name := {name: ids |
	some name in {lb.name | some lb in by_id}
	ids := {lb.id | some lb in input.openstack.loadbalancers; lb.name == name}
}

# METADATA
# description: When Octavia last changed a load balancer or a part of one.
changed_at(resource) := resource.updated_at if {
	is_string(resource.updated_at)
} else := resource.created_at

# METADATA
# description: The finding as it stands, or as info with no actions while Octavia is at work within the grace period.
once_settled(id, finding) := lifecycle.in_transition("Octavia is still working on the load balancer", finding) if {
	startswith(by_id[id].provisioning_status, "PENDING_")
	lifecycle.recent(changed_at(by_id[id]))
} else := finding

# METADATA
# description: A load balancer as a finding's subject or an action's target.
ref(id) := {"kind": "LoadBalancer", "id": id, "name": by_id[id].name}

_pool_by_id := {pool.id: pool | some pool in input.openstack.pools}

_used_by(key) := id if {
	id := services.annotation(services.handled[key], "load-balancer-id")
	by_id[id]
}

_used_by(key) := min(ids) if {
	service := services.handled[key]
	not services.annotation(service, "load-balancer-id")
	legacy := formats.legacy_name(service)
	ids := {id |
		some entry in service.status.loadBalancer.ingress
		some id in at_address[entry.ip]
		_named_after(by_id[id].name, key, legacy)
	}
}

_named_after(name, _, legacy) if name == legacy

_named_after(name, key, _) if formats.name(name).key == key

_addresses := [[address, id] |
	some id, lb in by_id
	some address in ({lb.vip_address} | {floating.floating_ip_address | some floating in floating_ips[id]})
]

# METADATA
# description: The set of IDs of the load balancers that have each address, as a VIP or a floating IP.
at_address := {address: ids |
	some [address, _] in _addresses
	ids := {entry[1] | some entry in _addresses; entry[0] == address}
}

_backend(id, port) := {"port": port, "listener": listener, "pool": pool} if {
	some listener in listeners[id]
	listener.protocol_port == port.port
	_transport(listener.protocol) == object.get(port, "protocol", "TCP")
	pool := object.get(_pool_by_id, listener.default_pool_id, null)
} else := {"port": port, "listener": null, "pool": null}

_transport(protocol) := protocol if {
	protocol in {"UDP", "SCTP"}
} else := "TCP"
