# METADATA
# title: The security groups that machines want on their ports
# description: |
#   Cluster API and OpenShift set a port's groups once, when they create it. Only ports that
#   a machine's spec describes are judged, and only those with port security.
package lib.internal.port_groups

import data.lib.cloud
import data.lib.lifecycle
import data.lib.machines

# METADATA
# description: |
#   An array of {owner, port, wanted, named, unresolved, pairs}. `wanted` holds the IDs that the port should have, `named` those
#   that it may have, and `unresolved` what the spec names and no group matches. `owner` is {key, label, ...}.
ports := [object.union(_groups(template, spec, recorded), {"owner": owner, "port": port, "pairs": _pairs(spec)}) |
	some owner in _owners

	# Machines of one template ask the same, and so share one answer.
	template := object.filter(owner, {"role", "groups"})
	some i, spec in owner.ports
	not _security_off(spec)
	port := _port(owner, i, spec)
	object.get(port, "port_security_enabled", true) != false
	recorded := object.get(owner, ["resolved", i, "securityGroups"], [])
]

# The entries of `ports`, by the port's ID.
by_port := object.union_n([{entry.port.id: entry} | some entry in ports])

_pairs(spec) := [pair.ipAddress | some pair in spec.allowedAddressPairs]

# METADATA
# description: Reasons why some port cannot be judged.
doubts := machines.doubts | {$"no port can be matched to the spec of {count(labels)} machines, such as {min(labels)}" |
	labels := {owner.label |
		some owner in _owners
		cloud.device_ports[owner.server_id]
		some i, spec in owner.ports
		not _security_off(spec)
		not _port(owner, i, spec)
		not for_owner(owner, {}).transition
	}
	count(labels) > 0
}

# METADATA
# description: The finding as it stands for the owner of a port, who may be in transition or paused.
for_owner(owner, finding) := lifecycle.for_machine(owner.key, finding) if {
	owner.role != "bastion"
} else := lifecycle.for_cluster(finding)

# METADATA
# description: Advice that starts with a sentence, and ends in the lines that give a group to the machines that will replace this owner.
lasting_fix(sentence, owner, group_id) := [$"{sentence} {owner.template}:", "  securityGroups:", $"  - {owner.id_field}: {group_id}"]

_owners := array.flatten([
	[_capo_machine(machine) | some machine in machines.by_key; machine.api == "cluster-api"],
	[_openshift_machine(machine) | some machine in machines.by_key; machine.api == "openshift"],
	[_bastion | machines.openstack_cluster.spec.bastion],
])

_servers := {$"{server.metadata.namespace}/{server.metadata.name}": server |
	some server in input.kubernetes.openstackservers
}

_capo_machine(machine) := object.union(_capo(source.metadata.namespace, source.metadata.name, source.spec, status), {
	"key": machine.key,
	"label": $"Machine {machine.ref.name}",
	"server_id": machine.server_id,
	"role": {true: "controlplane", false: "worker"}[machine.control_plane],
	"template": $"in a copy of {_template(source)}, under spec.template.spec",
}) if {
	source := machines.openstack_machine[machine.key]
	status := object.get(source, "status", {})
}

_template(source) := $"OpenStackMachineTemplate {name}" if {
	name := source.metadata.annotations["cluster.x-k8s.io/cloned-from-name"]
} else := "its OpenStackMachineTemplate"

_bastion := object.union(_capo(owner.metadata.namespace, name, owner.spec.bastion.spec, owner.status.bastion), {
	"key": name,
	"label": "the bastion",
	"server_id": owner.status.bastion.id,
	"role": "bastion",
	"template": $"in OpenStackCluster {owner.metadata.name}, under spec.bastion.spec",
}) if {
	owner := machines.openstack_cluster
	object.get(owner.spec.bastion, "enabled", true)
	name := $"{machines.cluster.metadata.name}-bastion"
}

# The provider records what it resolved on the OpenStackServer, and before that kind existed on the machine.
_capo(namespace, name, spec, status) := {
	"name": name,
	"id_field": "id",
	"groups": object.get(spec, "securityGroups", []),
	"ports": _capo_ports(object.get(spec, "ports", [])),
	"resolved": object.get(record, ["resolved", "ports"], []),
	"created": object.get(record, ["resources", "ports"], []),
} if {
	record := object.get(_servers, [$"{namespace}/{name}", "status"], status)
}

_capo_ports(specs) := [object.union(port, {"network_id": _capo_network(port)}) | some port in _or_one(specs)]

_capo_network(port) := object.get(port.network, "id", "") if {
	port.network
} else := id if {
	id := machines.openstack_cluster.status.network.id
} else := ""

_or_one(specs) := specs if {
	count(specs) > 0
} else := [{}]

