# Turns the flows that a port does not pass into findings. A failure is {flow, node, verdict, outcome}.
package lib.flows

import data.lib.admit
import data.lib.cloud
import data.lib.internal.port_groups
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.reach
import data.lib.suggest

# METADATA
# description: |
#   {findings, skipped} for an array of flows, both sets. A port has one finding for each direction, family and severity.
#   `purpose`, such as "pod traffic", names the flows in causes and in new rules.
judge(flows, purpose) := {
	"findings": {finding | some port_id, found in failures; some finding in _port_findings(port_id, found, purpose)},
	"skipped": {failure.verdict.detail | some found in failures; some failure in found; failure.outcome == "unknown"},
} if {
	verdicts := [_failures(flow) | some flow in flows]

	# A failure carries only what a finding needs, since the whole flow lists every port and every peer.
	summaries := [_summary(flow) | some flow in flows]
	failures := {port_id: found |
		some port_id in {id | some failed in verdicts; some id, _ in failed}
		found := [{"flow": summary, "node": flows[i].ports[port_id], "verdict": verdict, "outcome": _outcome(summary, verdict)} |
			some i, summary in summaries
			verdict := verdicts[i][port_id]
		]
	}
}

# The built-in rules pass flows that `lib.internal.tried` has tried already.
_failures(flow) := flow.failures if {
	"failures" in object.keys(flow)
} else := reach.failures(flow.port_ids, flow.need)

_summary(flow) := object.union(object.filter(flow, ["name", "peer", "admit", "note", "severity", "other_protocols"]), {
	"direction": flow.need.direction,
	"family": ip.family(flow.need.peers[0]),
	"traffic": flow.need.traffic[0],
})

# The outcome is "down", the flow's severity, "firewall" (it depends on --firewall), "unknown" or "negligible".
_outcome(flow, verdict) := "down" if {
	verdict.reason == "port-down"
} else := flow.severity if {
	verdict.verdict == "blocked"
} else := "negligible" if {
	flow.severity == "info"
} else := "firewall" if {
	verdict.reason == "firewall"
} else := "unknown"

_port_findings(port_id, failures, purpose) := {_finding(port_id, key, found, purpose) |
	reported := [failure |
		some failure in failures
		not failure.outcome in {"unknown", "negligible"}
		not _already_reported(failure, failures)
	]
	some key in {_key(port_id, failure) | some failure in reported}
	found := [failure | some failure in reported; _key(port_id, failure) == key]
}

# Where TCP or UDP from the same peer is blocked, a note about the other protocols adds nothing.
_already_reported(failure, failures) if {
	failure.flow.other_protocols
	some other in failures
	not other.flow.other_protocols
	every field in ["peer", "direction", "family"] {
		other.flow[field] == failure.flow[field]
	}
}

_key(port_id, failure) := $"{port_id} down" if {
	failure.outcome == "down"
} else := $"{port_id} {failure.flow.direction} IPv{failure.flow.family} {failure.outcome}"

_finding(port_id, key, found, purpose) := lifecycle.for_node(found[0].node, object.union(common, _body(port, found, purpose))) if {
	port := cloud.ports[port_id]
	common := {
		"subject": nodes.ref(found[0].node),
		"key": key,
		"evidence": {
			"port": port_id, "security_groups": object.get(port, "security_groups", []), "reason": found[0].verdict.reason,
			"gaps": [gap | some failure in found; some gap in failure.verdict.gaps],
		},
	}
}

_body(port, found, _) := {
	"cause": "The node's port is administratively down",
	"message": $"port {cloud.label(port)} is disabled (administratively down), so it drops all traffic",
	"advice": suggest.command("Unless it was disabled on purpose, run:", ["openstack", "port", "set", "--enable", "--", port.id]),
	"actions": [{"verb": "port.enable", "target": cloud.ref("Port", port)}],
	"caused_by": [{"rule": "nodes/port-down", "subject": nodes.ref(found[0].node)}],
} if {
	found[0].outcome == "down"
}

_body(port, found, purpose) := {
	"severity": "warning",
	"cause": $"Only a remote-group rule admits {purpose}",
	"message": $"on OVN, port {cloud.label(port)} would block {_blocked_traffic(found)}",
	"advice": "A remote-group rule covers pod addresses on OVS and not on OVN. Pass --firewall ovn or --firewall ovs.",
} if {
	found[0].outcome == "firewall"
}

_body(port, found, purpose) := {
	"severity": found[0].outcome,
	"cause": _cause(found[0].flow, purpose),
	"message": $"port {cloud.label(port)} {_blocks(found[0].verdict.reason)} {_blocked_traffic(found)}",
	"advice": _advice(port, found, array.concat(split(repair.advice, "\n"), notes)),
	"actions": repair.actions,
	"explains": [effect | some failure in found; failure.flow.name == "API server"; effect := _cut_off(failure)],
} if {
	found[0].outcome in {"error", "warning", "info"}
	wanted := {_for_gap(entry, gap) | some failure in found; some entry in failure.flow.admit; some gap in failure.verdict.gaps}
	notes := sort({failure.flow.note | some failure in found} - {""})
	repair := _repair(port.id, sort(wanted), purpose)
}

# The group that is missing probably has the rule already, so a new rule would be the wrong lasting fix.
_advice(port, found, _) := ["First give each port the security groups that its Machine asks for, and then check again."] if {
	_follows_from_a_lost_group(port, found)
}

_advice(port, found, for_a_rule) := for_a_rule if not _follows_from_a_lost_group(port, found)

_follows_from_a_lost_group(port, _) if port.id in _lacking_a_group

_follows_from_a_lost_group(_, found) if {
	peers := {peer | some failure in found; some gap in failure.verdict.gaps; some peer in gap.peers}
	peers - _addresses_lacking_a_group == set()
}

_lacking_a_group := {entry.port.id |
	some entry in port_groups.ports
	some id in entry.wanted
	cloud.groups[id]
	not id in entry.port.security_groups
}

_addresses_lacking_a_group := {ip.cidr(fixed.ip_address) | some id in _lacking_a_group; some fixed in cloud.ports[id].fixed_ips}

# A kubelet that cannot reach the API server stops reporting.
_cut_off(failure) := {"rule": "nodes/not-ready", "subject": nodes.ref(failure.node)} if {
	failure.flow.direction == "egress"
} else := {"rule": "nodes/not-ready"}

_repair(port_id, wanted, purpose) := admit.fix(port_id, wanted, purpose) if {
	wanted != []
} else := {"actions": [], "advice": "Admit the cluster's ranges in a security group on the port."}

# A gap in the other direction is in the replies, which a stateless group does not let through by itself.
_for_gap(entry, gap) := entry if {
	gap.direction == entry.direction
} else := object.union(entry, {"direction": gap.direction, "traffic": reach.reply(entry.traffic)})
