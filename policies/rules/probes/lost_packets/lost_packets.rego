# METADATA
# title: The probe's packets arrive where the settings say that they should
# description: |
#   Finds the node, the direction, the path or the packet size that the unpredicted losses of `probe` have in common.
#   Where it can, it tells a node's own firewall from a fault below Neutron. What the probe could not try is skipped.
# custom:
#   severity: error
#   requires: [probes, kubernetes.nodes]
#   optional: [kubernetes.*, openstack.*]
#   why: No API shows a host firewall, a flow that the cloud's switches have lost, or an MTU that is set on the nodes.
#   fix: Look where the finding points. Nothing is repaired, because no setting that the plugin can change is wrong.
package rules.probes.lost_packets

import data.lib.cloud
import data.lib.internal.mtus
import data.lib.internal.probes
import data.lib.lifecycle
import data.lib.lists
import data.lib.nodes

not_applicable if not input.sources.probes

skipped contains reason if some reason in probes.doubts

notices contains sentence if {
	input.probes
	some sentence in probes.remarks
}

findings contains _settled(blame.nodes, finding) if {
	some blame in probes.between_pods
	lost := [entry.probe | some entry in blame.entries]
	where := _where(blame, lost)
	finding := {
		"subject": _subject(blame, lost),
		"key": concat(" ", array.concat([blame.size, blame.scope, blame.direction], blame.nodes)),
		"cause": _verdicts[where].cause,
		"message": $"{_what(blame, lost)} ({probes.families_text(lost)}). {_verdicts[where].text}",
		"evidence": {
			"lost": probes.examples(lost), "size": blame.size, "direction": blame.direction, "where": where,
			"ruled_out": _ruled_out(blame.entries), "ports": [_ticket(name) | some name in _few(blame, lost)],
		},
		"advice": array.flatten([_exclusions(blame.entries), _steps(where, blame, lost)]),
	}
}

_settled(names, finding) := lifecycle.for_node(changing[0], finding) if {
	changing := [name | some name in names; lifecycle.node_transition[name]]
	changing != []
} else := finding

_subject(blame, _) := nodes.ref(blame.nodes[0]) if blame.nodes != []

_subject(blame, lost) := _network(lost[0].from) if blame.nodes == []

_network(name) := cloud.ref("Network", cloud.networks[min(mtus.networks)]) if {
	count(mtus.networks) > 0
} else := nodes.ref(name)

_few(blame, _) := blame.nodes if blame.nodes != []

_few(blame, lost) := sort({lost[0].from, lost[0].to}) if blame.nodes == []

_what(blame, _) := _of_a_node[blame.size][blame.direction] if blame.scope == "node"

_what(blame, _) := $"{_loss[blame.size]} between the pods of all nodes" if blame.scope == "all"

_what(blame, lost) := $"{_loss[blame.size]} {_way(blame, lost)}" if blame.scope == "pair"

_what(blame, lost) := $"{_loss[blame.size]} between {_sides(lost)}" if blame.scope == "scattered"

_loss := {"small": "connections are lost", "large": "small packets pass, but large ones are lost"}

# The large transfer runs against the direction of the connection.
_of_a_node := {
	"small": {
		"both": "its pods and those of other nodes cannot reach each other",
		"in": "pods on other nodes cannot connect to its pods, although its pods can connect to them",
		"out": "its pods cannot connect to pods on other nodes, although those can connect to its pods",
	},
	"large": {
		"both": "small packets pass, but large ones to and from its pods are lost",
		"in": "small packets pass, but large ones from its pods to other nodes are lost",
		"out": "small packets pass, but large ones from other nodes to its pods are lost",
	},
}

_way(blame, lost) := $"from the pods of {lost[0].from} to those of {lost[0].to}" if {
	blame.size == "small"
	count({probe.from | some probe in lost}) == 1
} else := $"between the pods of {blame.nodes[0]} and {blame.nodes[1]}"

_sides(lost) := concat(" and ", {$"the nodes in {place}" | some place in places}) if {
	[places] := sort({{probes.place_text(probe.from), probes.place_text(probe.to)} | some probe in lost})
	count(places - {""}) == 2
} else := $"some pods of {lists.brief({name | some probe in lost; some name in [probe.from, probe.to]}, 4)}, with no node in common"

_is_allowed(entries) if {entry.forecast.verdict | some entry in entries} == {"pass"}

_ruled_out(entries) := array.flatten([
	["the cloud's routes, address pairs and security groups" | _is_allowed(entries)],
	["a NetworkPolicy of the probe's namespace" | {entry.probe.policy | some entry in entries} == {"none"}],
])

_exclusions(entries) := concat(" ", array.concat(
	[$"Ruled out: {concat("; ", found)}." | found := _ruled_out(entries); found != []],
	[$"The cloud's settings could not be ruled out: {doubt}." | doubt := min({entry.forecast.detail | some entry in entries})],
))
