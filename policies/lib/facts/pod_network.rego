package lib.facts

import data.lib.cloud
import data.lib.cni as installed_cni
import data.lib.pods
import data.lib.reach

# METADATA
# description: |
#   Neutron's firewall, as {value, origin}. The value is "ovn" or "ovs". Where the user names the driver of OVS,
#   it is "openvswitch" or "iptables_hybrid" in place of "ovs".
firewall := reach.firewall

# METADATA
# description: The cluster's pod ranges, as {value, origin}. The value is an array, such as ["10.244.0.0/16"]. It may be a guess.
pod_ranges := {"value": value, "origin": concat("; ", {fact.origin | some fact in found})} if {
	found := [_pod_range(family) | some family in sort(pods.families)]
	value := [cidr | some fact in found; some cidr in fact.value]
	value != []
}

# METADATA
# description: |
#   How pod packets travel between nodes, as {value, origin}. The value is "routed", "direct", "hybrid" or "overlay".
#   Where the families differ, it is text such as "IPv4 overlay, IPv6 direct". `pods.mode` has each family's.
pod_network := {"value": _modes, "origin": concat("; ", {fact.origin | some fact in pods.modes})} if pods.mode != {}

# METADATA
# description: The routers that hold the pods' routes, as {value, origin}, where pods are routed. The value is a sorted array of names.
routers := {"value": names, "origin": pods.routers.origin} if {
	pods.routed != set()
	names := sort([cloud.label(cloud.routers[id]) | some id in pods.routers.value])
	names != []
}

# METADATA
# description: The CNI and its mode, as {value, origin}. The value is text, such as "calico, vxlan". `cni.name` has the name alone.
cni := {"value": _cni_label, "origin": installed_cni.origin} if not _only_assumed

_pod_range(family) := known if {
	known := pods.cidrs[family]
} else := {"value": pods.guessed_cidrs[family], "origin": "guessed from the Nodes"}

_modes := min(values) if {
	values := {value | some value in pods.mode}
	count(values) == 1
} else := concat(", ", [$"IPv{family} {value}" | some family, value in pods.mode])

_cni_label := $"{installed_cni.name}, {mode}" if {
	not installed_cni.problem
	mode := installed_cni.installed.mode
} else := "calico for network policy only, with the cloud controller's routes" if {
	installed_cni.name == "kubenet"
	installed_cni.runs_felix
} else := installed_cni.name

_only_assumed if {
	installed_cni.name == "kubenet"
	installed_cni.hidden
}
