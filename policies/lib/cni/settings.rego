# Helpers that read a CNI's settings and build the entries of its table.
#
# A snapshot keeps only the settings that pkg/collect/cni.go lists. So a rule that calls `_data` or `_container_values` says
# under `custom.reads` where its settings come from, and a test in pkg/collect checks every key that is read from that rule.
package lib.cni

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
