# METADATA
# title: What clusters made in the project, by presumed owner
# description: A list that cannot be read is left out. An owner is never called dead while that could hide its servers.
# custom:
#   optional: [kubernetes.*, openstack.*]
package views.audit

import data.lib.cloud
import data.lib.installers
import data.lib.internal.peers
import data.lib.lifecycle
import data.lib.sources

# How this package works
#
#   resources.rego  lists every resource as an entry {"kind", "id", "object"}, with its mark, its users and its network
#   owners.rego     groups the marked entries into owners. An owner is {"name", "place"}, because two clusters may share a name
#   states.rego     says whether an owner is alive, dead or unknown, and why
#   next.rego       writes the next command
#
# There is no cluster here. Those that the user named are peers.
#
# Example: two load balancers are named for cluster "kubernetes". One has running members on network beta, and the members of
# the other were on network alpha. That gives the owners {"name": "kubernetes", "place": "running"}, which is alive,
# and {"name": "kubernetes", "place": ID_OF_ALPHA}, which is dead.

report := {
	"owners": [_describe(owner) | some owner, _ in _entries_of],
	"unattributed": [_row(entry) | some entry in _unattributed],
	"unknown": ({sources.problem(source) | some source in _listed_sources; sources.unknown(source)} | _peer_problems),
}

_describe(owner) := object.union(_state(owner), {
	"name": owner.name,
	"networks": [cloud.ref("Network", cloud.networks[id]) | some id in _networks_of(owner)],
	"next": _next(owner, _state(owner).state),
	"resources": [_row(entry) | some entry in _entries_of[owner]],
})

_row(entry) := object.union(cloud.ref(entry.kind, entry.object), {
	"created_at": _rfc3339(_created_at(entry)),
	"gigabytes": object.get(entry.object, "size", 0),
	"made_by": _maker(entry),
})

_rfc3339(text) := formatted if {
	formatted := time.format([lifecycle.time_ns(text), "UTC", "RFC3339"])
} else := ""

_maker(entry) := made_by if {
	made_by := _marks[entry.id].made_by
} else := title if {
	title := installers.table[installers.maker(entry.object)].title
} else := ""

_peer_problems := {problem |
	some source in ["kubernetes.nodes", "kubernetes.services", "kubernetes.persistentvolumes"]
	some problem in peers.problems(source)
}
