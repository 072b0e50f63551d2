# The rules of Cluster API's managed groups, as the OpenStackCluster spells them. The advice and the patch both come from here.
# METADATA
# custom:
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
package lib.internal.managed_rules

import data.lib.cloud
import data.lib.installers
import data.lib.internal.provisioning
import data.lib.ip
import data.lib.machines
import data.lib.nodes
import data.lib.reach

# The IDs of the nodes' managed groups, by role.
groups := object.filter(machines.managed_groups, {"controlplane", "worker"})

# Magnum's driver writes the OpenStackCluster, and would take a new entry out again.
writable if {
	count(groups) > 0
	not installers.name == "magnum-cluster-api"
}

# The list under spec.managedSecurityGroups whose entries reach just these groups.
field(group_ids) := _for_all if {
	group_ids == {id | some id in groups}
} else := min({name | some role, name in _for_role; group_ids == {groups[role]}})

# The entries that the OpenStackCluster has in one of those lists.
listed(name) := [each | some each in machines.openstack_cluster.spec.managedSecurityGroups[name]]

# The entries that reach a managed group.
declared(group_id) := array.flatten([listed(name) | some role, id in groups; id == group_id; some name in [_for_all, _for_role[role]]])

# The entry for a rule, which has Neutron's fields. `beside` has all the rules that are added together.
entry(rule, beside) := object.union_n([fields, remote, {"name": _name(fields, remote)}]) if {
	fields := _fields(rule)
	remote := _remote(rule.remote_ip_prefix, {other.remote_ip_prefix | some other in beside; _fields(other) == fields})
}

# The rules that the provider makes from an entry, with Neutron's fields.
made_from(found) := {object.union_n([traffic, remote, object.filter(found, {"description"})]) |
	traffic := {neutron: found[name] | some [name, neutron] in traffic_fields}
	some remote in array.concat(
		[{"remote_ip_prefix": range} | range := found.remoteIPPrefix],
		[{"remote_group_id": groups[role]} | some role in found.remoteManagedGroups],
	)
}

# The IDs of the servers of our Machines that have no Node yet. At first only the provider's objects name such a server.
joining_servers := {id |
	some key, machine in machines.by_key
	machine.node_ref == ""
	some id in ({machine.server_id} | {part.object.status.instanceID | some part in provisioning.parts(key)})
	id != ""
	not nodes.of_server[id]
}

# Two entries make the same rules.
same(one, other) if _meaning(one) == _meaning(other)

# The group has no rule that the provider will delete at its next sync.
settled(group_id) if {
	group_id in groups
	every rule in cloud.groups[group_id].security_group_rules {
		_kept(group_id, rule)
	}
}

# The fields of an entry that say which traffic it admits, in the order in which people read them, with Neutron's names.
traffic_fields := [
	["direction", "direction"], ["etherType", "ethertype"], ["protocol", "protocol"],
	["portRangeMin", "port_range_min"], ["portRangeMax", "port_range_max"],
]

_for_all := split(machines.node_rules_field, ".")[2]

_for_role := {"controlplane": "controlPlaneNodesSecurityGroupRules", "worker": "workerNodesSecurityGroupRules"}

_fields(rule) := {name: rule[neutron] | some [name, neutron] in traffic_fields; rule[neutron] != null}

_meaning(found) := object.remove(object.union({"etherType": "IPv4"}, found), {"name", "description"})

# Machines come and go, so their addresses last only as their groups. A wider range stays as it is, or the entry would admit less.
_remote(range, ranges) := {"remoteManagedGroups": sort(roles)} if {
	family := ip.family(range)
	of_machines := {each | some each in ranges; _only_members(each, object.keys(groups))}
	range in of_machines
	roles := {role | some role, id in groups; _has_each_server(of_machines, id, family)}
	_only_members(range, roles)
} else := {"remoteIPPrefix": range}

