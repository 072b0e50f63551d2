# Why a Machine gets no server. Each cause is {"text", "advice", "links"}.
package rules.machines.not_ready

import data.lib.cloud
import data.lib.internal.provisioning
import data.lib.internal.quotas
import data.lib.internal.specs
import data.lib.machines
import data.lib.nodes
import data.lib.sources
import data.lib.suggest
import data.lib.symptom

_causes(key, holder, []) := causes if {
	causes := array.flatten([_login_of(key, holder), _waits_for(key), specs.causes(holder)])
	causes != []
} else := causes if {
	not _is_refused_otherwise(holder)
	causes := array.flatten([_over_quota(key), _full_subnets(key), _full_group(key)])
	causes != []
} else := _quota_raised(key, holder)

_causes(_, _, [server]) := [{"text": text, "advice": advice, "links": []} |
	contains(server.fault.message, "No valid host")
	some group in input.openstack.server_groups
	server.id in group.members
	"anti-affinity" in _policies(group)
	text := $"its server group {cloud.label(group)} needs a separate host for each of {count(group.members)} servers"
	advice := "If the cloud has too few hosts, use a server group with the policy soft-anti-affinity."
]

_login_of(key, holder) := [cause |
	some cause in _login_causes(machines.openstack_machine[key], holder.quotes)
]

# A quota that is full now is not why OpenStack refused something else.
_is_refused_otherwise(holder) if symptom.failure(holder.quotes[0]).class in {"reference", "credentials"}

_policies(group) := array.flatten([object.get(group, "policies", []), object.get(group, "policy", "")])

_over_quota(key) := [{"text": shortage.text, "advice": shortage.advice, "links": quotas.links([shortage])} |
	some shortage in quotas.shortages(_needs(key))
]

_quota_raised(key, holder) := [{
	"cause": "The provider does not try again after Nova's refusal",
	"text": "the project's quotas have room by now, but the provider does not try again",
	"advice": "Only a new Machine gets a server.",
	"links": [],
} |
	provisioning.parts(key)[0].object.status.instanceState == "ERROR"
	regex.match(`Quota exceeded for (instances|cores|ram)`, holder.said)
	sources.complete("openstack.compute_quotas")
	specs.flavor(holder.spec)
]

# A Machine of unknown size needs at least one of each.
_needs(key) := object.union_n([
	{"instances": 1, "cores": 1, "ram": 1},
	{"port": 1 | [port | some part in provisioning.parts(key); some port in part.object.status.resources.ports] == []},
	{name: specs.flavor(_spec(key))[field] | some name, field in {"cores": "vcpus", "ram": "ram"}},
])

_full_subnets(key) := [{"text": text, "advice": advice, "links": [{"rule": "quota/subnet-addresses", "subject": subject}]} |
	_needs(key).port
	some id in _node_subnets
	quotas.full(id)
	subject := cloud.ref("Subnet", cloud.subnets[id])
	text := $"subnet {cloud.label(cloud.subnets[id])} has no free address"
	advice := "Free addresses in the subnet, or widen its allocation pool."
]

_node_subnets := {fixed.subnet_id | some attached in nodes.ports; some port in attached; some fixed in port.fixed_ips}

_full_group(key) := [{"text": text, "advice": advice, "links": []} |
	some group in input.openstack.server_groups
	count({group.id, group.name} & _wanted_groups(_spec(key))) > 0
	some quota in input.openstack.compute_quotas
	quota.id == "server_group_members"
	quota.limit > 0
	count(group.members) >= quota.limit
	text := $"its server group {cloud.label(group)} has {count(group.members)} members, and the quota server_group_members is {quota.limit}"
	advice := suggest.command(
		"Ask an administrator to run:",
		["openstack", "quota", "set", ["--server-group-members", quota.limit * 2], "--", input.cloud.project_id],
	)
]

_wanted_groups(spec) := {object.get(spec, path, null) |
	some path in [["serverGroup", "id"], ["serverGroup", "filter", "name"], ["serverGroupID"], ["serverGroupName"]]
}
