# What one more node takes. Each need is {name, free, each, advice}.
package rules.capacity.add_nodes

import data.lib.cloud
import data.lib.flows
import data.lib.internal.quotas
import data.lib.ip
import data.lib.nodes
import data.lib.pods
import data.lib.routing
import data.lib.sources

# A worker of the most common size, and of the larger size where two are as common.
_worker := chosen if {
	[_, _, chosen] := max([[count(names), size, min(names)] |
		some size in {_size(name) | some name in _workers}
		names := {name | some name in _workers; _size(name) == size}
	])
}

_workers := found if {
	found := object.keys(nodes.server) - flows.control_plane
	found != set()
} else := object.keys(nodes.server)

_size(name) := [_flavor(name).vcpus, _flavor(name).ram] if {
	_flavor(name)
} else := [0, 0]

_flavor(name) := nodes.server[name].flavor if {
	nodes.server[name].flavor.vcpus
} else := [flavor | some flavor in input.openstack.flavors; flavor.id == nodes.server[name].flavor.id][0]

_ports := object.get(nodes.ports, _worker, [])

_attached := {volume.id | some volume in nodes.server[_worker]["os-extended-volumes:volumes_attached"]}

# A PersistentVolume follows its pod, so a new node does not bring one more.
_own_volumes := [volume |
	some volume in input.openstack.volumes
	volume.id in _attached
	not volume.metadata["cinder.csi.openstack.org/cluster"]
]

_amounts := object.union(_typed_amounts, {
	"instances": 1, "cores": _size(_worker)[0], "ram": _size(_worker)[1], "port": count(_ports),
	"floatingip": count([1 | some address in input.openstack.floatingips; some port in _ports; address.port_id == port.id]),
	"volumes": count(_own_volumes), "gigabytes": sum([volume.size | some volume in _own_volumes]),
	"member": _memberships,
})

# A new node joins each pool that its sibling is in. Octavia refuses a whole update once the quota is full.
_memberships := count([1 |
	quotas.room("member")
	addresses := {fixed.ip_address | some port in _ports; some fixed in port.fixed_ips}
	some member in input.openstack.members
	member.address in addresses
])

# Cinder also counts each volume against the quotas of its type.
_typed_amounts := object.union_n([{$"volumes_{type}": count(sizes), $"gigabytes_{type}": sum(sizes)} |
	some type in {volume.volume_type | some volume in _own_volumes}
	sizes := [volume.size | some volume in _own_volumes; volume.volume_type == type]
])

_needs contains {"name": $"the quota {name}", "free": quotas.room(name), "each": each, "advice": advice} if {
	some name, each in _amounts
	advice := $"Ask the cloud's operator to raise the quota {name} to {_taken(name) + each * _wanted}."
}

_needs contains {"name": name, "free": found.size - found.used, "each": each, "advice": advice} if {
	some id in {fixed.subnet_id | some port in _ports; some fixed in port.fixed_ips}
	found := quotas.addresses(id)
	each := count([1 | some port in _ports; some fixed in port.fixed_ips; fixed.subnet_id == id])
	name := $"the addresses of subnet {cloud.label(cloud.subnets[id])}"
	advice := $"Widen the allocation pools of subnet {cloud.label(cloud.subnets[id])}, or put the new nodes on another subnet."
}

_needs contains {"name": $"the IPv{family} pod ranges", "free": total - taken, "each": 1, "advice": advice} if {
	some family, known in pods.cidrs
	length := ip.length([range | some range in pods.ranges[_worker]; ip.family(range) == family][0])

	# More than a million ranges are as good as no limit.
	total := sum([bits.lsh(1, min([20, length - ip.length(cidr)])) | some cidr in known.value; ip.length(cidr) <= length])
	taken := count(pods.family_ranges[family])
	advice := $"Give the cluster a wider IPv{family} pod range than {concat(", ", known.value)}, or give each node a smaller one."
}

_needs contains {"name": name, "free": routing.limit - count(router.routes), "each": each, "advice": advice} if {
	some id in routing.routers
	router := cloud.routers[id]

	# A router that holds more routes than the assumed limit shows that the limit was raised.
	count(router.routes) <= routing.limit
	each := count([1 | some range in pods.ranges[_worker]; ip.family(range) in pods.routed])
	name := $"the routes of router {cloud.label(router)}"
	advice := "Ask the cloud's operator to raise max_routes. If it is higher already, set the parameter limit of routes/headroom."
}

_needs contains {"name": $"the size of server group {group.name}", "free": free, "each": 1, "advice": advice} if {
	some group in _server_groups
	free := _group_size_limit - count(group.members)
	advice := $"Ask the cloud's operator to raise the quota server_group_members to {count(group.members) + _wanted}."
}

notices contains $"Server group {group.name} puts each server on a host of its own, and the number of hosts cannot be seen." if {
	_wanted
	some group in _server_groups
	"anti-affinity" in array.flatten([object.get(group, "policy", ""), object.get(group, "policies", [])])
}

_group_size_limit := min({quota.limit | some quota in input.openstack.compute_quotas; quota.id == "server_group_members"; quota.limit > 0})

_server_groups := [group | some group in input.openstack.server_groups; nodes.server_id[_worker] in group.members]

_taken(name) := quotas.by_name[name].used + quotas.by_name[name].reserved

_unknown contains sources.problem(source) if {
	some source in ["openstack.compute_quotas", "openstack.network_quotas", "openstack.floatingips"]
	sources.unknown(source)
}

_unknown contains sources.problem(source) if {
	_attached != set()
	some source in ["openstack.volumes", "openstack.volume_quotas"]
	sources.unknown(source)
}

# No server group can hold more servers than the project has.
_unknown contains sources.problem("openstack.server_groups") if {
	sources.unknown("openstack.server_groups")
	count(cloud.servers) + _wanted > _group_size_limit
}

_unknown contains $"Nova shows a limit of 0 for {name} although some are in use, which may mean no limit" if some name in quotas.unclear

_unknown contains $"the flavor of node {_worker} is not known, so cores and RAM were not checked" if not _flavor(_worker)

_unknown contains $"the cluster's whole IPv{family} pod range is not known; pass --cluster-cidr" if {
	some range in pods.ranges[_worker]
	family := ip.family(range)
	not pods.cidrs[family]
}

_unknown contains reason if {
	not routing.unneeded
	some reason in routing.doubts
}
