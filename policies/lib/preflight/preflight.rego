# METADATA
# title: Reasons to stop before any rule runs
# custom:
#   optional: [kubernetes.*, openstack.servers]
package lib.preflight

import data.lib.lifecycle
import data.lib.nodes
import data.lib.sources

# METADATA
# description: Messages of which any one ends the command, because every finding would mislead.
stop contains concat("", [
	$"{count(_unlisted)} of {count(_staying)} nodes have no server in project {_project}{_region}",
	$" (such as {min(_confirmed)}), so the credentials are probably for another project or region",
	"; choose the cluster's with --os-cloud, --os-region-name or --os-from-cluster",
]) if {
	sources.complete("openstack.servers")
	count(_unlisted) * 2 > count(_staying)

	# Only some IDs of a large cluster are read directly, and those speak for the rest.
	# A cell that is down also empties the list, but its reads fail.
	count(_confirmed) * 2 > count([name | some name, result in _unlisted; result != "not-tried"])
}

_staying := {name: id | some name, id in nodes.server_id; not name in lifecycle.leaving}

_unlisted := {name: sources.lookup("Server", id) | some name, id in _staying; not nodes.server[name]}

_confirmed := {name | some name, result in _unlisted; result in {"not-found", "other-project"}}

_project := $"{input.cloud.project_name} ({input.cloud.project_id})" if {
	input.cloud.project_name != ""
} else := input.cloud.project_id

default _region := ""

_region := $", region {input.cloud.region}" if input.cloud.region != ""
