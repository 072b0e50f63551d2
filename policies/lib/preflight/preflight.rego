# METADATA
# title: Reasons to stop before any rule runs
# custom:
#   optional: [kubernetes.*, openstack.*]
package lib.preflight

import data.lib.failures
import data.lib.installers
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.pods
import data.lib.settings
import data.lib.sources

# METADATA
# scope: document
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

stop contains $"the pod range {text} from {settings.cluster.cidrs.origin} cannot be right: {objection}; {advice}" if {
	some text, objection in pods.rejected_cidrs
	_refused(text)
	advice := "correct it, or leave it out to have the range discovered"
}

stop contains $"the installer \"{given.value}\" from {given.origin} is not known; choose one of {concat(", ", choices)}" if {
	given := settings.cluster.installer
	choices := object.keys(installers.table) | {"none"}
	not given.value in choices
}

stop contains problem if some problem in (installers.mistakes | failures.mistakes)

_refused(text) if ip.length(text) == 0

# While the CNI cannot be read, podCIDRs may not be the ranges in use. A spare range beside a right one is only set aside.
_refused(text) if {
	pods.cni_known
	every other in settings.cluster.cidrs.value {
		_rejected_or_of_another_family(other, ip.family(text))
	}
}

_rejected_or_of_another_family(text, _) if pods.rejected_cidrs[text]

_rejected_or_of_another_family(text, family) if ip.family(text) != family

_staying := {name: id | some name, id in nodes.server_id; not name in lifecycle.leaving}

_unlisted := {name: sources.lookup("Server", id) | some name, id in _staying; not nodes.server[name]}

_confirmed := {name | some name, result in _unlisted; result in {"not-found", "other-project"}}

_project := $"{input.cloud.project_name} ({input.cloud.project_id})" if {
	input.cloud.project_name != ""
} else := input.cloud.project_id

default _region := ""

_region := $", region {input.cloud.region}" if input.cloud.region != ""
