# METADATA
# title: The pod network
# description: |
#   Which ranges the pods use, and how their packets travel between nodes. Each fact comes from the user,
#   then from the settings of the CNI and the cloud controller, then from what the resources show.
# custom:
#   optional:
#   - kubernetes.cloud_controllers
#   - kubernetes.clusters
#   - kubernetes.machines
#   - kubernetes.openstack*
#   - kubernetes.openshift_machines
package lib.pods

import data.lib.cloud
import data.lib.cni
import data.lib.ip
import data.lib.machines
import data.lib.nodes
import data.lib.settings

# METADATA
# description: The array of pod ranges that each Node really uses, by its name. The CNI's own IPAM wins over podCIDRs.
ranges := {name: [ip.cidr(text) | some text in _listed(name); _carried(ip.family(text))] | some name, _ in nodes.by_name}

# The array of names of the Nodes that have each pod range, by that range.
owners := {range: names |
	some {"range": range, "name": _} in _claims
	names := [claim.name | some claim in _claims; claim.range == range]
}

# METADATA
# description: The IP families that pods use.
families := found if {
	found := {family | some family, listed in family_ranges; listed != []} | {ip.family(cidr) | some cidr in pools}
	found != set()
} else := {node_family}

# The sorted array of all Nodes' pod ranges, by family.
family_ranges := {family: sort([range | some range, _ in owners; ip.family(range) == family]) | some family in [4, 6]}

# The CNI's pools, where any node may take addresses from them at any time.
pools := {ip.cidr(text) | cni.installed.pooled == true; some text in cni.installed.cidrs}

# The cluster's whole pod ranges as {value, origin}, by family, where a setting gives them.
cidrs := {family: found[0] |
	some family in [4, 6]
	found := [{"value": value, "origin": setting.origin} |
		some setting in _cidr_settings
		value := [ip.cidr(text) | some text in setting.value; ip.family(text) == family]
		_believable(setting, value, family)
	]
}

# The likely whole pod range, by family, where no setting gives it. It never justifies a removal.
guessed_cidrs := {family: [guess] |
	some family, listed in family_ranges
	not cidrs[family]
	merged := ip.merge(listed)
	guess := [range |
		some length in numbers.range({4: 16, 6: 56}[family], {4: 8, 6: 32}[family])
		range := ip.mask(merged[0], length)
		ip.outside(merged, [range], 1) == []
	][0]
}

# A whole pod range holds more than pods. It is as wide as Cilium's default, 10.0.0.0/8, or has the nodes' subnet in it.
overreaches(cidr) if {
	ip.length(cidr) <= 8
} else if {
	some subnet_id, _ in subnet_nodes[ip.family(cidr)]
	ip.overlaps(cidr, cloud.subnets[subnet_id].cidr)
} else := false

# The Nodes' pod ranges that hold all of a range.
ranges_around(range) := {range} if {
	owners[range]
} else := ip.around(_index, range)

_index := ip.index(object.keys(owners))

_claims := [{"range": range, "name": name} | some name, listed in ranges; some range in listed]

_listed(name) := object.get(cni.installed.node_ranges, name, []) if {
	cni.installed.node_ranges
} else := [] if {
	pools != set()
} else := nodes.by_name[name].spec.podCIDRs if {
	nodes.by_name[name].spec.podCIDRs
} else := [nodes.by_name[name].spec.podCIDR]

_carried(family) if family in object.get(_cni, "families", [4, 6])

default _cni := {}

_cni := cni.installed

_cidr_settings := array.flatten([
	[object.union(setting, {"given": true}) | setting := settings.cluster.cidrs],
	[_cni_cidrs | _cni.node_ranges],
	[_controller_cidrs(controller) | some controller in input.kubernetes.cloud_controllers],
	[_cni_cidrs | _cni.cidrs],
	[{"value": blocks, "origin": "the Cluster API Cluster"} | blocks := machines.cluster.spec.clusterNetwork.pods.cidrBlocks],
])

_cni_cidrs := {"value": cni.installed.cidrs, "origin": $"{cni.name}'s settings"}

_controller_cidrs(controller) := {
	"value": regex.split(`[\s,]+`, controller.flags["cluster-cidr"]),
	"origin": "the cloud controller's --cluster-cidr",
}

# A chart's default that holds no node's range is not the cluster's.
_believable(setting, value, _) if {
	value != []
	setting.given
}

_believable(_, value, family) if {
	value != []
	family_ranges[family] == []
}

_believable(_, value, family) if {
	some cidr in value
	some range in family_ranges[family]
	net.cidr_contains(cidr, range)
}
