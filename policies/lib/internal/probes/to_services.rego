# The losses on the way to the API server, cluster DNS, a Service, or a pod on the sender's own node.
package lib.internal.probes

import data.lib.flows
import data.lib.lists
import data.lib.nodes
import data.lib.services

# An array of {subject, entries}, where each entry is {probe, forecast}. The subject is the Service if most nodes fail, and else a Node.
to_services := [{"subject": subject, "entries": entries} |
	some subject in {each.subject | some each in _service_blames}
	entries := [each.entry | some each in _service_blames; each.subject == subject]
]

_service_blames := [{"subject": _subject(entry.probe), "entry": entry} |
	some entry in _service_forecasts
	entry.forecast.verdict != "blocked"
]

_service_losses := [probe | some probe in _failed; not _crosses(probe)]

_crosses(probe) if {
	probe.kind == "pod"
	probe.from != probe.to
}

_judged := [probe | some probe in _service_losses; not _is_consequence(probe); not _is_policed(probe); not _excuse(probe)]

_service_forecasts := [entry | some entry in _with_forecasts; not _is_closed_to_pods(entry)]

_with_forecasts := [{"probe": probe, "forecast": _service_forecast(probe)} | some probe in _judged]

# Routes, address pairs and security groups drop in silence, so they explain no refusal.
_service_forecast(probe) := {"verdict": "pass"} if {
	probe.status == "refused"
} else := {"verdict": "unknown", "detail": "nothing was there to answer"} if {
	_has_endpoints(probe, "none")
} else := forecast(probe) if {
	count(_judged) <= most_followed
} else := _first_forecasts[_target(probe)]

# In a large outage, one connection stands for all those to its target.
_first_forecasts := {target: forecast(outcome.example) | some target, outcome in _outcomes}

# These connections cross the pod network, so they say nothing of their own while that is broken.
_is_consequence(probe) if {
	probe.kind in {"service", "node-port"}
	probe.family in _broken_families
}

_is_consequence(probe) if {
	probe.kind == "dns"
	count(_broken_families) > 0
}

_is_consequence(probe) if {
	probe.kind in {"api", "pod"}
	probe.from in _broken_nodes
}

_is_consequence(probe) if {
	probe.kind == "api"
	count(flows.control_plane & _broken_nodes) > 0
}

_broken_families := {probe.family | some probe in _pod_losses; probe.status != "stalled"}

_broken_nodes := union({
	{name | some blame in between_pods; blame.size == "small"; some name in _nodes_of(blame)},
	{name | some entry in _pod_forecasts; entry.probe.status != "stalled"; some name in _blocked_nodes(entry)},
})

_nodes_of(blame) := blame.nodes if {
	blame.nodes != []
} else := {entry.probe.from | some entry in blame.entries}

_blocked_nodes(entry) := {entry.forecast.subject.name} if {
	entry.forecast.subject.kind == "Node"
} else := {entry.probe.from} if {
	entry.forecast.subject
}

doubts contains $"connections to {lists.brief(targets, 3)} failed too, perhaps because pod traffic is lost; probe again after a repair" if {
	targets := {_short_target(probe) | some probe in _service_losses; probe.kind != "pod"; _is_consequence(probe)}
	count(targets) > 0
}

doubts contains $"connections to {lists.brief(targets, 3)} failed, which proves no fault because {reason}" if {
	some reason in {entry.reason | some entry in _excused}
	targets := {_short_target(entry.probe) | some entry in _excused; entry.reason == reason; not _is_harmless(entry)}
	count(targets) > 0
}

doubts contains $"a NetworkPolicy may be why the probe's pods do not reach {concat(" or ", targets)}; give another --probe-namespace" if {
	targets := {target_text(probe) | some probe in _service_losses; _is_policed(probe)}
	count(targets) > 0
}

_short_target(probe) := $"Service {probe.service}" if {
	probe.service
} else := target_text(probe)

# A policy treats the pods of every node alike.
_is_policed(probe) if {
	probe.kind in {"api", "dns"}
	probe.policy == "present"
	count(_outcomes[_target(probe)].passed) == 0
}

