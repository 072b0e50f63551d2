# Where each kind of reference is looked up, and how a filter chooses among the objects.
package lib.internal.specs

import data.lib.cloud
import data.lib.internal.spelling

# `resolved_as` is the field in which the provider records its result, and `refusal` is OpenStack's answer to a wrong name.
_kinds := {
	"flavor": {"source": "openstack.flavors", "resolved_as": "flavorID", "list": ["openstack", "flavor", "list"]},
	"image": {
		"source": "openstack.glance_images", "looked_up_as": "Image", "resolved_as": "imageID", "must_be_one": true,
		"list": ["openstack", "image", "list"],
	},
	"network": {
		"source": "openstack.networks", "also_in": ["openstack.shared_networks", "openstack.external_networks"],
		"looked_up_as": "Network", "resolved_as": "ports", "must_be_one": true, "list": ["openstack", "network", "list"],
	},
	"external network": {
		"source": "openstack.external_networks", "resolved_as": "externalNetwork", "must_be_one": true,
		"list": ["openstack", "network", "list", "--external"],
	},
	"subnet": {
		"source": "openstack.subnets", "also_in": ["openstack.shared_subnets"], "looked_up_as": "Subnet",
		"resolved_as": "ports", "must_be_one": true, "list": ["openstack", "subnet", "list"],
	},
	"router": {
		"source": "openstack.routers", "looked_up_as": "Router", "resolved_as": "router", "must_be_one": true,
		"list": ["openstack", "router", "list"],
	},
	"security group": {
		"source": "openstack.security_groups", "looked_up_as": "SecurityGroup", "resolved_as": "ports",
		"list": ["openstack", "security", "group", "list"],
	},
	"server group": {
		"source": "openstack.server_groups", "resolved_as": "serverGroupID", "must_be_one": true,
		"list": ["openstack", "server", "group", "list"],
	},
	"compute zone": {
		"source": "openstack.nova_zones", "refusal": `requested availability zone is not available`,
		"list": ["openstack", "availability", "zone", "list", "--compute"],
	},
	"volume zone": {
		"source": "openstack.cinder_zones", "refusal": `Availability zone \S+ is invalid`,
		"list": ["openstack", "availability", "zone", "list", "--volume"],
	},
	"volume type": {
		"source": "openstack.cinder_types", "refusal": `Volume type .* could not be found`,
		"list": ["openstack", "volume", "type", "list"],
	},
}

_objects := {
	"flavor": _listed("flavors"),
	"image": [image | some image in _listed("glance_images"); not image.unlisted],
	"network": _distinct(["networks", "shared_networks", "external_networks"]),
	"external network": _listed("external_networks"),
	"subnet": _distinct(["subnets", "shared_subnets"]),
	"router": _listed("routers"),
	"security group": [group | some group in _listed("security_groups"); _is_own(group)],
	"server group": _listed("server_groups"),
	"compute zone": _listed("nova_zones"),
	"volume zone": _listed("cinder_zones"),
	"volume type": _listed("cinder_types"),
}

_listed(name) := [each | some each in _lists[name]]

_lists := {
	"flavors": [each | some each in input.openstack.flavors],
	"glance_images": [each | some each in input.openstack.glance_images],
	"networks": cloud.networks,
	"shared_networks": [each | some each in input.openstack.shared_networks],
	"external_networks": [each | some each in input.openstack.external_networks],
	"subnets": cloud.subnets,
	"shared_subnets": [each | some each in input.openstack.shared_subnets],
	"routers": cloud.routers,
	"security_groups": cloud.groups,
	"server_groups": [each | some each in input.openstack.server_groups],
	"nova_zones": [each | some each in input.openstack.nova_zones],
	"cinder_zones": [each | some each in input.openstack.cinder_zones],
	"cinder_types": [each | some each in input.openstack.cinder_types],
}

# Two lists may hold one object as it was at two moments.
_distinct(names) := [each | some each in object.union_n([_by_id(name) | some name in names])]

_by_id(name) := {each.id: each | some each in _lists[name]}

_is_own(resource) if object.get(resource, "project_id", input.cloud.project_id) == input.cloud.project_id

_matches(reference) := [each | some each in _candidates(reference); _selects(reference.param, each)]

_candidates(reference) := [each | some each in _objects[reference.kind]; each.network_id == reference.on.id] if {
	reference.on
} else := _objects[reference.kind]

_selects(param, resource) if param.id == resource.id

_selects(param, resource) if {
	every field, value in param.filter {
		_fits(field, value, resource)
	}
}

_fits(field, value, resource) if resource[_fields[field]] == value

# Cinder takes a type's ID in place of its name, and OpenShift a flavor's.
_fits("name", value, resource) if resource.id == value

_fits(field, value, resource) if {
	wanted := {tag | some tag in value}
	shared := count(wanted & {tag | some tag in resource.tags})
	{"tags": shared == count(wanted), "tagsAny": shared > 0, "notTags": shared < count(wanted), "notTagsAny": shared == 0}[field]
}

_fields := {
	"name": "name", "description": "description", "projectID": "project_id", "cidr": "cidr", "gatewayIP": "gateway_ip",
	"ipVersion": "ip_version", "ipv6AddressMode": "ipv6_address_mode", "ipv6RAMode": "ipv6_ra_mode",
}

# An unknown field may choose in any way, and an administrator's credentials see more of another project than ours do.
_is_understood(reference) if {
	filter := reference.param.filter
	object.get(filter, "projectID", input.cloud.project_id) == input.cloud.project_id
	every field, value in filter {
		_is_known_field(field, value)
	}
}

_is_known_field(field, _) if _fields[field]

_is_known_field(field, value) if {
	field in {"tags", "tagsAny", "notTags", "notTagsAny"}
	count(value) > 0
	is_array(value)
}

_wording(reference) := concat("", array.flatten([
	_filter_wording(reference.param.filter),
	[$" on network {cloud.label(reference.on)}" | reference.on],
]))

_filter_wording(filter) := $"named {filter.name}" if {
	object.keys(filter) == {"name"}
} else := $"for the filter {json.marshal(filter)}"

_hint(reference) := " (one has that name, but not the rest)" if {
	reference.param.filter.name in {each.name | some each in _candidates(reference)}
} else := " (one has that name on another network)" if {
	reference.param.filter.name in {each.name | some each in _objects[reference.kind]}
} else := spelling.hint(reference.param.filter.name, {each.name | some each in _candidates(reference); is_string(each.name)}) if {
	reference.param.filter.name
} else := ""
