package lib.cni

import data.lib.ip

_built_in_signs contains {
	"name": "calico",
	"daemonsets": ["calico-node"],
	"node_annotations": _calico_annotations,
	"enabled": _calico_routes,
}

_built_in("calico") := _calico

_calico := object.union(
	{
		"sources": array.flatten([
			"kubernetes.calico_ippools", "kubernetes.calico_felixconfigurations",
			"kubernetes.daemonsets", "kubernetes.cni_configmaps",
			["kubernetes.calico_blockaffinities" | some family in _calico_pool_families; _calico_path(family) != "overlay"],
			["kubernetes.calico_bgpconfigurations" | _calico_bgp != []; "kubernetes.calico_bgpconfigurations" in object.keys(input.sources)],
		]),
		"mode": concat(", ", {_calico_pool_mode(pool) | some pool in _calico_pools} | {"wireguard" | _calico_wireguard(4)}),
		"path": {$"ipv{family}": _calico_path(family) | some family in _calico_pool_families},
		"families": _calico_pool_families,
		"cidrs": [pool.cidr | some pool in _calico_pools],
		"tunnels": _calico_tunnels,
		"pools": _calico_mixed_pools,
		"traffic": _calico_bgp,
		"mtus": _calico_mtus,
		"address_annotations": _calico_annotations,
	},
	_calico_ipam,
)

_calico_annotations := ["projectcalico.org/IPv4Address", "projectcalico.org/IPv6Address"]

# Calico's own IPAM ignores podCIDRs and hands out blocks of a pool as nodes need them.
default _calico_ipam := {}

_calico_ipam := {"pooled": true, "node_ranges": blocks} if {
	not _calico_follows_nodes
	blocks := {node: cidrs |
		some node in {block.node | some block in _calico_blocks}
		cidrs := [block.cidr | some block in _calico_blocks; block.node == node]
	}
}

_calico_follows_nodes if _calico_env.USE_POD_CIDR == "true"

_calico_follows_nodes if contains(_calico_config.cni_network_config, "usePodCidr")

_calico_blocks := [affinity.spec |
	some affinity in input.kubernetes.calico_blockaffinities
	not object.get(affinity.spec, "deleted", false) in {true, "true"}
	object.get(affinity.spec, "state", "confirmed") in {"confirmed", ""}
]

# METADATA
# custom:
#   reads: {from: environment}
_calico_env := _container_values("calico-node", "settings")

# METADATA
# custom:
#   reads: {from: configmap, names: [calico-config]}
_calico_config := _data(["calico-config"])

_calico_backend := object.get(_calico_env, "CALICO_NETWORKING_BACKEND", object.get(_calico_config, "calico_backend", "bird"))

# With no back end Calico enforces policy only, and another CNI routes.
default _calico_routes := false

_calico_routes if _calico_backend != "none"

_felix := object.union_n([felix.spec |
	some felix in input.kubernetes.calico_felixconfigurations
	felix.metadata.name == "default"
])

_calico_pools := [pool.spec |
	some pool in input.kubernetes.calico_ippools
	ip.valid(pool.spec.cidr)
	"Workload" in object.get(pool.spec, "allowedUses", ["Workload"])
	_calico_in_use(pool.spec)
]

_calico_in_use(pool) if not pool.disabled

_calico_in_use(pool) if {
	some block in _calico_blocks
	ip.covers(pool.cidr, block.cidr)
}

_calico_pool_families := {ip.family(pool.cidr) | some pool in _calico_pools}

_calico_pool_mode(pool) := $"{kind}{suffix}" if {
	kind := ["ipip", "vxlan"][min({i | some i, key in ["ipipMode", "vxlanMode"]; pool[key] in {"Always", "CrossSubnet"}})]
	suffix := {"Always": "", "CrossSubnet": " across subnets"}[pool[$"{kind}Mode"]]
} else := "unencapsulated"

_calico_pool_modes(family) := {_calico_pool_mode(pool) | some pool in _calico_pools; ip.family(pool.cidr) == family}

_calico_path(family) := "overlay" if {
	_calico_wireguard(family)
} else := "direct" if {
	"unencapsulated" in _calico_pool_modes(family)
} else := "overlay" if {
	_calico_pool_modes(family) - {"ipip", "vxlan"} == set()
} else := "hybrid"

# The pool of a packet's destination decides how it travels. Only a family whose pools differ is listed.
_calico_mixed_pools := [{"cidr": pool.cidr, "path": _calico_pool_paths[mode], "tunnels": tunnels} |
	some pool in _calico_pools
	family := ip.family(pool.cidr)
	count(_calico_pool_modes(family)) > 1
	not _calico_wireguard(family)
	mode := _calico_pool_mode(pool)
	tunnels := [each | some each in _calico_tunnels; each.family == family; each.name == "VXLAN" == startswith(mode, "vxlan")]
]

_calico_pool_paths := {
	"ipip": "overlay", "vxlan": "overlay", "unencapsulated": "direct",
	"ipip across subnets": "hybrid", "vxlan across subnets": "hybrid",
}

_calico_wireguard(4) if _felix.wireguardEnabled == true

_calico_wireguard(4) if _calico_env.FELIX_WIREGUARDENABLED == "true"

_calico_wireguard(6) if _felix.wireguardEnabledV6 == true

_calico_wireguard(6) if _calico_env.FELIX_WIREGUARDENABLEDV6 == "true"

