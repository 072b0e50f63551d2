# METADATA
# title: More nodes would fit
# description: |
#   Runs only with `check --add-nodes N`. It holds N more nodes like today's workers against the project's quotas,
#   the free addresses of their subnets, the cluster's pod ranges, the routes of its routers and the size of a server group.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.servers, openstack.ports]
#   optional: [openstack.*_quotas, openstack.flavors, openstack.members, openstack.server_groups, openstack.volumes]
#   shown_in: []
#   why: A scale-up, or the surge of a rolling upgrade, stops halfway when one resource runs out.
#   fix: Free or raise what runs out first.
package rules.capacity.add_nodes

import data.lib.settings

not_applicable if not _wanted

findings contains finding if {
	_wanted
	finding := {
		"subject": {"kind": "Cluster", "id": "capacity", "name": "capacity"},
		"severity": _severity,
		"message": $"{_answer} {_first_to_run_out}",
		"evidence": {"wanted": _wanted, "like": _worker, "limits": _limits},
		"advice": array.concat([_advice], [_line(limit) | some limit in _limits]),
	}
}

skipped contains reason if {
	_wanted
	some reason in _unknown
}

skipped contains "no Node is joined to a server, so the size of a worker is not known" if {
	_wanted
	not _worker
}

_wanted := settings.cluster.add_nodes.value

# Each limit as {name, free, each, fit, advice}, the tightest first.
_limits := [ranked | some [_, _, ranked] in sort([[fit, limit.name, object.union(limit, {"fit": fit})] |
	some limit in _needs
	limit.each > 0
	fit := floor(max([0, limit.free]) / limit.each)
])]

_short := [limit | some limit in _limits; limit.fit < _wanted]

default _severity := "error"

_severity := "info" if {
	_short == []
}

_answer := $"There is no room for {_more}." if {
	_short != []
} else := $"What could be checked leaves room for {_more}." if {
	_unknown != set()
} else := $"There is room for {_more}."

_more := $"1 more node like {_worker}" if {
	_wanted == 1
} else := $"{_wanted} more nodes like {_worker}"

default _first_to_run_out := "No limit is known."

_first_to_run_out := $"The first limit is {_limits[0].name}, with room for {_limits[0].fit}." if {
	_limits != []
}

default _advice := "Whether the cloud has hosts with room for the servers cannot be seen from a project."

_advice := concat(" ", [limit.advice | some limit in _short]) if {
	_short != []
}

_line(limit) := $"room for {limit.fit}: {limit.name} ({max([0, limit.free])} free, and a node takes {limit.each})"
