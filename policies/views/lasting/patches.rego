# A *patch* is {"target", "file", "command"} with the "operations" of RFC 6902, or with a "merge" patch. Go joins those of one file.
# A merge patch would replace a custom resource's whole list. Operations start with tests, so that they fail on another object or version.
package views.lasting

import data.lib.cloud
import data.lib.installers
import data.lib.internal.managed_rules
import data.lib.machines

_rule_patches(wants, spared) := array.concat(
	[_unpatched(want, ports, spared) | some i, want in wants; ports := want.ports - object.keys(homes[i]); ports != set()],
	[item |
		some groups in ({each | some each in chosen} - {set()})
		some item in _entries([want | some i, want in wants; chosen[i] == groups], groups)
	],
) if {
	homes := [_homes("patch", want, spared) | some want in wants]
	chosen := [{id | some id in each} | some each in homes]
}

_unpatched(want, ports, spared) := {"about": array.flatten([
	_purpose(want.rule, ports),
	$"No patch can add the rule, because {_why_homeless("patch", want, ports, spared)}.",
	[installers.lasting_fix("rule") | _of_cluster_api(min(ports)); not managed_rules.writable],
	["-o terraform prints the rule as a resource." | not _of_cluster_api(min(ports))],
])}

_entries(wants, groups) := [_entry_item(entry, [want | some want in wants; managed_rules.entry(want.rule, rules) == entry], groups) |
	rules := {want.rule | some want in wants}
	some entry in {managed_rules.entry(rule, rules) | some rule in rules}
]

_entry_item(entry, wants, groups) := {"about": [_entry_purpose(entry, wants, groups), _why_no_patch]} if {
	_why_no_patch
} else := {"about": [_entry_purpose(entry, wants, groups), _not_made_yet]} if {
	every id in groups {
		true in {managed_rules.same(entry, other) | some other in managed_rules.declared(id)}
	}
} else := object.union(_judged(wants, managed_rules.made_from(described), [_group_ref(id) | some id in groups]), {
	"about": _entry_purpose(entry, wants, groups),
	"patch": _json_patch(machines.openstack_cluster, _append(managed_rules.field(groups), described)),
}) if {
	described := object.union(entry, {"description": wants[0].rule.description})
}

_entry_purpose(entry, wants, groups) := _purpose(object.union(wants[0].rule, remote), ports) if {
	remote := {"remote_ip_prefix": $"every {concat(" and ", roles)} Machine" | roles := entry.remoteManagedGroups}
	ports := {port_id | some id in groups; some port_id in _members(id)}
}

_not_made_yet := "The OpenStackCluster has this rule already. Wait for its provider to bring the managed group up to date."

_why_no_patch := installers.lasting_fix("rule") if {
	not managed_rules.writable
} else := "No patch is printed while the cluster is paused." if {
	machines.cluster_paused
} else := "No patch is printed while the cluster is being deleted." if {
	machines.cluster.metadata.deletionTimestamp
} else := "A ClusterClass writes the OpenStackCluster. Add the rule under managedSecurityGroups in its template or patches." if {
	machines.cluster.spec.topology
} else := "A managed group is missing, and may have admitted this. Let the provider make it again, and run this again." if {
	some id in managed_rules.groups
	not cloud.groups[id]
} else := "This version of OpenStackCluster has no list of rules. Upgrade the provider." if {
	not is_object(machines.openstack_cluster.spec.managedSecurityGroups)
}

# The test fails if someone has made the list since. An entry's name is its key, so it must not be taken.
_append(field, entry) := array.concat(making, [_add(array.concat(path, ["-"]), named)]) if {
	managed := machines.openstack_cluster.spec.managedSecurityGroups
	path := ["spec", "managedSecurityGroups", field]
	making := [operation | not managed[field]; some operation in [_test(path, null), _add(path, [])]]
	taken := {other.name | some other in managed_rules.listed(field)}
	names := array.concat([entry.name], [$"{entry.name}-{n}" | some n in numbers.range(2, count(taken) + 2)])
	named := object.union(entry, {"name": [name | some name in names; not name in taken][0]})
}

# The plan's snapshot has the change already, so the test takes the old value from the step.
_patch_of(step) := {"about": step.why, "covers": [step.id], "patch": _json_patch(_service(step.target), operations)} if {
	step.verb == "service.remove-annotation"
	path := ["metadata", "annotations", step.params.key]
	operations := [_before_removal(path, step.params.value), {"op": "remove", "path": _pointer(path)}]
}

_patch_of(step) := {"about": [step.why, installers.lasting_fix("provider_id")], "covers": [step.id], "patch": patch} if {
	step.verb == "node.set-provider-id"
	node := {"apiVersion": "v1", "kind": "Node", "metadata": {"name": step.target.name}}
	patch := _json_patch(node, [_add(["spec", "providerID"], step.params.provider_id)])
}

# The controller writes the address, so a manifest may lack it, and only what is there can be removed.
_before_removal(path, value) := _add(path, value) if {
	endswith(path[2], "/load-balancer-address")
} else := _test(path, value)

# Any edit makes the cloud controller sync the Service, so it needs the proof and the gate of a sync.
# An operation fails if it takes the annotations to exist or not, and that differs between a manifest, Kustomize and the cluster.
_edit_item(edit) := {
	"about": edit.why,
	"covers": [edit.id],
	"actions": [{"verb": "service.request-sync", "target": edit.subject}],
	"patch": object.union(_patch(service, "merge"), {"merge": object.union(edit.patch, service)}),
} if {
	edit.subject.kind == "Service"
	service := _service(edit.subject)
}

_service(ref) := {"apiVersion": "v1", "kind": "Service", "metadata": object.filter(ref, {"namespace", "name"})}

_json_patch(resource, operations) := object.union(_patch(resource, "json"), {"operations": array.concat(
	[_test(["apiVersion"], resource.apiVersion), _test(["kind"], resource.kind), _test(["metadata", "name"], resource.metadata.name)],
	operations,
)})

_patch(resource, type) := {
	"target": object.union(object.filter(resource.metadata, {"namespace", "name"}), {"kind": resource.kind}),
	"file": file,
	"command": array.flatten([
		["kubectl", "patch"],
		["--management" | resource.kind == "OpenStackCluster"],
		[["-n", namespace] | namespace := resource.metadata.namespace],
		[["--type", type], ["--patch-file", file], "--", _resource_type(resource), resource.metadata.name],
	]),
} if {
	words := array.flatten([resource.kind, [namespace | namespace := resource.metadata.namespace], resource.metadata.name])
	file := concat("", [regex.replace(lower(concat("_", words)), `[^a-z0-9_.-]+`, "-"), {"json": "", "merge": "_merge"}[type], ".yaml"])
}

# With the version, the server takes the patch in the spelling that was read.
_resource_type(resource) := $"{lower(resource.kind)}s.{version}.{group}" if {
	[group, version] := split(resource.apiVersion, "/")
} else := lower(resource.kind)

_test(path, value) := {"op": "test", "path": _pointer(path), "value": value}

_add(path, value) := {"op": "add", "path": _pointer(path), "value": value}

_pointer(path) := concat("", [$"/{replace(replace(part, "~", "~0"), "/", "~1")}" | some part in path])
