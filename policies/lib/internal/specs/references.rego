# The references in a spec of any version of the providers' APIs, each as {"kind", "param"}. A param is {"id"} or {"filter"}.
package lib.internal.specs

_references(holder) := union({
	{{"kind": "flavor", "param": param} | param := _flavor_param(holder.spec)},
	{{"kind": kind, "param": param} | some field, kind in _single_fields; param := _param(holder.spec[field])},
	{{"kind": "compute zone", "param": _named(split(holder.zone, ":")[0])} | holder.zone != ""},
	{{"kind": "security group", "param": _param(group)} |
		some owner in array.concat([holder.spec], [port | some port in holder.spec.ports])
		some group in owner.securityGroups
		is_object(group)
	},
	{reference | some port in holder.spec.ports; some reference in _of_port(port)},
	{_subnet(subnet, holder.spec) | some subnet in holder.spec.subnets},
	{reference | some volume in _volumes(holder.spec); some reference in _of_volume(volume, holder.zone)},
})

_single_fields := {
	"image": "image", "serverGroup": "server group", "network": "network", "externalNetwork": "external network", "router": "router",
}

_named(name) := {"filter": {"name": name}}

_param(value) := _named(value) if {
	is_string(value)
	value != ""
} else := {"id": id} if {
	is_object(value)
	id := [text | some field in ["id", "uuid"]; text := object.get(value, field, ""); text != ""][0]
} else := {"filter": filter} if {
	is_object(value)
	filter := object.union(object.get(value, "filter", {}), object.filter(value, {"name"}))
	filter != {}
}

_flavor_param(spec) := {"id": spec.flavorID} if {
	spec.flavorID
} else := _param(spec.flavor)

# The provider replaces the addresses of a port that names no network.
_of_port(port) := {{"kind": "network", "param": _param(port.network)} | port.network} | {reference |
	some fixed in port.fixedIPs
	reference := object.union(_subnet(fixed.subnet, port), {"may_be_ignored": true | not port.network})
}

_subnet(subnet, owner) := object.union({"kind": "subnet", "param": _param(subnet)}, {"on": found[0] |
	found := _matches({"kind": "network", "param": _param(owner.network)})
	count(found) == 1
})

_volumes(spec) := array.concat(
	[spec.rootVolume | spec.rootVolume],
	[device.storage.volume | some device in spec.additionalBlockDevices],
)

# Cinder may be set to fall back on its default zone.
_of_volume(volume, zone) := {{"kind": "volume type", "param": _param(volume[field])} | some field in ["type", "volumeType"]} | {
{"kind": "volume zone", "param": _param(name), "may_be_ignored": true} |
	name := _volume_zone(volume.availabilityZone, zone)
}

_volume_zone(asked, zone) := asked if {
	is_string(asked)
} else := zone if {
	asked.from == "Machine"
} else := asked.name
