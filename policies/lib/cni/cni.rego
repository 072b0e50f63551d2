# METADATA
# title: The CNI and what it needs
# description: |
#   A table with one entry for each CNI: how to detect it, and what it needs as it is configured here.
#   `data.cni` adds entries and overrides fields of the built-in ones; docs/pod-network.md lists the fields.
# custom:
#   optional:
#   - kubernetes.daemonsets
#   - kubernetes.deployments
#   - kubernetes.cni_configmaps
#   - kubernetes.calico_*
#   - kubernetes.ciliumnodes
package lib.cni

# Each CNI has one file, which adds to `_built_in_signs` and defines `_built_in(NAME)`. settings.rego has their helpers.

import data.lib.nodes
import data.lib.sources

# METADATA
# description: The name of the installed CNI, where exactly one is recognised.
name := min(_candidates) if count(_candidates) == 1

# METADATA
# description: |
#   The installed CNI's entry of the table, with the fields that docs/pod-network.md lists. For example, Flannel's is
#   {"path": "overlay", "mode": "vxlan", "tunnels": [{"name": "VXLAN", "protocol": "udp", "port": 8472, "family": 4}], ...}.
installed := object.union(_with_typha(_built_in_or_none(name)), object.get(_extensions, name, {}))

# METADATA
# description: The sign by which the CNI was recognised, such as "DaemonSet calico-node".
origin := min(_signs[name]).text

# METADATA
# description: Why the CNI's needs are not known although one is recognised.
problem := $"several CNIs are installed ({concat(", ", _candidates)}); set cni.NAME.enabled to false for the unused" if {
	count(_candidates) > 1
} else := $"{name}'s settings cannot be read: {sources.problem(source)}" if {
	source := min({source | some source in installed.sources; sources.unknown(source)})
} else := $"{name}'s mode is not recognised; set cni.{name}.path in a policy directory's data file" if {
	name
	not _valid_path
}

# METADATA
# description: Why a CNI may be installed and not seen. Undefined if DaemonSets and ConfigMaps could be read.
hidden := sources.problem(min({source | some source in _detecting; sources.unknown(source)}))

_detecting := {"kubernetes.daemonsets", "kubernetes.cni_configmaps"}

_valid_path if installed.path in _paths

_valid_path if {
	count({path | some path in installed.path}) > 0
	{path | some path in installed.path} - _paths == set()
}

_paths := {"routed", "direct", "hybrid", "overlay"}

default _extensions := {}

_extensions := data.cni

_detection := object.union({entry.name: entry | some entry in _built_in_signs}, _extensions)

_built_in_or_none(cni) := entry if {
	entry := _built_in(cni)
} else := {}

# A replaced CNI leaves its ConfigMap and annotations behind, so only the strongest kind of sign counts.
_candidates := {cni | some cni, signs in _signs; some sign in signs; sign.rank == _best_rank}

_best_rank := min({sign.rank | some signs in _signs; some sign in signs})

_signs := {cni: _signs_of(entry) | some cni, entry in _detection; object.get(entry, "enabled", true) != false}

_signs_of(entry) := union({
	{{"rank": 1, "text": $"DaemonSet {key}"} | some key in entry.daemonsets; _daemonsets(key) != []},
	{{"rank": 2, "text": $"ConfigMap {key}"} | some key in entry.configmaps; _configmaps(key) != []},
	{{"rank": 3, "text": $"Node annotation {key}"} | some key in entry.node_annotations; _annotated(key)},
	{{"rank": 4, "text": $"Node condition {key}"} | some key in entry.condition_reasons; _has_reason(key)},
})

_annotated(key) if {
	some node in nodes.by_name
	node.metadata.annotations[key]
}

_has_reason(reason) if {
	some node in nodes.by_name
	some condition in node.status.conditions
	condition.reason == reason
}
