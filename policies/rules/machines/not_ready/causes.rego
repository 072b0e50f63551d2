# Why a Machine gets no server. Each cause is {"text", "advice", "links"}.
package rules.machines.not_ready

import data.lib.cloud
import data.lib.internal.provisioning
import data.lib.internal.quotas
import data.lib.machines
import data.lib.nodes
import data.lib.sources
import data.lib.suggest

_causes(key, []) := array.flatten([_over_quota(key), _missing_flavor(key), _full_subnets(key), _full_group(key)])

_causes(_, [server]) := [{"text": text, "advice": advice, "links": []} |
	contains(server.fault.message, "No valid host")
	some group in input.openstack.server_groups
	server.id in group.members
	"anti-affinity" in _policies(group)
	text := $"its server group {cloud.label(group)} needs a separate host for each of {count(group.members)} servers"
	advice := "If the cloud has too few hosts, use a server group with the policy soft-anti-affinity."
]

_policies(group) := array.flatten([object.get(group, "policies", []), object.get(group, "policy", "")])

_over_quota(key) := [{"text": shortage.text, "advice": advice, "links": quotas.links([shortage])} |
	some shortage in quotas.shortages(_needs(key))
	advice := quotas.advice(shortage.quota)
]

# A Machine of unknown size needs at least one of each.
_needs(key) := object.union_n([
	{"instances": 1, "cores": 1, "ram": 1},
	{"port": 1 | [port | some part in provisioning.parts(key); some port in part.object.status.resources.ports] == []},
	{name: _flavor(key)[field] | some name, field in {"cores": "vcpus", "ram": "ram"}},
])

_spec(key) := spec if {
	spec := machines.openstack_machine[key].spec
} else := machines.by_key[key].object.spec.providerSpec.value

# The name or ID, from any version of the providers' APIs.
_wanted_flavor(key) := [text |
	some path in [["flavorID"], ["flavor", "id"], ["flavor", "filter", "name"], ["flavor"]]
	text := object.get(_spec(key), path, null)
	is_string(text)
][0]

_flavor(key) := [flavor | some flavor in input.openstack.flavors; _wanted_flavor(key) in {flavor.id, flavor.name}][0]

_missing_flavor(key) := [{"text": text, "advice": advice, "links": []} |
	sources.complete("openstack.flavors")
	count(input.openstack.flavors) > 0
	wanted := _wanted_flavor(key)
	not _flavor(key)
	text := $"its flavor {wanted} is not among the project's flavors"
	advice := suggest.command("Name another flavor in a new machine template:", ["openstack", "flavor", "list"])
]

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
	quota.limit >= 0
	count(group.members) >= quota.limit
	text := $"its server group {cloud.label(group)} has {count(group.members)} members, and the quota server_group_members is {quota.limit}"
	advice := suggest.command(
		"Ask an administrator to run:",
		["openstack", "quota", "set", ["--server-group-members", max([1, quota.limit]) * 2], "--", input.cloud.project_id],
	)
]

_wanted_groups(spec) := {object.get(spec, path, null) |
	some path in [["serverGroup", "id"], ["serverGroup", "filter", "name"], ["serverGroupID"], ["serverGroupName"]]
}
