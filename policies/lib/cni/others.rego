package lib.cni

import data.lib.nodes

_kube_router := {
	"sources": ["kubernetes.daemonsets"],
	"mode": _kube_router_mode,
	"path": object.get({"no overlay": "direct", "subnet": "hybrid", "full": "overlay"}, _kube_router_mode, "unknown"),
	"node_ranges": {node_name: _kube_router_ranges(node) | some node_name, node in nodes.by_name},
	"tunnels": [_kube_router_tunnel],
	"traffic": [_tcp("BGP", _number(_kube_router_flags, "bgp-port", 179)) | _kube_router_mode != "external BGP"],
}

_kube_router_flags := _container_values("kube-router", "flags")

default _kube_router_routes := false

_kube_router_routes if object.get(_kube_router_flags, "run-router", "true") != "false"

# Without iBGP the nodes learn no routes from each other, and peers that we cannot see decide the path.
_kube_router_mode := "external BGP" if {
	_kube_router_flags["enable-ibgp"] == "false"
} else := "no overlay" if {
	_kube_router_flags["enable-overlay"] == "false"
} else := object.get(_kube_router_flags, "overlay-type", "subnet")

_kube_router_tunnel := _udp("FoU", _number(_kube_router_flags, "overlay-encap-port", 5555)) if {
	_kube_router_flags["overlay-encap"] == "fou"
} else := _ipip

_kube_router_ranges(node) := regex.split(`[\s,]+`, node.metadata.annotations["kube-router.io/pod-cidrs"]) if {
	node.metadata.annotations["kube-router.io/pod-cidrs"]
} else := [node.metadata.annotations["kube-router.io/pod-cidr"]] if {
	node.metadata.annotations["kube-router.io/pod-cidr"]
} else := node.spec.podCIDRs if {
	node.spec.podCIDRs
} else := [node.spec.podCIDR]

_ovn_annotation := "k8s.ovn.org/node-subnets"

_ovn := {
	"mode": _ovn_mode,
	"path": {"geneve": "overlay", "no-overlay": "direct"}[_ovn_mode],
	"cidrs": regex.find_n(`[0-9a-fA-F.:]+/\d+`, object.get(_ovn_config, "net_cidr", ""), -1),
	"node_ranges": {node_name: array.flatten([json.unmarshal(text)["default"]]) |
		some node_name, node in nodes.by_name
		text := node.metadata.annotations[_ovn_annotation]
		json.is_valid(text)
	},
	"tunnels": [_udp("Geneve", _number(_ovn_config, "encap-port", _number(_ovn_env, "OVN_ENCAP_PORT", 6081)))],
	"traffic": [flow | _ovn_encrypts; some flow in _ipsec_with_ike],
	"mtus": _mtu("OVN-Kubernetes' mtu", object.get(_ovn_config, "mtu", 0), {"geneve": 58, "no-overlay": 0}[_ovn_mode]),
}

_ovn_env := _container_values("ovnkube-node", "settings")

_ovn_encrypts if {
	some key in ["ovn-ipsec", "ovn-ipsec-host", "ovn-ipsec-containerized"]
	_daemonsets(key) != []
}

default _ovn_mode := "geneve"

_ovn_mode := "no-overlay" if {
	_ovn_config.transport == "no-overlay"
}

# Upstream keeps plain keys in ovn-config, and OpenShift an INI file in ovnkube-config.
_ovn_config := object.union_n(array.concat([_data(["ovn-config"])], [{match[1]: match[2]} |
	text := _data(["ovnkube-config"])["ovnkube.conf"]
	some match in regex.find_all_string_submatch_n(`(?m)^\s*(mtu|encap-port|transport)\s*=\s*"?([\w-]+)`, text, -1)
]))

_antrea := {
	"sources": ["kubernetes.cni_configmaps"],
	"mode": _antrea_mode,
	"path": object.get({"encap": "overlay", "hybrid": "hybrid", "noencap": "direct"}, _antrea_mode, "unknown"),
	"tunnels": _antrea_tunnels,
	"traffic": array.concat(_antrea_control, [_udp("membership", _antrea_cluster_port)]),
	"mtus": _mtu("defaultMTU in ConfigMap antrea-config", object.get(_antrea_config, "defaultMTU", 0), _antrea_overhead),
}

_antrea_config := {key: value |
	some key, value in _document(_data(["antrea-config"])["antrea-agent.conf"])
	not value in {null, ""}
}

_antrea_mode := lower(object.get(_antrea_config, "trafficEncapMode", "encap"))

_antrea_cluster_port := _number(_antrea_config, "clusterPort", 10351)

# The controller's API, the agent's, and membership.
_antrea_ports := {10349, _number(_antrea_config, "apiPort", 10350), _antrea_cluster_port}

_antrea_control := [object.union(_tcp("control traffic", 10349), {"last_port": 10351})] if {
	_antrea_ports == {10349, 10350, 10351}
} else := [_tcp("control traffic", port) | some port in _antrea_ports]

_antrea_kind := encryption if {
	encryption := lower(_antrea_config.trafficEncryptionMode)
	encryption != "none"
} else := "ipsec" if {
	_antrea_config.enableIPSecTunnel == true
} else := lower(object.get(_antrea_config, "tunnelType", "geneve"))

_antrea_tunnels := object.get(
	{
		"geneve": [_udp("Geneve", _number(_antrea_config, "tunnelPort", 6081))],
		"vxlan": [_udp("VXLAN", _number(_antrea_config, "tunnelPort", 4789))],
		"stt": [_tcp("STT", _number(_antrea_config, "tunnelPort", 7471))],
		"gre": [{"name": "GRE", "protocol": "gre"}],
		"wireguard": [_udp("WireGuard", _number(_antrea_config, ["wireGuard", "port"], 51820))],
		"ipsec": _ipsec_with_ike,
	},
	_antrea_kind, [],
)

_antrea_overhead := 0 if {
	_antrea_mode == "noencap"
} else := object.get({"gre": 38, "wireguard": 60, "ipsec": 76}, _antrea_kind, 50)
