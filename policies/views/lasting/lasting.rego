# The lasting fix: what a plan does, and what the plugin's own group holds, as data for the tool that manages the cluster.
# The input is the snapshot as it would be after the plan, so nothing that is held or waived shows in it.
#
#   homes.rego      which of the cluster's groups takes a rule
#   terraform.rego  resources of the OpenStack provider
#   patches.rego    JSON patches of Kubernetes objects
#   ports.rego      what belongs in a port's own resource or template
#
# An *item* is {"about": advice}, with a "resource" or a "patch" if it is code. Optional keys:
#
#   actions  the writes that the code stands for and that the plan has not judged. Go holds the code as a plan would hold them
#   because  why those actions need a gate
#   group    the item of the new group that a rule goes in
#   covers   the IDs of the steps and findings that need no other mention
# METADATA
# title: The lasting fix
# description: What cannot be shown to be safe becomes a comment.
# custom:
#   optional: [kubernetes.*, openstack.*]
package views.lasting

import data.lib.admit
import data.lib.cloud
import data.lib.internal.gates
import data.lib.internal.handover
import data.lib.internal.managed_rules
import data.lib.internal.occupants
import data.lib.internal.owners
import data.lib.ip
import data.lib.lists
import data.lib.machines
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.suggest

# `ask` is {"format", "steps", "spared", "edits", "narrowed"}: the plan's steps, the objects with a repair that is held, waived
# or switched off, the findings that have a patch, and whether only some rules or objects were asked for.
fix(ask) := {
	"items": array.flatten([
		[_left_out(id) | some id in (admit.own_groups - groups); not id in handover.spare],
		[_not_ours(id, rule) | some id in groups; some rule in _needed_rules(id); not _is_repair(rule); not _is_planned(rule)],
		[_strangers(id, ports) | some id in groups; ports := {each | some each in _members(id); not _is_ours(each)}; ports != set()],
		_range_notes(wants),
		_rule_items(ask.format, wants, {port.id | some ref in ask.spared; some port in _ports_of(ref)}),
		[item | some step in ask.steps; item := _step_item(ask.format, object.union(step, {"replaces": _replaces(step, removed)}))],
		_pair_items(ask.format, [step | some step in ask.steps; step.verb == "port.add-address-pair"]),
		[item | ask.format == "patch"; some edit in ask.edits; item := _edit_item(edit)],
	]),
	"stopgaps": [step.id | some step in ask.steps; _own_group_of(step)],
} if {
	groups := {id | some id in admit.own_groups; not ask.narrowed} | {_own_group_of(step) | some step in ask.steps}
	wants := sort({_want(rule, _needy(id, rule, ask.steps)) | some id in groups; some rule in _needed_rules(id)})
	removed := {_route_key(step) | some step in ask.steps; step.verb == "router.remove-route"}
}

_replaces(step, removed) if {
	_route_key(step) in removed
} else := false

_route_key(step) := [step.target.id, ip.cidr(step.params.destination)]

_step_item("terraform", step) := _resource_of(step)

_step_item("patch", step) := _patch_of(step)

_own_group_of(step) := step.target.id if {
	step.target.id in admit.own_groups
} else := step.params.id if {
	step.verb == "port.add-security-group"
	step.params.id in admit.own_groups
}

_needed_rules(id) := [rule | some rule in cloud.groups[id].security_group_rules; handover.needing(id, rule) != set()]

# A *want* is {"rule", "ports", "doubt"}: a rule that these ports have only through the plugin's group.
_want(rule, needy) := {"rule": params, "ports": ports, "doubt": _doubt(rule, params)} if {
	_is_repair(rule)
	params := object.union(_params(rule), {"remote_ip_prefix": _lasting_range(rule)})
	ports := {port_id | some port_id in needy; _is_ours(port_id)}
	ports != set()
}

# A repair gives each of its ports all the rules of its one group. While that group is only planned, no hand-over has to
# match it, so a rule goes just to the ports whose findings ask for it.
_needy(id, rule, steps) := handover.needing(id, rule) & asking if {
	startswith(id, "new:")
	{step.round | some step in steps; _own_group_of(step) == id} == {1}
	findings := {finding | some step in steps; step.params == _params(rule); some finding in step.findings}
	asking := {step.target.id | some step in steps; step.params.id == id; some finding in step.findings; finding in findings}
	asking != set()
} else := handover.needing(id, rule)

# A repair that did not know the cluster's pod range admitted only the nodes of that day.
_lasting_range(rule) := min(whole) if {
	_is_for_pods(rule)
	whole := {range | some range in pods.cidrs[ip.family(rule.remote_ip_prefix)].value; ip.covers(range, rule.remote_ip_prefix)}
	whole != set()
	not pods.overreaches(min(whole))
} else := rule.remote_ip_prefix

