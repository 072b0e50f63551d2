# The project's quotas in Neutron, Nova, Cinder and Octavia, and the free addresses of its subnets.

# METADATA
# custom:
#   optional: [openstack.*]
package lib.internal.quotas

import data.lib.cloud
import data.lib.ip
import data.lib.suggest

# The quotas that have a limit and matter to a cluster, by name, each as
# {id, limit, used, reserved, noun, effect, command, option}. The command raises the limit with that option.
by_name := {quota.id: object.union(quota, kind) |
	some [service, quota] in _all
	quota.limit >= 0
	quota.used >= 0
	not quota.id in unclear
	kind := _kind(service, quota.id)
}

# Nova shows 0 for a unified limit that is not registered, and does not enforce it. A frozen project looks the same.
unclear := {quota.id | some quota in input.openstack.compute_quotas; quota.limit == 0; quota.used > 0}

# How many more fit. Undefined for a quota with no limit.
room(name) := max([0, (by_name[name].limit - by_name[name].used) - by_name[name].reserved])

# An array with a phrase for each quota that lacks room for the amounts, which are given by the quota's name.
shortages(amounts) := [{"quota": name, "text": text, "advice": advice(name, amount)} |
	some name, amount in amounts
	room(name) < amount
	text := $"the quota {name} has room for {room(name)} more {by_name[name].noun}, and {amount} {_verb(amount)} needed"
]

ref(name) := {"kind": "Quota", "id": name, "name": name}

# The links from a finding to the findings on the quotas in an array from `shortages`.
links(found) := [{"rule": "quota/headroom", "subject": ref(shortage.quota)} | some shortage in found]

# The advice for a quota that is used up, with the command that doubles it, or that makes room for an amount.
advice(name, amount) := suggest.command("Delete what you do not need, or ask an administrator to run:", command) if {
	quota := by_name[name]
	taken := quota.used + quota.reserved
	raised := max([2, taken * 2, quota.limit * 2, taken + amount])
	command := array.concat(quota.command, [[quota.option, raised], "--", input.cloud.project_id])
}

# The addresses in the allocation pools of an IPv4 subnet, as {"size", "used"}. Ports out of sight use more.
addresses(subnet_id) := {"size": pool_size(subnet_id), "used": used} if {
	used := count([1 |
		some address in _held[subnet_id]
		number := _number(address)
		some [low, high] in _pools(subnet_id)
		number >= low
		number <= high
	])
}

pool_size(subnet_id) := size if {
	size := sum([length | some [low, high] in _pools(subnet_id); length := (high - low) + 1])
	size > 0
}

_pools(subnet_id) := [[_number(pool.start), _number(pool.end)] | some pool in cloud.subnets[subnet_id].allocation_pools]

# At least this many addresses of a subnet are in use, in its allocation pools or outside them.
held(subnet_id) := count(object.get(_held, subnet_id, []))

full(subnet_id) if addresses(subnet_id).used >= addresses(subnet_id).size

_verb(amount) := "is" if {
	amount == 1
} else := "are"

_number(address) := (((((parts[0] * 256) + parts[1]) * 256) + parts[2]) * 256) + parts[3] if {
	ip.family(address) == 4
	parts := [to_number(part) | some part in split(address, ".")]
}

_fixed := [fixed | some port in input.openstack.ports; some fixed in port.fixed_ips]

_held := {id: found |
	some id in {fixed.subnet_id | some fixed in _fixed}
	found := [fixed.ip_address | some fixed in _fixed; fixed.subnet_id == id]
}

_all := array.flatten([
	[["network", quota] | some quota in input.openstack.network_quotas],
	[["compute", quota] | some quota in input.openstack.compute_quotas],
	[["volume", quota] | some quota in input.openstack.volume_quotas],
	[["loadbalancer", quota] | some quota in input.openstack.loadbalancer_quotas],
])

_kind(service, id) := {"noun": noun, "effect": effect, "command": _command(service), "option": $"--{flag}"} if {
	[noun, flag, effect] := _kinds[service][id]
} else := {"noun": $"{noun} of type {type}", "effect": effect, "command": command, "option": $"--{flag}"} if {
	service == "volume"
	[_, base, type] := regex.find_all_string_submatch_n(`^(volumes|gigabytes|snapshots)_(.+)$`, id, 1)[0]
	[noun, flag, effect] := _kinds.volume[base]
	command := array.concat(_command(service), [["--volume-type", type]])
}

_command(service) := array.flatten(["openstack", ["loadbalancer" | service == "loadbalancer"], "quota", "set"])

# A running cluster makes no more networks, subnets or routers. Nova still reports quotas for what Neutron now counts.
_kinds := {
	"network": {
		"port": ["ports", "ports", "new nodes and load balancers fail"],
		"security_group": ["security groups", "secgroups", "a Service that needs a security group fails"],
		"security_group_rule": ["security group rules", "secgroup-rules", "no port can be opened"],
		"floatingip": ["floating IPs", "floating-ips", "a new Service gets no public address"],
	},
	"compute": {
		"instances": ["instances", "instances", "nodes cannot be added or replaced"],
		"cores": ["cores", "cores", "nodes cannot be added or replaced"],
		"ram": ["MiB of RAM", "ram", "nodes cannot be added or replaced"],
		"server_groups": ["server groups", "server-groups", "a new pool of nodes gets no server group"],
	},
	"volume": {
		"volumes": ["volumes", "volumes", "new claims stay pending"],
		"gigabytes": ["GiB of volumes", "gigabytes", "new claims stay pending and volumes cannot grow"],
		"snapshots": ["volume snapshots", "snapshots", "new volume snapshots fail"],
		"backups": ["volume backups", "backups", "new volume backups fail"],
		"backup_gigabytes": ["GiB of volume backups", "backup-gigabytes", "new volume backups fail"],
	},
	"loadbalancer": {
		"load_balancer": ["load balancers", "loadbalancer", "a new Service stays pending"],
		"listener": ["listeners", "listener", "no port can be added to a Service"],
		"pool": ["pools", "pool", "no port can be added to a Service"],
		"member": ["pool members", "member", "new nodes get no traffic and a new Service stays pending"],
		"health_monitor": ["health monitors", "healthmonitor", "a new Service with a health monitor stays pending"],
	},
}
