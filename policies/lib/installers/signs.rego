# Recognises installers. An entry's `signs` hold regular expressions for each kind of evidence below.
package lib.installers

import data.lib.cloud
import data.lib.machines
import data.lib.nodes

# The first sign of each installer that shows, by the installer's name.
_recognised := {key: sign |
	some key, sign in _first_sign
	_first_sign[object.get(table[key], "builds_on", key)]
}

_first_sign := {key: signs[0] |
	some key, entry in table
	signs := [$"{kind.label} {text}" |
		some kind in _evidence
		some pattern in entry.signs[kind.key]
		some text in kind.texts
		regex.match(pattern, text)
	]
}

_evidence := [
	_kind("machines", "Machines of", {machines.of_node[key].api | some key, _ in _sample}),
	_kind("provider_ids", "providerID", {node.spec.providerID | some node in _sample}),
	_kind("kubelet_versions", "kubelet", {node.status.nodeInfo.kubeletVersion | some node in _sample}),
	_kind("os_images", "operating system", {node.status.nodeInfo.osImage | some node in _sample}),
	_kind("node_labels", "Node label", {key | some node in _sample; some key, _ in node.metadata.labels}),
	_kind("node_annotations", "Node annotation", {key | some node in _sample; some key, _ in node.metadata.annotations}),
	_kind("workloads", "DaemonSet", {workload.metadata.name | some workload in input.kubernetes.daemonsets}),
	_kind("workload_labels", "DaemonSet label", {$"{key}={value}" |
		some workload in input.kubernetes.daemonsets
		some key, value in workload.metadata.labels
	}),
	_kind("server_metadata", "server metadata", {$"{key}={value}" |
		some node_name, _ in _sample
		some key, value in nodes.server[node_name].metadata
	}),
	_kind("groups", "security group", {cloud.groups[id].name |
		some node_name, _ in _sample
		some port in nodes.ports[node_name]
		some id in port.security_groups
	}),
	_kind("cluster_names", "cluster name", {controller.flags["cluster-name"] | some controller in input.kubernetes.cloud_controllers}),
]

_kind(key, label, texts) := {"key": key, "label": label, "texts": {text | some text in texts; is_string(text)}}

# An installer marks all of its nodes alike, so a few are enough.
_sample := {node.metadata.name: node | some node in array.slice([node | some node in input.kubernetes.nodes], 0, 20)}
