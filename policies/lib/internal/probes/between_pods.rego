# What the unpredicted losses between pods have in common. A *class* is [family, size], where the size is "small" or "large".
package lib.internal.probes

# An array of {scope, nodes, size, direction, entries}, where each entry is {probe, forecast}. The scope is "node", "pair",
# "all" or "scattered". The direction, which only a node has, is that of the connections: "in", "out" or "both".
between_pods := [object.union(blame, {"entries": entries}) |
	some blame in {each.blame | some each in _blamed}
	entries := [each.entry | some each in _blamed; each.blame == blame]
]

_blamed := [{"blame": _blame(entry.probe, _class(entry.probe)), "entry": entry} | some entry in _unpredicted]

_unpredicted := [entry | some entry in _pod_forecasts; entry.forecast.verdict != "blocked"]

_class(probe) := [probe.family, "large"] if {
	probe.status == "stalled"
} else := [probe.family, "small"]

_passing := {"small": {"passed", "stalled"}, "large": {"passed"}}

_lost := {class: [entry.probe | some entry in _unpredicted; _class(entry.probe) == class] |
	some class in {_class(entry.probe) | some entry in _unpredicted}
}

_passed := {class: [probe | some probe in crossing; probe.family == class[0]; probe.status in _passing[class[1]]] | some class, _ in _lost}

# The nodes that have losses and no success, as receivers and as senders.
_deaf := {class: ({probe.to | some probe in lost} - {probe.to | some probe in _passed[class]}) | some class, lost in _lost}

_mute := {class: ({probe.from | some probe in lost} - {probe.from | some probe in _passed[class]}) | some class, lost in _lost}

# A node is blamed if it fails with two partners of which one works with others, or if it answers itself where its pods do not.
_suspects := {class: union({
	(_twice([probe.to | some probe in lost]) & _deaf[class]) & {probe.to | some probe in lost; not probe.from in _mute[class]},
	(_twice([probe.from | some probe in lost]) & _mute[class]) & {probe.from | some probe in lost; not probe.to in _deaf[class]},
	{name | class[1] == "small"; some name in _deaf[class]; ["gateway", class[0], name, "passed"] in witnesses},
}) |
	some class, lost in _lost
}

_twice(names) := {name | sorted := sort(names); some i, name in sorted; sorted[i + 1] == name}

# The set of [kind, family, name, status] for what other nodes' pods met at a node's own address and at its gateway.
# The kind "own gateway" is what the node's own pod met there.
witnesses := {[_witness_kind(probe), probe.family, probe.to, probe.status] | some probe in input.probes; probe.kind in {"node", "gateway"}}

_witness_kind(probe) := "own gateway" if {
	probe.from == probe.to
} else := probe.kind

_blame(probe, class) := {"scope": "node", "nodes": [name], "size": class[1], "direction": _direction(name, class)} if {
	name := _culprit(probe, class)
} else := {"scope": "all", "nodes": [], "size": class[1], "direction": ""} if {
	_passed[class] == []
	count(_pairs[class]) > 2
} else := {"scope": "pair", "nodes": sort([probe.from, probe.to]), "size": class[1], "direction": ""} if {
	count(_pairs[class]) <= 3
} else := {"scope": "scattered", "nodes": [], "size": class[1], "direction": ""}

_culprit(probe, class) := probe.to if {
	probe.to in _suspects[class]
	probe.to in _deaf[class]
} else := probe.from if {
	probe.from in _suspects[class]
	probe.from in _mute[class]
}

_direction(name, class) := "out" if {
	not name in _deaf[class]
} else := "in" if {
	not name in _mute[class]
} else := "both"

_pairs := {class: {{probe.from, probe.to} | some probe in lost; not _culprit(probe, class)} | some class, lost in _lost}
