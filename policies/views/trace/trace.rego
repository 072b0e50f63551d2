# METADATA
# title: One connection, hop by hop
# description: |
#   `lib.reach` and `lib.pods` judge; this package orders their answers along a path and words them.
#   A *place* is one address of an end: {address, port_id, node, pod, ...}, with "" for what it lacks.
#   A *hop* is {step, verdict, detail} and may have object, fix, commands and spec.
# custom:
#   optional:
#   - kubernetes.services
#   - kubernetes.clusters
#   - kubernetes.machines
#   - kubernetes.openstack*
#   - kubernetes.openshift_machines
#   - openstack.loadbalancers
#   - openstack.listeners
#   - openstack.pools
#   - openstack.members
package views.trace

import data.lib.ip
import data.lib.reach

# METADATA
# description: |
#   The answer to {from, to, protocol, port}, where protocol may be "" and port 0.
#   For an end that is bad or ambiguous it is {"refusal": {problem, name, candidates}}.
answer(question) := {"refusal": refusal} if {
	refusal := _end(question.from, "from").refusal
} else := {"refusal": refusal} if {
	refusal := _end(question.to, "to").refusal
} else := _judged(question, source, target) if {
	[source, target] := _choose(_end(question.from, "from").places, _end(question.to, "to").places)
} else := _refusal($"the two ends have no address family in common ({_some(addresses)}); give two of one family", "", []) if {
	addresses := {place.address | some role in ["from", "to"]; some place in _end(question[role], role).places}
}

# IPv4 goes first, the target's first address before its others, and a sender's port on that subnet before its others.
_choose(sources, targets) := array.slice(best, 5, 7) if {
	best := min([[ip.family(target.address), _unreachable(source, target), j, not_near, i, source, target] |
		some i, source in sources
		some j, target in targets
		ip.family(source.address) == ip.family(target.address)
		not_near := count(_subnets_holding(source.port_id, target.address)) == 0
	])
}

_unreachable(source, target) if {
	source.outside
	not _floating_ip(target)
} else := false

_judged(question, source, target) := {
	"from": _described(source),
	"to": _described(target),
	"traffic": path.traffic,
	"verdict": _verdict({hop.verdict | some hop in path.hops}),
	"hops": path.hops,
	"reply": [hop | some hop in path.reply; hop.verdict != "pass"],
	"notes": [note | some note in path.notes],
} if {
	path := _path(question, source, target)
}

_described(place) := {"address": _shown(place), "node": place.node}

_shown(place) := "" if {
	place.address in ip.anywhere
} else := object.get(place, "via", place.address)

_verdict(verdicts) := "blocked" if {
	"blocked" in verdicts
} else := "unknown" if {
	"unknown" in verdicts
} else := "delivered"

_path(question, source, target) := _balanced(question, source, target) if {
	target.balanced
} else := {"traffic": _traffic(flow), "hops": _connect(source, target, flow), "reply": _reply(source, target)} if {
	flow := _flow(question.protocol, question.port, ip.family(target.address))
}

_flow(protocol, port, family) := _flow_of(object.get({"": "tcp"}, protocol, protocol), port, family)

# ICMP means a ping.
_flow_of(protocol, port, family) := {4: reach.traffic(1, 8, 8), 6: reach.traffic(58, 128, 128)}[family] if {
	protocol == "icmp"
} else := reach.all_ports(protocol) if {
	port == 0
} else := reach.traffic(protocol, port, port)

_traffic(flow) := $"{reach.describe(flow)}, every port" if {
	[flow.min, flow.max] == [1, 65535]
} else := reach.describe(flow)

_pass(step, about, detail) := {"step": step, "verdict": "pass", "object": about, "detail": detail}

_unknown(step, about, detail) := {"step": step, "verdict": "unknown", "object": about, "detail": detail}

_blocked(step, about, detail, fix, commands) := {
	"step": step, "verdict": "blocked", "object": about, "detail": detail,
	"fix": fix, "commands": commands,
}

_some(names) := concat(", ", sort(names)) if {
	count(names) <= 3
} else := $"{concat(", ", array.slice(sort(names), 0, 3))} and {count(names) - 3} more"
