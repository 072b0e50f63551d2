# The range that holds all of the cluster's pods. A setting counts only if it agrees with the Nodes.
package lib.pods

import data.lib.cloud
import data.lib.cni
import data.lib.ip
import data.lib.machines
import data.lib.settings

# METADATA
# description: The cluster's whole pod ranges as {value, origin}, by family, where a setting gives them. The value is an array.
cidrs := {family: found[0] |
	some family in [4, 6]
	found := [{"value": value, "origin": setting.origin} |
		some setting in _cidr_settings
		value := [ip.cidr(text) | some text in setting.value; ip.family(text) == family; not _too_wide(text)]
		some cidr in value
		_agrees_with_nodes(cidr)
	]
}

# METADATA
# description: An array with the likely whole pod range, by family, where no setting gives it. A guess never justifies a removal.
guessed_cidrs := {family: [guess] |
	some family, listed in family_ranges
	not cidrs[family]
	merged := ip.merge(listed)
	guess := [range |
		some length in numbers.range(_guess_lengths[family].usual, _guess_lengths[family].widest)
		range := ip.mask(merged[0], length)
		ip.outside(merged, [range], 1) == []
	][0]
}

# METADATA
# description: The ranges of `--cluster-cidr` that the Nodes contradict, each with a clause that says why. They are not used.
rejected_cidrs := {text: _objection(text) | some text in settings.cluster.cidrs.value}

# METADATA
# description: |
#   Whether a whole pod range holds more than pods. It does if it is as wide as Cilium's default, 10.0.0.0/8,
#   or if it overlaps the nodes' subnet.
overreaches(cidr) if {
	ip.length(cidr) <= 8
} else if {
	some subnet_id, _ in subnet_nodes[ip.family(cidr)]
	ip.overlaps(cidr, cloud.subnets[subnet_id].cidr)
} else := false

_guess_lengths := {4: {"usual": 16, "widest": 8}, 6: {"usual": 56, "widest": 32}}

# The strongest source comes first. A CNI with its own IPAM knows better than the cloud controller.
_cidr_settings := array.flatten([
	[_given_cidrs | _given_cidrs],
	[_cni_cidrs | cni.installed.node_ranges],
	[_controller_cidrs(controller) | some controller in input.kubernetes.cloud_controllers],
	[_cni_cidrs | cni.installed.cidrs],
	[{"value": blocks, "origin": "the Cluster API Cluster"} | blocks := machines.cluster.spec.clusterNetwork.pods.cidrBlocks],
])

_given_cidrs := {
	"value": [text | some text in settings.cluster.cidrs.value; not rejected_cidrs[text]],
	"origin": settings.cluster.cidrs.origin,
}

_cni_cidrs := {"value": cni.installed.cidrs, "origin": $"{cni.name}'s settings"}

_controller_cidrs(controller) := {
	"value": [text | some text in regex.split(`[\s,]+`, controller.flags["cluster-cidr"]); ip.valid(text)],
	"origin": "the cloud controller's --cluster-cidr",
}

_objection(text) := "it holds far more addresses than any pod network" if {
	_too_wide(text)
} else := $"it holds no node's pod range, such as {_evidence(ip.family(text))[0]}" if {
	not _agrees_with_nodes(ip.cidr(text))
}

# The widest range in use for pods is 240.0.0.0/4.
_too_wide(text) if ip.length(text) < 4

_evidence(family) := array.concat(family_ranges[family], [pool | some pool in pools; ip.family(pool) == family])

_agrees_with_nodes(cidr) if _evidence(ip.family(cidr)) == []

_agrees_with_nodes(cidr) if {
	some range in _evidence(ip.family(cidr))
	net.cidr_contains(cidr, range)
}
