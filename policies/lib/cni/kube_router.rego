package lib.cni

import data.lib.nodes

_built_in_signs contains {
	"name": "kube-router",
	"daemonsets": ["kube-router"],
	"enabled": _kube_router_routes,
}

_built_in("kube-router") := _kube_router

_kube_router := {
	"sources": ["kubernetes.daemonsets"],
	"mode": _kube_router_mode,
	"path": object.get({"no overlay": "direct", "subnet": "hybrid", "full": "overlay"}, _kube_router_mode, "unknown"),
	"node_ranges": {node_name: _kube_router_ranges(node) | some node_name, node in nodes.by_name},
	"tunnels": [_kube_router_tunnel],
	"traffic": [_tcp("BGP", _number(_kube_router_flags, "bgp-port", 179)) | _kube_router_mode != "external BGP"],
}

# METADATA
# custom:
#   reads: {from: flags}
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
