# A *resource* is {"type", "name", "attributes"}. An attribute is {"name", "value"}, or {"name", "id_of": [TYPE, NAME]}.
# Only what has a resource of its own is code, because a second resource for a port's lists would fight the first.
package views.lasting

import data.lib.cloud
import data.lib.installers
import data.lib.internal.handover
import data.lib.internal.managed_rules
import data.lib.internal.port_groups
import data.lib.ip
import data.lib.pods
import data.lib.reach
import data.lib.sources

_rule_resources(wants, spared) := array.flatten([
	[_in_home(want, id) | some i, want in wants; some id in {home | some home in homes[i]}],
	[_for_cluster_api(want, ports) | some i, want in wants; ports := homeless[i] - loose[i]; ports != set()],
	[item |
		some ports in ({each | some each in loose} - {set()})
		together := [want | some i, want in wants; loose[i] == ports]
		some item in _in_new_group(together, ports, _why_homeless("terraform", together[0], ports, spared))
	],
]) if {
	homes := [_homes("terraform", want, spared) | some want in wants]
	homeless := [(want.ports - object.keys(homes[i])) | some i, want in wants]
	loose := [{id | some id in ports; not _of_cluster_api(id)} | some ports in homeless]
}

_of_cluster_api(port_id) if {
	some id in cloud.ports[port_id].security_groups
	handover.reverted(id)
}

# The provider makes a deleted group again.
_of_cluster_api(port_id) if port_groups.by_port[port_id].wanted & {id | some id in managed_rules.groups} != set()

_for_cluster_api(want, ports) := {"about": [_purpose(want.rule, ports), $"{installers.current.reverts} {_cluster_api_fix}"]}

_cluster_api_fix := "-o patch prints the rule for the OpenStackCluster." if {
	managed_rules.writable
} else := installers.lasting_fix("rule")

_in_home(want, id) := object.union(_judged([want], [want.rule], [_group_ref(id)]), {
	"about": [_purpose(want.rule, _members(id)), $"The rule goes in {_group_name(id)}."],
	"resource": _rule_resource(cloud.groups[id].name, {"value": id}, want.rule),
})

_rule_resource(group_name, group, rule) := {
	"type": "openstack_networking_secgroup_rule_v2",
	"name": _resource_name(concat(" ", array.concat([group_name], words)), [group, object.remove(rule, {"description"})]),
	"attributes": array.concat(
		[object.union(group, {"name": "security_group_id"})],
		[{"name": name, "value": rule[name]} | some name in _rule_fields],
	),
} if {
	words := [$"{value}" | some name in ["direction", "protocol", "port_range_min"]; value := rule[name]]
}

# The same thing has the same address in every run, whatever its description. Neutron refuses a second copy of a rule.
_resource_name(words, identity) := concat("_", ["fix", trim(substring(slug, 0, 48), "_"), _digest(identity)]) if {
	slug := regex.replace(lower(words), `[^a-z0-9]+`, "_")
}

_digest(value) := substring(crypto.sha256(json.marshal(value)), 0, 8)

_in_new_group(wants, ports, reason) := rules if {
	name := $"node-traffic-{_digest(ports)}"
	address := ["openstack_networking_secgroup_v2", replace(name, "-", "_")]
	ref := {"kind": "SecurityGroup", "id": $"new:{name}", "name": name}
	stateful := count([id | some id in ports; reach.stateful(cloud.ports[id])]) > 0
	group := {
		"about": array.concat([$"{_port_names(ports)} need a new group, because {reason}."], _attachment(concat(".", address), ports)),
		"resource": {"type": address[0], "name": address[1], "attributes": array.concat(
			[{"name": "name", "value": name}, {"name": "description", "value": _new_description}, {"name": "delete_default_rules", "value": true}],
			[{"name": "stateful", "value": false} | not stateful],
		)},
	}
	making := array.concat(
		[{"verb": "security-group.create", "target": ref, "params": {"description": _new_description, "stateful": stateful}}],
		[{"verb": "port.add-security-group", "target": cloud.ref("Port", cloud.ports[id]), "params": {"id": ref.id}} | some id in ports],
	)
	rules := [object.union(judged, {
		"about": _purpose(want.rule, ports),
		"group": group,
		"actions": array.concat(making, judged.actions),
		"resource": _rule_resource("node traffic", {"id_of": address}, want.rule),
	}) |
		some want in wants
		judged := _judged([want], [want.rule], [ref])
	]
}

_new_description := "Traffic that the nodes of a Kubernetes cluster need"

_resource_of(step) := _route(step) if step.verb == "router.add-route"

_resource_of(step) := _port_group(step) if {
	step.verb == "port.add-security-group"
	not _own_group_of(step)
}

# An organisation's rule may name the group itself.
_resource_of(step) := {
	"about": step.why,
	"covers": [step.id],
	"resource": _rule_resource(step.target.name, {"value": step.target.id}, step.params),
} if {
	step.verb == "security-group.add-rule"
	not startswith(step.target.id, "new:")
	not startswith(object.get(step.params, "remote_group_id", ""), "new:")
	not 0 in object.filter(step.params, {"port_range_min", "port_range_max"})
	_writes_to("terraform", step.target.id)
	_not_ours_alone(step.target.id) == ""
}

_route(step) := {"about": [step.why, _controller_routes], "covers": [step.id]} if {
	_controller_keeps(ip.family(step.params.destination))
} else := {"about": [step.why, $"{_other_hop} {step.params.nexthop}. If there is none, use reconcile --apply."], "covers": [step.id]} if {
	step.replaces
} else := {"about": step.why, "covers": [step.id], "resource": {
	"type": "openstack_networking_router_route_v2",
	"name": _resource_name($"{step.target.name} {step.params.destination}", [step.target.id, step.params.destination]),
	"attributes": [
		{"name": "router_id", "value": step.target.id},
		{"name": "destination_cidr", "value": step.params.destination},
		{"name": "next_hop", "value": step.params.nexthop},
	],
}}

_controller_routes := "The cloud controller may keep this router's routes, and a resource would fight it. Use reconcile --apply."

_other_hop := "The router has this route with another next hop. In that route's resource, change next_hop to"

_controller_keeps(family) if family in pods.controller_families

_controller_keeps(_) if installers.current.keeps_routes

_controller_keeps(_) if sources.unknown("kubernetes.cloud_controllers")
