# METADATA
# title: What clusters made in the project, by presumed owner
# description: It only words what `lib.internal.owners.clusters` has found. There is no cluster here; those that were read are peers.
# custom:
#   optional: [kubernetes.*, openstack.*]
package views.audit

import data.lib.cloud
import data.lib.formats
import data.lib.installers
import data.lib.internal.occupants
import data.lib.internal.owners
import data.lib.internal.owners.clusters
import data.lib.lifecycle
import data.lib.sources

report := {
	"owners": array.concat(
		[_running(key, cluster) | some key, cluster in clusters.running],
		[_idle(cluster, ids) | some cluster, ids in _idle_resources],
	),
	"unattributed": [_row(id) | some id in (object.keys(clusters.entries) - _attributed)],
	"unknown": ({sources.problem(source) | some source in _listed_sources; sources.unknown(source)} | clusters.peer_problems),
}

_listed_sources := {
	"openstack.servers", "openstack.ports", "openstack.networks", "openstack.subnets", "openstack.routers", "openstack.security_groups",
	"openstack.floatingips", "openstack.loadbalancers", "openstack.pools", "openstack.members",
	"openstack.volumes", "openstack.volume_snapshots",
}

_idle_resources := {cluster: (ids | extras) |
	some place, ids in clusters.of_idle
	cluster := clusters.found_on(place.name, place.network)
	extras := {id | some id in clusters.made_by(cluster); not clusters.mark_of[id]}
}

_attributed := union({ids | some ids in clusters.of_running} | {ids | some ids in _idle_resources})

_running(key, cluster) := {
	"name": _name(cluster),
	"state": "alive",
	"evidence": array.flatten([
		[$"Context {cluster.context} answers." | cluster.context != ""],
		[$"{_servers_exist(cluster.servers)}." | count(cluster.servers) > 0],
		[$"What it uses has the names {concat(", ", cluster.names)}." | count(cluster.names) > 1],
		["Pod routes lead there." | count(cluster.names) == 0; cluster.context == ""],
	]),
	"networks": [cloud.ref("Network", cloud.networks[id]) | some id in cluster.networks],
	"command": _check(cluster.context),
	"resources": [_row(id) | some id in clusters.of_running[key]],
}

_idle(cluster, ids) := {
	"name": cluster.name,
	"state": life.state,
	"evidence": [$"{upper(substring(text, 0, 1))}{substring(text, 1, -1)}." | some text in life.evidence],
	"networks": [cloud.ref("Network", network) | network := cloud.networks[cluster.network]],
	"command": _next(cluster, life.state),
	"resources": [_row(id) | some id in ids],
} if {
	life := clusters.life(cluster)
}

# None of these commands changes anything without a further step.
_next(cluster, "dead") := clusters.cleanup_command(cluster)

_next(_, "unknown") := ["kubectl", "openstack", "audit", "--all-contexts"]

_next(_, "alive") := _check("")

_check(context) := ["kubectl", "openstack", "check", ["--context", context]] if {
	context != ""
} else := ["kubectl", "openstack", "check", ["--context", "CONTEXT"]]

# The shortest name that tells clusters apart, which is the controllers' NAME before Cluster API's NAMESPACE-NAME.
_name(cluster) := min({[name in formats.default_names, count(name), name] | some name in cluster.names})[2] if {
	count(cluster.names) > 0
} else := cluster.context if {
	cluster.context != ""
} else := owners.network_label(min(cluster.networks))

_servers_exist(ids) := $"Server {occupants.label(ids)} exists" if {
	count(ids) == 1
} else := $"Servers {occupants.label(ids)} exist"

_row(id) := object.union(cloud.ref(entry.kind, entry.object), {
	"created_at": _rfc3339(clusters.created_at(id)),
	"gigabytes": object.get(entry.object, "size", 0),
	"made_by": _maker(entry),
}) if {
	entry := clusters.entries[id]
}

_rfc3339(text) := formatted if {
	formatted := time.format([lifecycle.time_ns(text), "UTC", "RFC3339"])
} else := ""

_maker(entry) := made_by if {
	made_by := clusters.mark_of[entry.id].made_by
} else := "kubectl openstack" if {
	formats.plugin_group(entry.object)
} else := title if {
	title := installers.table[installers.maker(entry.object)].title
} else := ""
