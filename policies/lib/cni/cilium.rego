package lib.cni

_built_in_signs contains {
	"name": "cilium",
	"daemonsets": ["cilium"],
	"configmaps": ["cilium-config"],
	"enabled": _cilium_routes,
}

_built_in("cilium") := _cilium

_cilium := object.union(
	{
		"sources": array.concat(["kubernetes.cni_configmaps"], ["kubernetes.ciliumnodes" | _cilium_own_ipam]),
		"mode": _cilium_mode,
		"path": _cilium_path,
		"families": [family | some key, family in {"enable-ipv4": 4, "enable-ipv6": 6}; not _cilium_config[key] == "false"],
		"tunnels": [_over_underlay(_udp(title, _number(_cilium_config, "tunnel-port", port))) |
			[title, port] := {"vxlan": ["VXLAN", 8472], "geneve": ["Geneve", 6081]}[_cilium_mode]
		],
		"traffic": [flow |
			some key, flow in {"enable-wireguard": _over_underlay(_udp("WireGuard", 51871)), "enable-ipsec": _cilium_esp}
			_cilium_config[key] == "true"
		],
		# Cilium's setting is the MTU of the network below it; it takes off its own overhead.
		"mtus": _mtu("mtu in ConfigMap cilium-config", object.get(_cilium_config, "mtu", 0), 0),
	},
	_cilium_ipam,
)

# METADATA
# custom:
#   reads: {from: configmap, names: [cilium-config]}
_cilium_config := _data(["cilium-config"])

# Chained, Cilium enforces policy only, and another CNI routes. "portmap" chains the other way round.
_cilium_routes := object.get(_cilium_config, "cni-chaining-mode", "none") in {"none", "portmap"}

_cilium_mode := "native" if {
	_cilium_config["routing-mode"] == "native"
} else := "native" if {
	_cilium_config.tunnel == "disabled"
} else := object.get(_cilium_config, "tunnel-protocol", object.get(_cilium_config, "tunnel", "vxlan"))

# Cilium prefers IPv4 between nodes, whichever family they list first.
_over_underlay(flow) := object.union(flow, {"outer_family": 6}) if {
	_cilium_config["enable-ipv4"] == "false"
} else := object.union(flow, {"outer_family": 6}) if {
	_cilium_mode != "native"
	_cilium_config["underlay-protocol"] == "ipv6"
} else := object.union(flow, {"outer_family": 4})

_cilium_esp := _esp if {
	_cilium_mode == "native"
} else := _over_underlay(_esp)

default _cilium_path := "routed"

_cilium_path := "unknown" if {
	_cilium_config == {}
} else := "overlay" if {
	_cilium_mode != "native"
} else := "direct" if {
	some key in ["auto-direct-node-routes", "enable-bgp-control-plane"]
	_cilium_config[key] == "true"
}

# METADATA
# description: The CNI announces pod ranges by BGP and puts no route on the hosts, so pod packets still go to the gateway.
only_announces if {
	name == "cilium"
	[_cilium_path, installed.path] == ["direct", "direct"]
	not _cilium_config["auto-direct-node-routes"] == "true"
}

_cilium_own_ipam if not _cilium_config.ipam == "kubernetes"

default _cilium_ipam := {}

_cilium_ipam := {"cidrs": cidrs, "node_ranges": ranges} if {
	_cilium_own_ipam
	cidrs := [cidr |
		some key in ["cluster-pool-ipv4-cidr", "cluster-pool-ipv6-cidr"]
		some cidr in regex.split(`[\s,]+`, _cilium_config[key])
	]
	ranges := {node.metadata.name: array.concat(single, pooled) |
		some node in input.kubernetes.ciliumnodes
		single := [cidr | some cidr in node.spec.ipam.podCIDRs]
		pooled := [cidr | some pool in node.spec.ipam.pools.allocated; some cidr in pool.cidrs]
	}
}