_openshift_machine(machine) := {
	"key": machine.key,
	"label": $"Machine {machine.ref.name}",
	"server_id": machine.server_id,
	"role": "",
	"template": $"in {_machine_set(machine)}, under providerSpec.value",
	"name": machine.ref.name,
	"id_field": "uuid",
	"groups": [param | some param in spec.securityGroups],
	"ports": array.concat(
		[port | some network in spec.networks; some port in _network_ports(network)],
		[_openshift_port(port) | some port in spec.ports],
	),
	"resolved": [],
	"created": [],
} if {
	spec := machine.object.spec.providerSpec.value
}

_machine_set(machine) := $"MachineSet {name}" if {
	name := machine.object.metadata.labels["machine.openshift.io/cluster-api-machineset"]
} else := "its MachineSet or ControlPlaneMachineSet"

# An entry that names only subnets gives a port for each.
_network_ports(network) := [object.union(_security(network), _security(subnet)) | some subnet in network.subnets] if {
	object.get(network, "uuid", "") == ""
	object.get(network, "filter", {}) == {}
	count(network.subnets) > 0
} else := [object.union(_security(network), {"network_id": object.get(network, "uuid", "")})]

_security(entry) := object.filter(entry, ["portSecurity"])

_openshift_port(port) := object.union(object.filter(port, ["portSecurity", "nameSuffix", "allowedAddressPairs"]), {
	"network_id": object.get(port, "networkID", ""),
	"replacing": [{"id": id} | some id in port.securityGroups],
})

# Each API and version has its own spelling.
_security_off(spec) if {
	some field, off in {"disablePortSecurity": true, "enablePortSecurity": false, "portSecurity": false}
	spec[field] == off
} else := false

_port(owner, i, spec) := port if {
	port := cloud.ports[owner.created[i].id]
	port.device_id == owner.server_id
} else := port if {
	name := $"{owner.name}-{object.get(spec, "nameSuffix", i)}"
	[port] := [port | some port in cloud.device_ports[owner.server_id]; port.name == name]
} else := port if {
	[port] := [port | some port in cloud.device_ports[owner.server_id]; port.network_id == spec.network_id]
	count([1 | some other in owner.ports; other.network_id == spec.network_id]) == 1
} else := port if {
	count(owner.ports) == 1
	[port] := cloud.device_ports[owner.server_id]
}

# What was resolved stands while its groups exist. The managed group may have been switched on or made again since.
_groups(owner, spec, recorded) := {"wanted": (resolved | managed), "named": (named | resolved), "unresolved": set()} if {
	resolved := {id | some id in recorded}
	count(resolved) > 0
	every id in resolved { cloud.groups[id] }
	managed := _managed(owner, spec)
	named := managed | _by_spec(owner, spec)
} else := {
	"wanted": wanted,
	"named": wanted,
	"unresolved": {json.marshal(_filter(param)) | some param in _params(owner, spec); count(_matching(_filter(param))) == 0},
} if {
	wanted := _managed(owner, spec) | _by_spec(owner, spec)
}

_by_spec(owner, spec) := {id | some param in _params(owner, spec); some id in _matching(_filter(param))}

_managed(owner, spec) := {machines.managed_groups[owner.role] |
	count([param | some field in ["securityGroups", "securityGroupFilters"]; some param in spec[field]]) == 0
}

# A port's own list replaces the machine's on OpenShift and in v1alpha7. Later, it replaces only the managed group.
_params(owner, spec) := spec.replacing if {
	count(spec.replacing) > 0
} else := spec.securityGroupFilters if {
	count(spec.securityGroupFilters) > 0
} else := array.concat(object.get(spec, "securityGroups", []), owner.groups)

_filter(param) := {field: value |
	some field, value in object.union(object.get(param, "filter", {}), {field: value |
		some field, value in param
		field != "filter"
		value != ""
	})
	not value in {"", null}
}

_matching(filter) := {id} if {
	id := object.get(filter, "uuid", object.get(filter, "id", ""))
	id != ""
} else := {group.id |
	count(filter) > 0
	some group in _candidates(filter)
	group.project_id == _project(filter)
	group.description == object.get(filter, "description", group.description)
	_tagged({tag | some tag in group.tags}, filter)
}

_candidates(filter) := object.get(_named, filter.name, []) if {
	filter.name
} else := input.openstack.security_groups

_named := {name: groups |
	some name in {group.name | some group in input.openstack.security_groups}
	groups := [group | some group in input.openstack.security_groups; group.name == name]
}

_project(filter) := min(named) if {
	named := {id | some id in object.filter(filter, ["projectID", "projectId", "tenantId"])}
} else := input.cloud.project_id

_tagged(tags, filter) if {
	_tags(filter, "tags") - tags == set()
	count(_tags(filter, "tagsAny") & tags) >= min([1, count(_tags(filter, "tagsAny"))])
	count(_tags(filter, "notTags") - tags) >= min([1, count(_tags(filter, "notTags"))])
	_tags(filter, "notTagsAny") & tags == set()
}

# OpenShift writes tags as one text with commas.
_tags(filter, field) := {tag | some tag in split(filter[field], ",")} if {
	is_string(filter[field])
} else := {tag | some tag in filter[field]}
