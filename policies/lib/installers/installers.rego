# METADATA
# title: The tool that installed the cluster
# description: |
#   A table with one entry for each installer: how to recognise it, its ports, the marks on its resources,
#   and where a lasting fix goes. `data.installers` adds entries and overrides fields; docs/installers.md lists them.
# custom:
#   optional: [kubernetes.*, openstack.*]
package lib.installers

import data.lib.settings

# METADATA
# description: Every installer's entry by its name, such as "kops", with the defaults filled in.
table := {key: object.union_n([_defaults, {"title": key}, object.get(_built_in, key, {}), object.get(_extensions, key, {})]) |
	some key in (object.keys(_built_in) | object.keys(_extensions))
	not _extensions[key].enabled == false
}

# METADATA
# description: The name of this cluster's installer, a key of `table`. Undefined if none is recognised.
name := _chosen.value

# METADATA
# description: What shows the installer, such as "providerID k3s://node-1" or "--installer".
origin := _chosen.origin

# METADATA
# description: This cluster's entry of `table`. It holds the defaults where no installer is recognised.
current := entry if {
	entry := table[name]
} else := object.union(_defaults, {"title": "The installer"})

# METADATA
# description: |
#   The set of traffic between nodes that the installer needs beyond Kubernetes' own, each as
#   {name, protocol, port, from, to, severity}. It includes a distribution, such as RKE2, that runs under Cluster API.
traffic := {entry | some key in _in_use; some entry in table[key].traffic}

# METADATA
# description: |
#   A sentence that names the installer's own file or field in which a change lasts.
#   The topic is "rule", "address_pair", "route", "mtu" or "provider_id".
lasting_fix(topic) := current.fixes[topic]

# METADATA
# description: |
#   The name of the installer whose mark is in the name, description, tags or metadata of an OpenStack resource.
#   It may be another cluster's installer. A mark can be copied, so it never justifies a deletion.
maker(resource) := _first({key |
	some key, entry in table
	some pattern in entry.marks
	some text in _texts_of(resource)
	regex.match(pattern, text)
})

# METADATA
# description: The installer that made this security group deletes any rule that someone else adds to it.
removes_added_rules(group) if table[maker(group)].removes_rules

default _extensions := {}

_extensions := {key: entry | some key, entry in data.installers; is_object(entry)}

_chosen := given if {
	given := settings.cluster.installer
	table[given.value]
} else := {"value": key, "origin": origin} if {
	not settings.cluster.installer
	key := _first(object.keys(_recognised))
	origin := _recognised[key]
}

_in_use := {name} | {key | not settings.cluster.installer; some key, _ in _recognised}

_first(keys) := min({[table[key].order, key] | some key in keys})[1]

_texts_of(resource) := {text |
	some text in array.flatten([
		object.get(resource, "name", null),
		object.get(resource, "description", null),
		[tag | some tag in resource.tags],
		[$"{key}={value}" | some key, value in resource.metadata],
	])
	is_string(text)
}
