# METADATA
# title: What the packets of `probe` show
# description: |
#   Each connection that failed ends in exactly one place: `predicted`, `between_pods`, `to_services`, `doubts` or `remarks`.
#   A connection that was not tried ends in one of the last two. Only a remark leaves the result clean.
# custom:
#   optional: [kubernetes.*, openstack.*]
package lib.internal.probes

import data.lib.lifecycle
import data.lib.lists
import data.lib.nodes

# The results whose Nodes still exist, without those that only help to explain a loss.
_results := [probe |
	some probe in input.probes
	not probe.kind in {"node", "gateway"}
	nodes.by_name[probe.from]
	nodes.by_name[object.get(probe, "to", probe.from)]
]

_failed := [probe | not _walled_in; some probe in _results; probe.status in {"lost", "refused", "stalled"}]

# The connections between the pods of two nodes that have a result.
crossing := [probe | some probe in _results; probe.kind == "pod"; probe.from != probe.to; probe.status != "unknown"]

# A NetworkPolicy also parts the pods of one node, which no fault of the cloud does.
_walled_in if {
	not _some_pod_answers
	some probe in _results
	probe.kind == "pod"
	probe.policy in {"present", "unknown"}
	probe.from == probe.to
}

_some_pod_answers if {
	some probe in _results
	probe.kind == "pod"
	probe.status in {"passed", "stalled"}
}

# What should have been checked and was not.
doubts contains $"the probe did not run on {lists.brief(names, 3)}: {reason}" if {
	some reason in {entry.reason | some entry in _not_started}
	names := {entry.name | some entry in _not_started; entry.reason == reason}
}

doubts contains $"some connections from {lists.brief(names, 3)} have no result: {reason}" if {
	some reason in {entry.reason | some entry in _unknown}
	names := {entry.name | some entry in _unknown; entry.reason == reason}
}

doubts contains concat(" ", [
	"the probe's pods reach no pod, not even on their own node, so a NetworkPolicy may isolate them; give another --probe-namespace.",
	"If that changes nothing, look at the nodes' firewall",
]) if {
	_walled_in
}

doubts contains "no packet was sent, because the cluster has no Node" if count(nodes.by_name) == 0

doubts contains $"the probe left out {lists.brief(_missed_ports, 3)}, because {_why_missed}" if count(_missed_ports) > 0

_why_missed := "the Service is newer than the probe, no pod has its address family, or the nodes had no room for more connections"

_started := {probe.from | some probe in _results; probe.kind != "start"}

_start_problems := {probe.from: _reason(probe) | some probe in _results; probe.kind == "start"}

_not_started := [{"name": name, "reason": object.get(_start_problems, name, "the node is newer than the probe")} |
	some name, _ in nodes.by_name
	not name in _started
	not name in _excused_nodes
]

_excused_nodes := {name | count(_started) > 0; some name, _ in lifecycle.node_transition; not name in _started}

_unknown := [{"name": probe.from, "reason": _reason(probe)} | some probe in _results; probe.status == "unknown"; probe.kind != "start"]

_reason(probe) := probe.detail if {
	probe.detail != ""
} else := "no reason is recorded"

# What a probe cannot check however healthy the cluster is, and what passed only late.
remarks contains $"The probe did not check {lists.brief(_excused_nodes, 3)}, because of a change that is in progress." if {
	count(_excused_nodes) > 0
}

remarks contains "The cluster has one node, so no packet crossed the cloud's network between pods." if count(nodes.by_name) == 1

remarks contains $"Some connections from {lists.brief(names, 3)} passed only on a later try." if {
	names := {probe.from | some probe in _results; probe.retried; probe.status == "passed"}
	count(names) > 0
}

remarks contains $"The probe did not check {lists.brief(ports, 3)}, because {reason}." if {
	some reason in {entry.reason | some entry in _left_out}
	ports := {entry.what | some entry in _left_out; entry.reason == reason}
}

_left_out := array.concat(untried_ports, _harmless)

_tried_ports := {[probe.service, probe.port] | some probe in _results; probe.service}

_missed_ports := {_port_text(port.service, port.port) |
	count(_started) > 0
	some port in service_ports
	not [port.service, port.port] in _tried_ports
	not [port.service, port.node_port] in _tried_ports
}

# "IPv4", or "IPv4 and IPv6".
families_text(found) := concat(" and ", {$"IPv{probe.family}" | some probe in found})

# A few of the connections, in words that are the same in every run.
examples(found) := array.slice(sort({_example(probe) | some probe in found}), 0, 20)

_example(probe) := $"{probe.from} to {target_text(probe)}, IPv{probe.family}: {probe.status}"

target_text(probe) := $"a pod on {probe.to}" if probe.kind == "pod"

target_text(probe) := "the API server" if probe.kind == "api"

target_text(probe) := "cluster DNS" if probe.kind == "dns"

target_text(probe) := _port_text(probe.service, probe.port) if probe.kind == "service"

target_text(probe) := $"node port {probe.port} of {probe.to}" if probe.kind == "node-port"
