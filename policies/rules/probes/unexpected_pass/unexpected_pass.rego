# METADATA
# title: Packets are lost where the settings predict a loss
# description: |
#   Finds a node whose pods `probe` reached although a rule says that they cannot be reached, and large packets that passed
#   although the MTU should be too high. The repair of that rule's finding is held.
# custom:
#   severity: warning
#   requires: [probes, kubernetes.nodes]
#   optional: [kubernetes.*, openstack.*]
#   cuts_traffic: false
#   why: The plugin has misread how pods are connected, or the cloud does not enforce the setting. A repair may be needless.
#   fix: Correct the report's facts with --pod-network or --firewall. If they are right, repair without a probe.
package rules.probes.unexpected_pass

import data.lib.internal.probes
import data.lib.ip
import data.lib.nodes
import data.rules.connectivity.cni_traffic
import data.rules.connectivity.mtu
import data.rules.connectivity.pod_traffic
import data.rules.routes.missing_address_pair
import data.rules.routes.missing_route
import data.rules.routes.wrong_next_hop

not_applicable if not input.sources.probes

findings contains finding if {
	some i, end in _candidates
	[family, name] := end
	passed := _arrivals(end, _connections[end])
	contradicted := [{"rule": each.rule, "subject": each.finding.subject, "key": each.finding.key} |
		some each in _predictions[name]
		_is_refuted(each, i)
	]
	rules := concat(" and ", {each.rule | some each in contradicted})
	rules != ""
	finding := {
		"subject": nodes.ref(name),
		"key": $"IPv{family}",
		"cause": "Real packets pass where the settings predict a loss",
		"message": $"IPv{family} packets pass between its pods and other nodes, although {rules} predicts their loss",
		"evidence": {"passed": probes.examples(passed)},
		"advice": [
			"The repair is held for this snapshot. Check the pod network among the facts above, and correct it with --pod-network or --firewall.",
			"If the facts are right, the cloud does not enforce the setting today, and may do so after a restart.",
		],
		"contradicts": contradicted,
	}
}

findings contains finding if {
	{probe.status | some probe in probes.crossing} == {"passed"}
	some subject in {each.subject | some each in mtu.findings}
	finding := {
		"subject": subject,
		"cause": "Real packets pass where the settings predict a loss",
		"message": "large transfers over TCP pass between pods, although connectivity/mtu predicts their loss",
		"advice": "The nodes may tell each sender to use smaller packets. That does not help all traffic, so still correct the MTU.",
	}
}

_reports := [{"rule": rule, "name": finding.subject.name, "finding": finding} |
	some rule, found in {
		"routes/missing-route": missing_route.findings, "routes/wrong-next-hop": wrong_next_hop.findings,
		"routes/missing-address-pair": missing_address_pair.findings,
		"connectivity/pod-traffic": pod_traffic.findings, "connectivity/cni-traffic": cni_traffic.findings,
	}
	some finding in found
	finding.subject.kind == "Node"
]

_predictions := {name: found |
	some name in {each.name | some each in _reports}
	found := [each | some each in _reports; each.name == name]
}

_ends := [{"end": [probe.family, name], "probe": probe} |
	count(_predictions) > 0
	some probe in probes.crossing
	some name in [probe.from, probe.to]
	_predictions[name]
]

_connections := {end: found |
	some end in {each.end | some each in _ends}
	found := [each.probe | some each in _ends; each.end == end]
}

# Each [family, name] of a node whose pods were reached. A loss with a partner that works shows that the repair is needed after all.
_candidates := sort([end | some end, found in _connections; end in probes.reached; not _has_own_loss(found)])

_has_own_loss(found) if {
	some probe in found
	probe.status in {"lost", "refused"}
	[probe.family, probe.from] in probes.reached
	[probe.family, probe.to] in probes.reached
}

_arrivals(end, found) := [probe | some probe in found; probe.to == end[1]; probe.status in {"passed", "stalled"}]

_departures(end, found) := [probe | some probe in found; probe.from == end[1]; probe.status in {"passed", "stalled"}]

# For each candidate, the set of the steps at the node that should have stopped a connection which passed.
_followed := [steps |
	some end in array.slice(_candidates, 0, probes.most_followed)
	samples := array.concat(array.slice(_arrivals(end, _connections[end]), 0, 1), array.slice(_departures(end, _connections[end]), 0, 1))
	steps := {hop.step | some probe in samples; some hop in probes.obstacles(probe); _is_at(hop, end[1])}
]

_is_at(hop, name) if hop.object.id in {port.id | some port in nodes.ports[name]}

_is_at(hop, _) if hop.step == "route"

# Past the limit a node is taken to be like the others, since a hold does no harm.
_steps(i) := _followed[i] if {
	i < probes.most_followed
} else := _all_steps

_all_steps := {step | some steps in _followed; some step in steps}

_is_refuted(report, i) if {
	[family, name] := _candidates[i]
	report.rule in probes.unreachable[family][name]
	count(_steps(i)) > 0
	_concerns(report.finding, _arrivals([family, name], _connections[[family, name]])[0].address)
}

_is_refuted(report, i) if {
	report.rule == "connectivity/pod-traffic"
	some step in _steps(i)
	contains(report.finding.key, $" {step} IPv{_candidates[i][0]} ")
}

_concerns(finding, address) if ip.covers(finding.evidence.range, address)

_concerns(finding, _) if not finding.evidence.range
