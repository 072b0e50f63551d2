# What a Machine without a server names, and the provider has not found. Providers often say so only in their log.
package rules.machines.not_ready

import data.lib.cloud
import data.lib.internal.provisioning
import data.lib.internal.spelling
import data.lib.machines
import data.lib.sources
import data.lib.suggest

_spec(key) := spec if {
	spec := machines.openstack_machine[key].spec
} else := machines.by_key[key].object.spec.providerSpec.value

# What the provider has looked up. Undefined until it has logged in, and for providers that record nothing.
_resolved(key) := [part.object.status.resolved | some part in provisioning.parts(key)][0]

_has_resolved(key, field) if _resolved(key)[field]

_bad_references(key) := [{"text": text, "advice": advice, "links": []} |
	some reference in _references(key)
	kind := _kinds[reference.kind]
	sources.complete(kind.source)
	not _has_resolved(key, kind.resolved_as)
	text := _mismatch(reference, [each | some each in kind.objects; each.name == reference.name])
	advice := suggest.command($"Name another {reference.kind} in a new machine template:", kind.list)
]

_mismatch(reference, matches) := $"the project has no {reference.kind} named {reference.name}{nearest}" if {
	matches == []
	nearest := spelling.hint(reference.name, {each.name | some each in _kinds[reference.kind].objects})
} else := $"{count(matches)} {reference.kind}s are named {reference.name}" if {
	count(matches) > 1
	reference.must_be_one
}

_kinds := {
	"network": {
		"source": "openstack.networks", "objects": cloud.networks, "resolved_as": "ports",
		"list": ["openstack", "network", "list"],
	},
	"subnet": {
		"source": "openstack.subnets", "objects": cloud.subnets, "resolved_as": "ports",
		"list": ["openstack", "subnet", "list"],
	},
	"security group": {
		"source": "openstack.security_groups", "objects": cloud.groups, "resolved_as": "ports",
		"list": ["openstack", "security", "group", "list"],
	},
	"server group": {
		"source": "openstack.server_groups", "objects": [group | some group in input.openstack.server_groups],
		"resolved_as": "serverGroupID", "list": ["openstack", "server", "group", "list"],
	},
}

# A snapshot lacks the networks that other projects share and no port uses. So they count only if the provider has failed too.
_references(key) := union({
	{_reference("network", port.network.filter) | _resolved(key); some port in _spec(key).ports},
	{_reference("subnet", fixed.subnet.filter) | _resolved(key); some port in _spec(key).ports; some fixed in port.fixedIPs},
	{object.union(_reference("security group", object.get(group, "filter", group)), {"must_be_one": false}) |
		some holder in array.concat([_spec(key)], [port | some port in _spec(key).ports])
		some group in holder.securityGroups
		is_object(group)
		object.get(group, "uuid", "") == ""
	},
	{_reference("server group", _spec(key).serverGroup.filter) | _spec(key)},
})

# Other fields of a filter may choose among namesakes, or look in another project.
_reference(kind, filter) := {"kind": kind, "name": filter.name, "must_be_one": count(filter) == 1} if {
	object.keys(filter) & {"projectID", "projectId", "tenantId"} == set()
}

_unresolved_image(key) := [cause |
	_resolved(key)
	not _has_resolved(key, "imageID")
	cause := object.union(_image_problem(_spec(key).image), {"links": []})
]

_image_problem(image) := {
	"text": $"the provider waits for the ORC Image {image.imageRef.name}",
	"advice": "Check that the Image exists in the Machine's namespace and is available, and that ORC runs.",
} if {
	image.imageRef
} else := {
	"text": $"the provider has not found exactly one image for the filter {json.marshal(image.filter)}",
	"advice": suggest.command("Upload the image, or name one by its ID in a new machine template:", ["openstack", "image", "list"]),
} if {
	image.filter
}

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
	not _has_resolved(key, "flavorID")
	nearest := spelling.hint(wanted, {flavor.name | some flavor in input.openstack.flavors})
	text := $"its flavor {wanted} is not among the project's flavors{nearest}"
	advice := suggest.command("Name another flavor in a new machine template:", ["openstack", "flavor", "list"])
]
