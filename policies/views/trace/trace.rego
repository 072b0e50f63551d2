# METADATA
# title: The answer of `trace`
# description: Reads the two ends that the user typed, and has `lib.internal.paths` follow the connection between them.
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

import data.lib.internal.paths
import data.lib.ip
import data.lib.lists

# METADATA
# description: |
#   The answer to {from, to, protocol, port}, where protocol may be "" and port 0.
#   For an end that is bad or ambiguous it is {"refusal": {problem, name, candidates}}.
answer(question) := {"refusal": refusal} if {
	refusal := _end(question.from, "from").refusal
} else := {"refusal": refusal} if {
	refusal := _end(question.to, "to").refusal
} else := _judged(object.filter(question, ["protocol", "port"]), source, target) if {
	[source, target] := paths.choose(_end(question.from, "from").places, _end(question.to, "to").places)
} else := _refusal(problem, "", []) if {
	addresses := {place.address | some role in ["from", "to"]; some place in _end(question[role], role).places}
	problem := $"FROM and TO have no address family in common ({lists.brief(addresses, 3)}); give two IPv4 or two IPv6 addresses"
}

_judged(asked, source, target) := {
	"from": _described(source),
	"to": _described(path.target),
	"traffic": path.traffic,
	"verdict": _verdict({hop.verdict | some hop in array.concat(path.hops, path.reply)}),
	"hops": [_shown_hop(hop) | some hop in path.hops],
	"reply": [_shown_hop(hop) | some hop in path.reply; hop.verdict != "pass"],
} if {
	path := paths.follow_to_pod(asked, source, target)
}

_shown_hop(hop) := object.filter(hop, ["step", "verdict", "object", "detail", "fix", "commands", "spec"])

_described(place) := {"address": _shown_address(place), "node": place.node}

_shown_address(place) := "" if {
	place.address in ip.anywhere
} else := object.get(place, "via", place.address)

_verdict(verdicts) := "blocked" if {
	"blocked" in verdicts
} else := "unknown" if {
	"unknown" in verdicts
} else := "delivered"
