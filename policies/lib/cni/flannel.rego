package lib.cni

import data.lib.nodes

_built_in_signs contains {
	"name": "flannel",
	"daemonsets": ["kube-flannel", "kube-flannel-ds"],
	"configmaps": ["kube-flannel-cfg"],
	"node_annotations": [_flannel_annotation],
}

# Canal is Flannel with Calico's policy: its Calico objects route nothing.
_built_in_signs contains {
	"name": "canal",
	"daemonsets": ["canal", "rke2-canal"],
	"configmaps": _canal_configmaps,
}

_built_in("flannel") := _flannel

_built_in("canal") := _flannel

_flannel := {
	"sources": ["kubernetes.cni_configmaps"],
	"mode": _flannel_type,
	"path": _flannel_path,
	"families": _flannel_families,
	"cidrs": [_flannel_config[key] | some key in ["network", "ipv6network"]],
	"tunnels": [_for(family, _flannel_tunnel(family)) | some family in _flannel_families],
	"address_annotations": ["flannel.alpha.coreos.com/public-ip", "flannel.alpha.coreos.com/public-ipv6"],
	"mtus": array.concat(
		# Flannel's setting is the MTU of its outgoing packets; it takes off its own overhead.
		_mtu("Backend.MTU in Flannel's net-conf.json", object.get(_flannel_backend, "mtu", 0), 0),
		_mtu("veth_mtu in Canal's ConfigMap", object.get(_flannel_data, "veth_mtu", 0), _flannel_overhead),
	),
}

_flannel_annotation := "flannel.alpha.coreos.com/backend-type"

_canal_configmaps := ["canal-config", "rke2-canal-config"]

# METADATA
# custom:
#   reads: {from: configmap, names: [kube-flannel-cfg, canal-config, rke2-canal-config]}
_flannel_data := _data(_canal_configmaps) if {
	name == "canal"
} else := _data(["kube-flannel-cfg"])

# Flannel reads its JSON without regard to the case of keys.
_lowered(fields) := object.union_n([{lower(key): value} | some key, value in fields])

default _flannel_config := {}

# METADATA
# custom:
#   reads: {from: configmap, names: [kube-flannel-cfg], file: net-conf.json}
_flannel_config := _lowered(json.unmarshal(text)) if {
	text := _flannel_data["net-conf.json"]
	json.is_valid(text)
}

# METADATA
# custom:
#   reads: {from: configmap, names: [kube-flannel-cfg], file: net-conf.json, under: backend}
_flannel_backend := _lowered(object.get(_flannel_config, "backend", {}))

# The annotation is what runs; k3s has nothing else.
_flannel_type := min(running) if {
	running := {node.metadata.annotations[_flannel_annotation] | some node in nodes.by_name}
	count(running) == 1
} else := lower(object.get(_flannel_backend, "type", "unknown"))

_flannel_families := [family | some family in [4, 6]; _flannel_carries(family)]

_flannel_carries(4) if not _flannel_config.enableipv4 == false

_flannel_carries(6) if _flannel_config.enableipv6 == true

_flannel_carries(6) if _annotated("flannel.alpha.coreos.com/public-ipv6")

default _flannel_path := "overlay"

_flannel_path := "direct" if {
	_flannel_type == "host-gw"
} else := "unknown" if {
	not _flannel_tunnel(4)
} else := "hybrid" if {
	_flannel_backend.directrouting == true
}

_flannel_tunnel(family) := {
	"vxlan": _udp("VXLAN", _number(_flannel_backend, "port", 8472)),
	"udp": _udp("UDP tunnel", _number(_flannel_backend, "port", 8285)),
	"wireguard": _udp("WireGuard", _flannel_wireguard_ports[family]),
	"ipip": _ipip,
}[_flannel_type]

_flannel_wireguard_ports := {
	4: _number(_flannel_backend, "listenport", 51820),
	6: _number(_flannel_backend, "listenportv6", 51821),
}

_flannel_overhead := object.get({"vxlan": 50, "udp": 28, "wireguard": 80, "ipip": 20}, _flannel_type, 0)
