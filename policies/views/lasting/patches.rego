# A *patch* is {"target", "command", "operations"}, in the form of RFC 6902. A merge patch would replace a custom resource's whole list.
# Each starts with tests, so that it fails on another object or API version. Go joins those of one target, and drops repeated operations.
package views.lasting

import data.lib.installers
import data.lib.internal.managed_rules
import data.lib.machines
import data.lib.services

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

_entry_item(entry, wants, groups) := {"about": array.concat(_purposes(wants), [_why_no_patch])} if {
	_why_no_patch
} else := {"about": array.concat(_purposes(wants), [_not_made_yet])} if {
	every id in groups {
		true in {managed_rules.same(entry, other) | some other in managed_rules.declared(id)}
	}
} else := object.union(_judged(wants, [_group_ref(id) | some id in groups]), {
	"about": _purposes(wants),
	"patch": _patch(machines.openstack_cluster, _append(managed_rules.field(groups), entry)),
})

_purposes(wants) := [_purpose(want.rule, want.ports) | some want in wants]

_not_made_yet := "The OpenStackCluster has this rule already. Wait for its provider to bring the managed group up to date."

_why_no_patch := installers.lasting_fix("rule") if {
	not managed_rules.writable
} else := "No patch is printed while the cluster is paused." if {
	machines.cluster_paused
} else := "No patch is printed while the cluster is being deleted." if {
	machines.cluster.metadata.deletionTimestamp
} else := "A ClusterClass writes the OpenStackCluster. Add the rule under managedSecurityGroups in its template or patches." if {
	machines.cluster.spec.topology
} else := "This version of OpenStackCluster has no list of rules. Upgrade the provider." if {
	not is_object(machines.openstack_cluster.spec.managedSecurityGroups)
}

# The test fails if someone has made the list since. An entry's name is its key, so it must not be taken.
_append(field, entry) := array.concat(_made_if_missing(managed, field, path, []), [_add(array.concat(path, ["-"]), named)]) if {
	managed := machines.openstack_cluster.spec.managedSecurityGroups
	path := ["spec", "managedSecurityGroups", field]
	taken := {other.name | some other in managed_rules.listed(field)}
	names := array.concat([entry.name], [$"{entry.name}-{n}" | some n in numbers.range(2, count(taken) + 2)])
	named := object.union(entry, {"name": [name | some name in names; not name in taken][0]})
}

_made_if_missing(parent, name, path, empty) := [operation | not parent[name]; some operation in [_test(path, null), _add(path, empty)]]

# The plan's snapshot has the change already, so the test takes the old value from the step.
_patch_of(step) := {"about": step.why, "covers": [step.id], "patch": _patch(_service(step.target), operations)} if {
	step.verb == "service.remove-annotation"
	path := ["metadata", "annotations", step.params.key]
	operations := [_before_removal(path, step.params.value), {"op": "remove", "path": _pointer(path)}]
}

_patch_of(step) := {"about": [step.why, installers.lasting_fix("provider_id")], "covers": [step.id], "patch": patch} if {
	step.verb == "node.set-provider-id"
	node := {"apiVersion": "v1", "kind": "Node", "metadata": {"name": step.target.name}}
	patch := _patch(node, [_add(["spec", "providerID"], step.params.provider_id)])
}

# The controller writes the address, so a manifest may lack it, and only what is there can be removed.
_before_removal(path, value) := _add(path, value) if {
	endswith(path[2], "/load-balancer-address")
} else := _test(path, value)

# Any edit makes the cloud controller sync the Service, so it needs the proof and the gate of a sync.
_edit_item(edit) := {
	"about": edit.why,
	"covers": [edit.id],
	"actions": [{"verb": "service.request-sync", "target": edit.subject}],
	"patch": _patch(_service(edit.subject), [operation | some change in edit.patch; some operation in _set(service, change)]),
} if {
	edit.subject.kind == "Service"
	service := services.by_key[$"{edit.subject.namespace}/{edit.subject.name}"]
}

_set(service, change) := array.concat(
	[operation |
		change.path[1] == "annotations"
		some operation in _made_if_missing(service.metadata, "annotations", ["metadata", "annotations"], {})
	],
	[_add(change.path, change.value)],
)

_service(ref) := {"apiVersion": "v1", "kind": "Service", "metadata": object.filter(ref, {"namespace", "name"})}

_patch(resource, operations) := {
	"target": object.union(object.filter(resource.metadata, {"namespace", "name"}), {"kind": resource.kind}),
	"file": file,
	"command": array.flatten([
		["kubectl", "patch"],
		["--management" | resource.kind == "OpenStackCluster"],
		[["-n", namespace] | namespace := resource.metadata.namespace],
		[["--type", "json"], ["--patch-file", file], "--", _resource_type(resource), resource.metadata.name],
	]),
	"operations": array.concat(
		[_test(["apiVersion"], resource.apiVersion), _test(["kind"], resource.kind), _test(["metadata", "name"], resource.metadata.name)],
		operations,
	),
} if {
	words := array.flatten([resource.kind, [namespace | namespace := resource.metadata.namespace], resource.metadata.name])
	file := concat("", [regex.replace(lower(concat("_", words)), `[^a-z0-9_-]+`, "-"), ".yaml"])
}

# With the version, the server takes the patch in the spelling that was read.
_resource_type(resource) := $"{lower(resource.kind)}s.{version}.{group}" if {
	[group, version] := split(resource.apiVersion, "/")
} else := lower(resource.kind)

_test(path, value) := {"op": "test", "path": _pointer(path), "value": value}

_add(path, value) := {"op": "add", "path": _pointer(path), "value": value}

_pointer(path) := concat("", [$"/{replace(replace(part, "~", "~0"), "/", "~1")}" | some part in path])
