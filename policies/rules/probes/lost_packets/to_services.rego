package rules.probes.lost_packets

import data.lib.internal.probes
import data.lib.lists

findings contains _settled([blame.subject.name | blame.subject.kind == "Node"], finding) if {
	some blame in probes.to_services
	lost := [entry.probe | some entry in blame.entries]
	words := _words(blame.subject, lost)
	finding := {
		"subject": blame.subject,
		"key": "services",
		"cause": words.cause,
		"message": $"{words.message} ({probes.families_text(lost)}). The cause is unknown",
		"evidence": {"lost": probes.examples(lost), "ruled_out": _ruled_out(blame.entries)},
		"advice": [_exclusions(blame.entries), words.advice],
	}
}

_words(subject, lost) := {
	"cause": "Connections to Services fail at one node",
	"message": concat(", and ", array.concat(leaving, arriving)),
	"advice": "On this node, look at kube-proxy or its replacement, at the firewall, and at the CNI's agent.",
} if {
	subject.kind == "Node"
	leaving := [$"its pods cannot reach {lists.brief(targets, 4)}" |
		targets := {probes.target_text(probe) | some probe in lost; probe.from == subject.name}
		count(targets) > 0
	]
	arriving := [$"other nodes cannot reach its node port {lists.brief(ports, 3)}" |
		ports := {format_int(probe.port, 10) | some probe in lost; probe.from != subject.name}
		count(ports) > 0
	]
}

_words(subject, lost) := {
	"cause": "Pods cannot reach a Service",
	"message": $"pods on {lists.brief(senders, 3)} cannot reach {lists.brief(targets, 3)}{concat("", exceptions)}",
	"advice": concat(" ", [
		"See whether the Service's endpoints are ready and answer. Then look at the firewall of the nodes that run them, at kube-proxy,",
		"and at any network policy that covers the endpoints or the probe's pods.",
	]),
} if {
	subject.kind == "Service"
	senders := {probe.from | some probe in lost}
	targets := {probes.target_text(probe) | some probe in lost}
	exceptions := [$", although it answers at {lists.brief(names, 3)}" | names := probes.passed_at(lost[0]); count(names) > 0]
}
