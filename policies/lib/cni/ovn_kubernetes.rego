package lib.cni

import data.lib.nodes

_built_in_signs contains {
	"name": "ovn-kubernetes",
	"daemonsets": ["ovnkube-node"],
	"node_annotations": [_ovn_annotation],
}

_built_in("ovn-kubernetes") := _ovn

_ovn_annotation := "k8s.ovn.org/node-subnets"

_ovn := {
	"mode": _ovn_mode,
	"path": {"geneve": "overlay", "no-overlay": "direct"}[_ovn_mode],
	"cidrs": [match[1] |
		some text in [object.get(_ovn_config, "net_cidr", ""), object.get(_ovn_file, "cluster-subnets", "")]

		# A second length, as in 10.128.0.0/14/23, is that of each node's range.
		some match in regex.find_all_string_submatch_n(`([0-9a-fA-F.:]+/\d+)(?:/\d+)?`, text, -1)
	],
	"node_ranges": {node_name: array.flatten([json.unmarshal(text)["default"]]) |
		some node_name, node in nodes.by_name
		text := node.metadata.annotations[_ovn_annotation]
		json.is_valid(text)
	},
	"tunnels": [_udp("Geneve", _number(_ovn_file, "encap-port", _number(_ovn_env, "OVN_ENCAP_PORT", 6081)))],
	"traffic": [flow | _ovn_encrypts; some flow in _ipsec_with_ike],
	"mtus": _mtu("OVN-Kubernetes' mtu", _number(_ovn_file, "mtu", _number(_ovn_config, "mtu", 0)), {"geneve": 58, "no-overlay": 0}[_ovn_mode]),
}

# METADATA
# custom:
#   reads: {from: environment}
_ovn_env := _container_values("ovnkube-node", "settings")

_ovn_encrypts if {
	some key in ["ovn-ipsec", "ovn-ipsec-host", "ovn-ipsec-containerized"]
	_daemonsets(key) != []
}

default _ovn_mode := "geneve"

_ovn_mode := "no-overlay" if {
	_ovn_file.transport == "no-overlay"
}

# Upstream keeps plain keys in ovn-config, and OpenShift an INI file in ovnkube-config.

# METADATA
# custom:
#   reads: {from: configmap, names: [ovn-config]}
_ovn_config := _data(["ovn-config"])

# METADATA
# custom:
#   reads: {from: configmap, names: [ovnkube-config], file: ovnkube.conf, ini: true}
_ovn_file := object.union_n([{match[1]: match[2]} |
	text := _data(["ovnkube-config"])["ovnkube.conf"]
	some match in regex.find_all_string_submatch_n(`(?m)^\s*([\w-]+)\s*=\s*"?([\w.:/,-]+)`, text, -1)
])
