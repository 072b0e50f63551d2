# The words for what a port blocks, such as "kubelet (TCP 10250) from the control plane (10.0.1.11)".
package lib.flows

import data.lib.ip
import data.lib.lists
import data.lib.reach

_cause(flow, purpose) := $"Security groups block {purpose} other than TCP and UDP" if {
	flow.other_protocols
} else := $"Security groups block {purpose}"

_blocks(reason) := "has no security group, so it blocks" if {
	reason == "no-groups"
} else := "blocks"

_blocked_traffic(failures) := _sentence([phrase |
	some failure in failures
	some phrase in _phrases(failure.flow, failure.verdict.gaps)
])

# One phrase for each direction, as {what, where}.
_phrases(flow, gaps) := [{"what": _what(flow, direction, gaps), "where": where} |
	some direction in sort({gap.direction | some gap in gaps})
	side := {"ingress": "from", "egress": "to"}[direction]
	where := $"{side} {flow.peer} ({_examples([peer | some gap in gaps; some peer in gap.peers])})"
]

# What phrases have in common is said once.
_sentence(phrases) := $"{phrases[0].what} {concat(" and ", {phrase.where | some phrase in phrases})}" if {
	count({phrase.what | some phrase in phrases}) == 1
} else := concat("; ", [$"{concat(", ", parts)} {where}" |
	some where in sort({phrase.where | some phrase in phrases})
	parts := [phrase.what | some phrase in phrases; phrase.where == where]
])

_what(flow, direction, gaps) := $"{flow.name} replies" if {
	direction != flow.direction
} else := _ports_text([reach.describe(gap) | some gap in gaps]) if {
	flow.name == flow.peer
} else := flow.name if {
	endswith(flow.name, reach.describe(flow.traffic))
} else := $"{flow.name} ({reach.describe(flow.traffic)})"

_ports_text(texts) := concat(" and ", texts) if {
	count(texts) <= 2
} else := lists.brief(texts, 3)

_examples(peers) := _plain(peers[0]) if {
	count({peer | some peer in peers}) == 1
} else := $"such as {_plain(peers[0])}"

_plain(range) := ip.address(range) if {
	ip.length(range) == ip.address_length[ip.family(range)]
} else := range
