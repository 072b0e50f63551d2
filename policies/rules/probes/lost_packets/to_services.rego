package rules.probes.lost_packets

import data.lib.internal.probes
import data.lib.lifecycle
import data.lib.lists
import data.lib.services
import data.lib.suggest

findings contains _settled([blame.subject.name | blame.subject.kind == "Node"], finding) if {
	some blame in probes.to_services
	not _is_empty(blame)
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

findings contains _unless_new(key, finding) if {
	some blame in probes.to_services
	_is_empty(blame)
	lost := [entry.probe | some entry in blame.entries]
	key := lost[0].service
	finding := {
		"subject": blame.subject,
		"key": "endpoints",
		"cause": "The Service has no ready endpoint",
		"message": $"connections to it fail, because it has no ready endpoint ({probes.families_text(lost)})",
		"evidence": {"lost": probes.examples(lost)},
		"advice": suggest.command("See whether its selector matches any pod, and why none is ready:", _list_endpoints(key)),
	}
}

# The finding is only info then, but the Service has not been shown to work.
skipped contains $"Service {key} is new and has no ready endpoint; probe again when it has one" if {
	some blame in probes.to_services
	_is_empty(blame)
	key := blame.entries[0].probe.service
	_is_new(key)
}

_is_empty(blame) if {object.get(entry.probe, "endpoints", "") | some entry in blame.entries} == {"none"}

_unless_new(key, finding) := lifecycle.in_transition("the Service is new", finding) if {
	_is_new(key)
} else := finding

_is_new(key) if lifecycle.recent(services.by_key[key].metadata.creationTimestamp)

_list_endpoints(key) := ["kubectl", "get", "endpointslices", ["-n", namespace], ["-l", $"kubernetes.io/service-name={name}"]] if {
	[namespace, name] := split(key, "/")
}

_words(subject, lost) := {
	"cause": "Connections to Services fail at one node",
	"message": concat(", and ", array.concat(leaving, arriving)),
	"advice": concat(" ", array.flatten([
		by_chance,
		"On this node, look at kube-proxy or its replacement, at the firewall, and at the CNI's agent.",
	])),
} if {
	subject.kind == "Node"
	by_chance := ["One broken pod of the Service can look like this by chance, so see whether a second probe names the same node." |
		every probe in lost { probe.service == lost[0].service }
	]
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
	"cause": "A Service refuses connections although it has ready endpoints",
	"message": $"pods on {lists.brief(senders, 3)} are refused at {lists.brief(targets, 3)}, although it has ready endpoints",
	"advice": suggest.command(
		"See that its pods listen on the targetPort, at their own address in this family. Then look for a firewall rule that rejects.",
		_list_endpoints(lost[0].service),
	),
} if {
	subject.kind == "Service"
	refused := [probe | some probe in lost; probe.status == "refused"; probe.endpoints in {"local", "remote"}]
	count(refused) == count(lost)
	count(probes.passed_at(lost[0])) == 0
	senders := {probe.from | some probe in lost}
	targets := {probes.target_text(probe) | some probe in lost}
} else := {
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
