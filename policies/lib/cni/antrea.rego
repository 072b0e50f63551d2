package lib.cni

_built_in_signs contains {
	"name": "antrea",
	"daemonsets": ["antrea-agent"],
	"configmaps": ["antrea-config"],
}

_built_in("antrea") := _antrea

_antrea := {
	"sources": ["kubernetes.cni_configmaps"],
	"mode": _antrea_mode,
	"path": object.get({"encap": "overlay", "hybrid": "hybrid", "noencap": "direct"}, _antrea_mode, "unknown"),
	"tunnels": _antrea_tunnels,
	"traffic": array.concat(_antrea_control, [_udp("membership", _antrea_cluster_port)]),
	"mtus": _mtu("defaultMTU in ConfigMap antrea-config", object.get(_antrea_config, "defaultMTU", 0), _antrea_overhead),
}

# METADATA
# custom:
#   reads: {from: configmap, names: [antrea-config], file: antrea-agent.conf}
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