_only_members(range, roles) if {
	# No group has more addresses than this, so a wider range needs no look at the members.
	ip.address_length[ip.family(range)] - ip.length(range) < 16
	addresses := [ip.cidr(fixed.ip_address) |
		some role in roles
		some port in reach.members[groups[role]]
		some fixed in port.fixed_ips
		ip.family(fixed.ip_address) == ip.family(range)
	]
	ip.outside([ip.cidr(range)], addresses, 1) == []
}

_has_each_server(ranges, group_id, family) if {
	servers := {port.device_id | some port in reach.members[group_id]} - joining_servers
	count(servers) > 0
	servers == servers & {port.device_id |
		some port in reach.members[group_id]
		some fixed in port.fixed_ips
		ip.family(fixed.ip_address) == family
		some range in ranges
		ip.covers(range, fixed.ip_address)
	}
}

_name(fields, remote) := trim(regex.replace(lower(concat(" ", words)), `[^a-z0-9]+`, "-"), "-") if {
	words := array.flatten([
		[fields.direction, object.get(fields, "protocol", "all protocols")],
		[$"{port}" | some port in {number | some number in object.filter(fields, {"portRangeMin", "portRangeMax"})}],
		[range | range := remote.remoteIPPrefix],
		[concat(" ", array.concat(roles, [fields.etherType])) | roles := remote.remoteManagedGroups],
	])
}

# The provider's own rules. Anyone can copy a description, so the traffic and the remote must fit too.
_kept(_, rule) if {
	rule.direction == "ingress"
	own := _providers_rules[rule.description]
	[rule.protocol, rule.port_range_min, rule.port_range_max] in own.traffic
	_remote_of(rule) in own.remotes
}

# Neutron starts a group with these, and the provider wants them too.
_kept(_, rule) if [rule.direction, rule.protocol, rule.remote_ip_prefix, rule.remote_group_id] == ["egress", null, null, null]

_kept(group_id, rule) if {
	some found in declared(group_id)
	object.filter(_meaning(found), {name | some [name, _] in traffic_fields}) == _fields(rule)
	object.get(found, "remoteIPPrefix", null) == rule.remote_ip_prefix
	rule.remote_group_id in _remote_ids(found)
}

_providers_rules := {
	"Etcd": {"traffic": [["tcp", 2379, 2380]], "remotes": _managed_ids},
	"Kubelet API": {"traffic": [["tcp", 10250, 10250]], "remotes": _managed_ids},
	"SSH": {"traffic": [["tcp", 22, 22]], "remotes": _managed_ids},
	"In-cluster Ingress": {"traffic": [[null, null, null] | _spec.managedSecurityGroups.allowAllInClusterTraffic], "remotes": _managed_ids},
	"Kubernetes API": {"traffic": [["tcp", 6443, 6443]], "remotes": {"anyone"}},
	"Additional port": {"traffic": [["tcp", port, port] | some port in _additional_ports], "remotes": {"anyone"}},
	"Node Port Services": {
		"traffic": [["tcp", 30000, 32767], ["udp", 30000, 32767]],
		"remotes": union({_managed_ids, {"anyone"}, {subnet.cidr | some subnet in machines.openstack_cluster.status.network.subnets}}),
	},
}

_spec := machines.openstack_cluster.spec

_managed_ids := {id | some id in machines.managed_groups}

_additional_ports := {port |
	some path in [["apiServerLoadBalancer"], ["apiServer", "managedLoadBalancer"]]
	some port in object.get(_spec, path, {}).additionalPorts
}

_remote_of(rule) := remote if {
	[remote] := [each | some each in object.filter(rule, {"remote_ip_prefix", "remote_group_id", "remote_address_group_id"}); each != null]
} else := "anyone"

_remote_ids(found) := {machines.managed_groups[role] | some role in found.remoteManagedGroups} if {
	count(found.remoteManagedGroups) > 0
} else := {object.get(found, "remoteGroupID", null)}
