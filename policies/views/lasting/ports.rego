# A port's groups and address pairs are lists in a resource or template that the user already has, so they are comments.
package views.lasting

import data.lib.cloud
import data.lib.formats
import data.lib.installers
import data.lib.internal.occupants
import data.lib.internal.port_groups
import data.lib.ip
import data.lib.nodes
import data.lib.pods

_attachment(address, ports) := array.flatten([
	$"Add {address}.id to security_group_ids in the resource of each port, or its name to security_groups of the server:",
	sort({$"  {cloud.label(cloud.ports[id])} ({id})" | some id in ports}),
	[installers.lasting_fix("rule") | installers.name],
])

# A controller or a Machine's spec attaches its own groups.
_port_group(step) := {
	"about": [
		step.why,
		$"Add {json.marshal(step.params.id)} to security_group_ids in {_port_resource(step.target.id)},",
		$"or {_hcl_string(group.name)} to security_groups of its server. If the list has the group, an apply restores it.",
	],
	"covers": [step.id],
} if {
	group := cloud.groups[step.params.id]
	not formats.group_controller(group)
	not port_groups.by_port[step.target.id]
}

# The user pastes the name, and HCL would evaluate a template in it.
_hcl_string(text) := strings.replace_n({"${": "$${", "%{": "%%{"}, json.marshal(text))

_port_resource(id) := $"the openstack_networking_port_v2 of port {cloud.label(cloud.ports[id])} ({id})"

_pair_items(format, steps) := array.concat(
	[_port_pair(step) | format == "terraform"; some step in steps; not port_groups.by_port[step.target.id]],
	[_template_pair(place, [step | some step in steps; _place(step) == place]) | some place in {_place(step) | some step in steps}],
)

_port_pair(step) := {"covers": [step.id], "about": [
	step.why,
	$"The cloud controller may write the port's pairs. Run reconcile --apply, and in {_port_resource(step.target.id)}, add:",
	"  lifecycle { ignore_changes = [allowed_address_pairs] }",
]} if {
	_controller_keeps(ip.family(step.params.ip_address))
} else := {"covers": [step.id], "about": [
	step.why,
	$"In {_port_resource(step.target.id)}, add:",
	concat("", ["  allowed_address_pairs { ip_address = ", json.marshal(step.params.ip_address), " }"]),
]}

# A template serves many Machines, so it cannot hold one node's own range.
_place(step) := {"template": port_groups.by_port[step.target.id].owner.template, "pair": step.params.ip_address} if {
	not _is_own_range(step.target.id, step.params.ip_address)
}

_is_own_range(port_id, range) if {
	some name in nodes.of_server[occupants.port_server[port_id]]
	range in pods.ranges[name]
}

_template_pair(place, steps) := {"covers": [step.id | some step in steps], "about": [
	steps[0].why,
	$"For new Machines, add this to the port's entry of `ports`, {place.template}:",
	"  allowedAddressPairs:",
	$"  - ipAddress: {json.marshal(place.pair)}",
	"An OpenStackMachineTemplate cannot be patched. Name the copy in the MachineDeployment or control plane, which replaces its Machines.",
	"Until then, reconcile --apply repairs the ports that exist.",
]}