_is_for_pods(rule) if {
	rule.description == "pod traffic"
	some range in pods.family_ranges[ip.family(rule.remote_ip_prefix)]
	ip.overlaps(range, rule.remote_ip_prefix)
}

_range_notes(wants) := [{"about": "The whole pod range is not known. Pass --cluster-cidr to admit the pods of future nodes too."} |
	true in {_is_for_pods(want.rule) | some want in wants; not pods.cidrs[ip.family(want.rule.remote_ip_prefix)]}
]

_is_ours(port_id) if occupants.port_server[port_id] in _our_servers

# An unbound port that only reserves an address which our nodes answer for, such as OpenShift's API port.
_is_ours(port_id) if {
	port := cloud.ports[port_id]
	[port.device_id, port.device_owner] == ["", ""]
	count(port.fixed_ips) > 0
	every fixed in port.fixed_ips {
		[port.network_id, ip.cidr(fixed.ip_address)] in _our_pairs
	}
}

_our_pairs := {[port.network_id, ip.cidr(pair.ip_address)] |
	some ports in nodes.ports
	some port in ports
	some pair in port.allowed_address_pairs
}

_our_servers := (owners.servers_by_verdict.ours | _joining) - {id | id := machines.openstack_cluster.status.bastion.id}

_joining := managed_rules.joining_servers & owners.servers_by_verdict.unowned

# Every rule of a repair has a range and a description. Terraform and Cluster API would both take a port or type 0 for "all".
_is_repair(rule) if {
	is_string(rule.remote_ip_prefix)
	not rule.description in {"", null}
	not 0 in {rule.port_range_min, rule.port_range_max}
}

_params(rule) := {name: rule[name] | some name in _rule_fields; rule[name] != null}

_rule_fields := [
	"description", "direction", "ethertype", "protocol", "port_range_min", "port_range_max",
	"remote_ip_prefix", "remote_group_id", "remote_address_group_id",
]

# The plan has judged its own rules. An older one may have passed a gate, been added by hand, or outlived its purpose.
_doubt(rule, params) := "" if {
	_is_planned(rule)
	params == _params(rule)
} else := _unneeded(params)

_is_planned(rule) if startswith(rule.id, "new:")

_unneeded(rule) := object.get(gates.reasons({"rule": _addition({"kind": "SecurityGroup", "id": "new:lasting"}, rule)}), "rule", "")

_addition(group, rule) := {"verb": "security-group.add-rule", "target": group, "params": rule}

# What an item needs in order to put rules, which stand for some wants, into some groups.
_judged(wants, rules, groups) := {"actions": actions, "because": max(doubts)} if {
	doubts := {want.doubt | some want in wants} | {_excess(group.id, want) | some want in wants; some group in groups}
	actions := [object.union(_addition(group, rule), {"needs": ["disruptive" | doubts != {""}]}) |
		some rule in rules
		some group in groups
	]
}

_group_ref(id) := cloud.ref("SecurityGroup", cloud.groups[id])

_ports_of(ref) := [cloud.ports[ref.id]] if ref.kind == "Port"

_ports_of(ref) := nodes.ports[ref.name] if ref.kind == "Node"

_rule_items("terraform", wants, spared) := _rule_resources(wants, spared)

_rule_items("patch", wants, spared) := _rule_patches(wants, spared)

_left_out(id) := {"about": $"The rules of {_group_name(id)} are left out. To print them too, name no rule and no object."}

_strangers(id, ports) := {"about": $"No code is printed for {_port_names(ports)}, which has {_group_name(id)} and is no node's port."}

_not_ours(id, rule) := {"about": suggest.command(
	$"No repair made rule {rule.id} of {_group_name(id)}. The group stays until you move that rule, or delete it:",
	["openstack", "security", "group", "rule", "delete", "--", rule.id],
)}

_group_name(id) := $"security group {cloud.label(cloud.groups[id])}"

_port_names(ids) := lists.brief({cloud.label(cloud.ports[id]) | some id in ids}, 3)

_purpose(rule, port_ids) := $"Admit {_traffic(rule)} {side} {rule.remote_ip_prefix} on {_port_names(port_ids)} ({rule.description})." if {
	side := {"ingress": "from", "egress": "to"}[rule.direction]
}

_traffic(rule) := "all protocols" if {
	not rule.protocol
} else := reach.describe(reach.traffic(rule.protocol, rule.port_range_min, rule.port_range_max)) if {
	rule.port_range_min
	rule.port_range_max
} else := reach.describe(reach.all_ports(rule.protocol))
