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

import data.lib.nodes
import data.lib.sources

# METADATA
# description: The name of the installed CNI, where exactly one is recognised.
name := min(_candidates) if count(_candidates) == 1

# METADATA
# description: The installed CNI's entry of the table.
installed := object.union(_with_typha(_built_in(name)), object.get(_extensions, name, {}))

# What gave the CNI away, such as "DaemonSet calico-node".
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

# Why a CNI may be installed and not seen.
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

_detection := object.union(
	{
		"antrea": {"daemonsets": ["antrea-agent"], "configmaps": ["antrea-config"]},
		"calico": {
			"daemonsets": ["calico-node"],
			"node_annotations": _calico_annotations,
			"enabled": _calico_routes,
		},
		"canal": {"daemonsets": ["canal", "rke2-canal"], "configmaps": _canal_configmaps},
		"cilium": {"daemonsets": ["cilium"], "configmaps": ["cilium-config"], "enabled": _cilium_routes},
		"flannel": {
			"daemonsets": ["kube-flannel", "kube-flannel-ds"],
			"configmaps": ["kube-flannel-cfg"],
			"node_annotations": [_flannel_annotation],
		},
		"kube-router": {"daemonsets": ["kube-router"], "enabled": _kube_router_routes},
		"kubenet": {"condition_reasons": ["RouteCreated", "NoRouteCreated"]},
		"ovn-kubernetes": {"daemonsets": ["ovnkube-node"], "node_annotations": [_ovn_annotation]},
	},
	_extensions,
)

_built_in(cni) := _antrea if {
	cni == "antrea"
} else := _calico if {
	cni == "calico"
} else := _flannel if {
	cni in {"canal", "flannel"}
} else := _cilium if {
	cni == "cilium"
} else := _kube_router if {
	cni == "kube-router"
} else := {"path": "routed"} if {
	cni == "kubenet"
} else := _ovn if {
	cni == "ovn-kubernetes"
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

_daemonsets(key) := [workload | some workload in input.kubernetes.daemonsets; _called(workload, key)]

_called(workload, key) if workload.metadata.name == key

_called(workload, key) if workload.metadata.labels["k8s-app"] == key

_configmaps(key) := [configmap | some configmap in input.kubernetes.cni_configmaps; configmap.metadata.name == key]

# The data of the first of these ConfigMaps that exists, without empty values.
_data(keys) := {key: value |
	found := [configmap | some wanted in keys; some configmap in _configmaps(wanted)]
	some key, value in found[0].data
	value != ""
}

_container_values(daemonset, field) := object.union_n([values |
	some workload in _daemonsets(daemonset)
	some container in workload.spec.template.spec.containers
	values := container[field]
])

# A port or an MTU, as a number or as text. Zero means "choose for me".
_positive(value) := value if {
	is_number(value)
	value > 0
} else := to_number(trim_space(value)) if {
	is_string(value)
	regex.match(`^\s*[1-9]\d*\s*$`, value)
}

_number(values, key, fallback) := number if {
	number := _positive(object.get(values, key, 0))
} else := fallback

_udp(title, port) := {"name": title, "protocol": "udp", "port": port}

_tcp(title, port) := {"name": title, "protocol": "tcp", "port": port}

_ipip := {"name": "IP-in-IP", "protocol": "ipip"}

_esp := {"name": "IPsec", "protocol": "esp"}

_ipsec_with_ike := [_esp, _udp("IKE", 500), _udp("IKE", 4500)]

_for(family, flow) := object.union(flow, {"family": family})

_mtu(setting, value, overhead) := [{"setting": setting, "value": number, "overhead": overhead} |
	number := _positive(value)
]

_document(text) := parsed if {
	yaml.is_valid(text)
	parsed := yaml.unmarshal(text)
	is_object(parsed)
}
