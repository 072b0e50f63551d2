package lib.flows

import data.lib.admit
import data.lib.cloud
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.reach

# {"findings", "skipped"} for an array of flows. A port has one finding for each direction, family and severity.
# `purpose`, such as "pod traffic", names the flows in causes and in new rules.
judge(flows, purpose) := {
	"findings": {_finding(flows, found, purpose) | some found in _grouped(failures)},
	"skipped": {failure.verdict.detail | some failure in failures; failure.outcome == "unknown"},
} if {
	failed := [reach.failures(flow.port_ids, flow.need) | some flow in flows]
	failures := [_failure(i, flow, port_id, verdict) |
		some i, flow in flows
		some port_id, verdict in failed[i]

		# What blocks TCP or UDP says enough. The flow of the other protocols comes right after that one.
		[earlier | flow.rest; earlier := failed[i - 1][port_id]] == []
	]
}

_failure(i, flow, port_id, verdict) := {
	"flow": i, "port_id": port_id, "name": flow.ports[port_id], "verdict": verdict, "outcome": outcome,
	"key": _key(port_id, outcome, flow.need.direction, ip.family(flow.need.peers[0])),
} if {
	outcome := _outcome(flow.severity, verdict.verdict, verdict.reason)
}

_outcome(severity, verdict, reason) := "down" if {
	reason == "port-down"
} else := severity if {
	verdict == "blocked"
} else := "negligible" if {
	severity == "info"
} else := "firewall" if {
	reason == "firewall"
} else := "unknown"

_key(port_id, outcome, direction, family) := $"{port_id} down" if {
	outcome == "down"
} else := $"{port_id} {direction} IPv{family} {outcome}"

# An object cannot be built from keys that repeat, so this sorts and then cuts where the key changes.
_grouped(failures) := [[entry[2] | some entry in array.slice(sorted, start, starts[n + 1])] | some n, start in starts] if {
	sorted := sort([[failure.key, failure.flow, failure] |
		some failure in failures
		not failure.outcome in {"unknown", "negligible"}
	])
	starts := array.concat([i | some i, entry in sorted; not sorted[i - 1][0] == entry[0]], [count(sorted)])
}

_finding(flows, found, purpose) := lifecycle.for_node(first.name, object.union(common, _verdict(flows, found, purpose))) if {
	first := found[0]
	port := cloud.ports[first.port_id]
	common := {
		"subject": nodes.ref(first.name),
		"key": first.key,
		"evidence": {
			"port": port.id, "security_groups": object.get(port, "security_groups", []), "reason": first.verdict.reason,
			"gaps": [gap | some failure in found; some gap in failure.verdict.gaps],
		},
	}
}

_verdict(_, found, _) := {
	"cause": "The node's port is administratively down",
	"message": $"port {_label(found)} is administratively down, so it passes nothing",
	"advice": $"If that is not intended: openstack port set --enable {found[0].port_id}",
} if {
	found[0].outcome == "down"
}

_verdict(flows, found, purpose) := {
	"severity": "warning",
	"cause": $"Only a remote-group rule admits {purpose}",
	"message": $"on OVN, port {_label(found)} would block {_blocked(flows, found)}",
	"advice": "A remote-group rule covers pod addresses on OVS and not on OVN. Pass --firewall ovn or --firewall ovs.",
} if {
	found[0].outcome == "firewall"
}

_verdict(flows, found, purpose) := {
	"severity": found[0].outcome,
	"cause": $"Security groups block {_kind(found[0].outcome, purpose)}",
	"message": $"port {_label(found)} {_blocks[found[0].verdict.reason]} {_blocked(flows, found)}",
	"advice": concat("\n", array.concat([fix.advice], notes)),
	"actions": fix.actions,
} if {
	found[0].outcome in {"error", "warning", "info"}
	wanted := {entry | some failure in found; some entry in _wanted(flows[failure.flow], failure.verdict.gaps)}
	notes := sort({flows[failure.flow].note | some failure in found} - {""})
	fix := _fix(found[0].port_id, sort(wanted), purpose)
}

_fix(port_id, wanted, purpose) := admit.fix(port_id, wanted, purpose) if {
	wanted != []
} else := {"actions": [], "advice": "Admit the cluster's ranges in a group on the port."}

_kind(outcome, purpose) := $"{purpose} other than TCP and UDP" if {
	outcome == "info"
} else := purpose

_blocks := {"rules": "blocks", "no-groups": "has no security group, so it blocks"}

_label(found) := cloud.label(cloud.ports[found[0].port_id])

# A gap in the other direction is in the replies, which a stateless group does not let through by itself.
_wanted(flow, gaps) := {_for_gap(entry, gap) | some entry in flow.admit; some gap in gaps}

_for_gap(entry, gap) := entry if {
	gap.direction == entry.direction
} else := object.union(entry, {"direction": gap.direction, "traffic": reach.reply(entry.traffic)})

_blocked(flows, found) := _sentence([phrase |
	some failure in found
	some phrase in _phrases(flows[failure.flow], failure.verdict.gaps)
])

_sentence(phrases) := $"{phrases[0].what} {concat(" and ", {phrase.where | some phrase in phrases})}" if {
	count({phrase.what | some phrase in phrases}) == 1
} else := concat("; ", [$"{concat(", ", parts)} {where}" |
	some where in sort({phrase.where | some phrase in phrases})
	parts := [phrase.what | some phrase in phrases; phrase.where == where]
])

_phrases(flow, gaps) := [{"what": _what(flow, direction, gaps), "where": where} |
	some direction in sort({gap.direction | some gap in gaps})
	side := {"ingress": "from", "egress": "to"}[direction]
	where := $"{side} {flow.peer} ({_examples([peer | some gap in gaps; some peer in gap.peers])})"
]

_examples(peers) := _plain(peers[0]) if {
	count({peer | some peer in peers}) == 1
} else := $"such as {_plain(peers[0])}"

_plain(range) := ip.address(range) if {
	ip.length(range) == ip.address_length[ip.family(range)]
} else := range

_what(flow, direction, gaps) := $"{flow.name} replies" if {
	direction != flow.need.direction
} else := _ports_text(gaps) if {
	flow.name == flow.peer
} else := flow.name if {
	endswith(flow.name, reach.describe(flow.need.traffic[0]))
} else := $"{flow.name} ({reach.describe(flow.need.traffic[0])})"

_ports_text(gaps) := concat(" and ", texts) if {
	texts := [reach.describe(gap) | some gap in gaps]
	count(texts) <= 2
} else := concat(", ", array.concat(first, ["..." | count(gaps) > 3])) if {
	first := [reach.describe(gap) | some gap in array.slice(gaps, 0, 3)]
}