# Why a healthy Service may fail so. Nothing excuses one that has no ready endpoint.
_excuse(probe) := "a NetworkPolicy may keep the probe's pods out" if {
	_may_be_healthy(probe)
	probe.policy == "present"
} else := _local_policy if {
	_may_be_healthy(probe)
	is_local(probe.service)
	not _has_endpoints(probe, "local")
}

_local_policy := "with externalTrafficPolicy Local, a node that has no pod of the Service need not answer"

_may_be_healthy(probe) if {
	probe.service
	not _has_endpoints(probe, "none")
}

_has_endpoints(probe, where) if probe.endpoints == where

# A node port needs to admit only the load balancer, and a load balancer only its clients.
_is_closed_to_pods(entry) if {
	entry.probe.service
	entry.forecast.hop.reason in {"rules", "allowed-cidrs"}
	entry.forecast.hop.step != "pods"
}

# The failures that prove no fault. One is expected if it is sure to happen to a healthy Service.
_excused := array.concat(
	[{"probe": probe, "reason": reason, "is_expected": [reason, object.get(probe, "endpoints", "")] == [_local_policy, "remote"]} |
		some probe in _service_losses
		not _is_consequence(probe)
		reason := _excuse(probe)
	],
	[{"probe": entry.probe, "reason": "the cloud's settings do not admit pods there", "is_expected": entry.probe.kind == "node-port"} |
		some entry in _with_forecasts
		_is_closed_to_pods(entry)
	],
)

# A failure leaves the result clean only if it was expected, and the same port of the Service answered another connection.
_is_harmless(entry) if {
	entry.is_expected
	_service_port(entry.probe) in _answering_ports
}

_answering_ports := {_service_port(probe) | some probe in _results; probe.service; probe.status == "passed"}

_service_port(probe) := [probe.service, probe.family, port] if {
	probe.kind == "node-port"
	port := [each.port | some each in services.by_key[probe.service].spec.ports; each.nodePort == probe.port][0]
} else := [probe.service, probe.family, probe.port]

_harmless := [{"what": what, "reason": entry.reason} |
	some entry in _excused
	_is_harmless(entry)
	what := $"every way to Service {entry.probe.service}"
]

_target(probe) := [probe.kind, object.get(probe, "service", ""), probe.family, probe.port]

# The node whose kube-proxy takes the connection.
_end(probe) := object.get(probe, "to", probe.from)

_failing_targets := {_target(probe) | some probe in _service_losses}

_tries := [{"target": target, "probe": probe} |
	count(_failing_targets) > 0
	some probe in _results
	probe.status != "unknown"
	not _crosses(probe)
	target := _target(probe)
	target in _failing_targets
]

# For each target that failed somewhere, the sets of the nodes at which it passed and at which it only failed.
_outcomes := {target: {"passed": passed, "failed": {_end(probe) | some probe in failed} - passed, "example": failed[0]} |
	some target in _failing_targets
	tried := [each.probe | some each in _tries; each.target == target]
	passed := {_end(probe) | some probe in tried; probe.status == "passed"}
	failed := [probe | some probe in tried; probe.status != "passed"]
}

# The set of the nodes at which the same target answered.
passed_at(probe) := _outcomes[_target(probe)].passed

_subject(probe) := _service_of(probe) if {
	_has_endpoints(probe, "none")
} else := _service_of(probe) if {
	probe.kind != "pod"
	outcome := _outcomes[_target(probe)]
	count(outcome.failed) > count(outcome.passed)
} else := _service_of(probe) if {
	# Both nodes work with another partner, so what differs is most likely the pod that kube-proxy chose.
	_end(probe) in passed_at(probe)
	[probe.from, _target(probe)] in _answered_senders
} else := nodes.ref(probe.from) if {
	_end(probe) in passed_at(probe)
} else := nodes.ref(_end(probe))

_answered_senders := {[each.probe.from, each.target] | some each in _tries; each.probe.kind == "node-port"; each.probe.status == "passed"}

_service_of(probe) := services.ref(probe.service) if {
	probe.service
} else := services.ref("default/kubernetes") if {
	probe.kind == "api"
} else := services.ref(min(_name_servers)) if {
	count(_name_servers) > 0
} else := services.ref("kube-system/kube-dns")

_name_servers := {key |
	some key, service in services.by_key
	service.metadata.namespace in {"kube-system", "openshift-dns"}
	some port in service.spec.ports
	port.port == 53
}