_calico_uses(kind, family) if {
	some mode in _calico_pool_modes(family)
	startswith(mode, kind)
}

_calico_uses("wireguard", family) if _calico_wireguard(family)

# What leaves the host itself takes the pool's tunnel even where pods use WireGuard.
_calico_tunnels := [object.union(_for(family, flow), {"path": _calico_tunnel_path(kind, family)}) |
	some family in _calico_pool_families
	some [kind, flow] in [
		["wireguard", _udp("WireGuard", _calico_wireguard_ports[family])],
		["ipip", _ipip],
		["vxlan", _udp("VXLAN", _number(_calico_env, "FELIX_VXLANPORT", _number(_felix, "vxlanPort", 4789)))],
	]
	_calico_uses(kind, family)
	not _calico_stays_on_one_subnet(kind, family)
]

# Each pool has its own mode, so a tunnel can be needed where other pools of the family have none.
_calico_tunnel_path(kind, family) := "overlay" if {
	kind in (_calico_pool_modes(family) | {"wireguard"})
} else := "hybrid"

_calico_stays_on_one_subnet(kind, family) if {
	kind != "wireguard"
	_calico_wireguard(family)
	not kind in _calico_pool_modes(family)
}

_calico_wireguard_ports := {
	4: _number(_calico_env, "FELIX_WIREGUARDLISTENINGPORT", _number(_felix, "wireguardListeningPort", 51820)),
	6: _number(_calico_env, "FELIX_WIREGUARDLISTENINGPORTV6", _number(_felix, "wireguardListeningPortV6", 51821)),
}

_calico_bgp := [object.union(_for(family, _tcp("BGP", _calico_bgp_port)), {"severity": _calico_bgp_severity(family)}) |
	_calico_backend == "bird"
	some family in _calico_pool_families
	_calico_pool_modes(family) - {"vxlan", "vxlan across subnets"} != set()
]

_calico_bgp_port := _number(_calico_bgp_settings, "listenPort", 179)

_calico_bgp_settings := object.union_n([settings.spec |
	some settings in input.kubernetes.calico_bgpconfigurations
	settings.metadata.name == "default"
])

# Without the mesh, only route reflectors need BGP from every node. From v3.33 Felix can program IP-in-IP routes itself.
_calico_bgp_severity(family) := "warning" if {
	_calico_bgp_settings.nodeToNodeMeshEnabled == false
} else := "warning" if {
	not "unencapsulated" in _calico_pool_modes(family)
	some workload in _daemonsets("calico-node")
	some container in workload.spec.template.spec.containers
	regex.match(`node:v3\.(3[3-9]|[4-9]\d)\.`, container.image)
} else := "error"

# Felix may use Typha wherever it runs, also where it only enforces policy for another CNI.
_with_typha(entry) := object.union(entry, {
	"sources": array.concat(object.get(entry, "sources", []), ["kubernetes.deployments"]),
	"traffic": array.concat(object.get(entry, "traffic", []), _calico_typha),
}) if {
	runs_felix
} else := entry

# METADATA
# scope: document
# description: Calico's agent runs on the nodes, whether or not Calico routes.
runs_felix if name in {"calico", "canal"}

runs_felix if {
	_daemonsets("calico-node") != []
	not _extensions.calico.enabled == false
}

# Typha is found through a Service, and so at its Node's own address.
_calico_typha := [object.union(_tcp("Typha", 5473), {"on_primary": true}) | _has_typha]

_has_typha if {
	some workload in input.kubernetes.deployments
	_called(workload, "calico-typha")
}

_calico_overheads := {"ipip": {4: 20}, "vxlan": {4: 50, 6: 70}, "wireguard": {4: 60, 6: 80}}

_calico_mtus := array.flatten(array.concat(
	[_mtu("veth_mtu in ConfigMap calico-config", object.get(_calico_config, "veth_mtu", 0), _calico_overhead)],
	[_mtu(setting.name, setting.value, _calico_overheads[entry.kind][entry.family]) |
		some variable, entry in {
			"FELIX_IPINIPMTU": {"kind": "ipip", "family": 4, "field": "ipipMTU"},
			"FELIX_VXLANMTU": {"kind": "vxlan", "family": 4, "field": "vxlanMTU"},
			"FELIX_VXLANMTUV6": {"kind": "vxlan", "family": 6, "field": "vxlanMTUV6"},
			"FELIX_WIREGUARDMTU": {"kind": "wireguard", "family": 4, "field": "wireguardMTU"},
			"FELIX_WIREGUARDMTUV6": {"kind": "wireguard", "family": 6, "field": "wireguardMTUV6"},
		}
		_calico_uses(entry.kind, entry.family)
		setting := _felix_mtu(variable, object.get(_calico_env, variable, ""), entry.field)
	],
))

_calico_overhead := max({0} | {bytes |
	some kind, overheads in _calico_overheads
	some family, bytes in overheads
	_calico_uses(kind, family)
})

# Felix prefers its environment. The stock manifest fills that from veth_mtu, which is then the setting to change.
_felix_mtu(variable, value, field) := {"name": $"{variable} in DaemonSet calico-node", "value": value} if {
	not value in {"", object.get(_calico_config, "veth_mtu", "")}
} else := {"name": $"{field} in FelixConfiguration default", "value": _felix[field]}
