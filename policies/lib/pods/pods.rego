# METADATA
# title: The pod network
# description: |
#   Which ranges the pods use, and how their packets travel between nodes. Each fact comes from the user,
#   then from the settings of the CNI and the cloud controller, then from what the resources show.
#
#   A *family* is the number 4 or 6. A *range* is text as `ip.cidr` spells it. A node's *address* is
#   {port_id, address, subnet_id, family}. For example, in `fixture.healthy` the router leads each pod range to its node:
#
#       pods.ranges["node-1"]         == ["10.244.1.0/24", "fd00:244:0:1::/64"]
#       pods.owners["10.244.1.0/24"]  == ["node-1"]
#       pods.mode                     == {4: "routed", 6: "routed"}
#       pods.links[4]["node-1"]       == [{"port_id": "port-1", "address": "10.0.1.11", "subnet_id": "subnet-4", "family": 4}]
#       pods.routers.value            == {"router"}
# custom:
#   optional:
#   - kubernetes.cloud_controllers
#   - kubernetes.clusters
#   - kubernetes.machines
#   - kubernetes.openstack*
#   - kubernetes.openshift_machines
package lib.pods

# Each file answers one question, and builds on the files before it:
#
#   pods.rego            Which ranges does each node have?
#   cluster_ranges.rego  Which range holds all pods, now and later?
#   addresses.rego       Which addresses does each node have?
#   routes.rego          Which routes lead a node's range to it?
#   mode.rego            How do pod packets travel? Routes are evidence for that.
#   routers.rego         Which routers and ports carry the packets? That depends on the mode.
#   skips.rego           What is not known?

import data.lib.cni
import data.lib.ip
import data.lib.nodes

# METADATA
# description: The array of pod ranges that each Node really uses, by its name. The CNI's own IPAM wins over podCIDRs.
ranges := {name: [ip.cidr(text) | some text in _assigned(name); ip.family(text) in _cni_families] |
	some name, _ in nodes.by_name
}

# METADATA
# description: The array of names of the Nodes that have each pod range, by that range. More than one name is a fault.
owners := {range: names |
	some {"range": range, "name": _} in _assignments
	names := [assignment.name | some assignment in _assignments; assignment.range == range]
}

# METADATA
# description: The IP families that pods use.
families := found if {
	found := {family | some family, listed in family_ranges; listed != []} | {ip.family(cidr) | some cidr in pools}
	found != set()
} else := {node_family}

# METADATA
# description: The sorted array of all Nodes' pod ranges, by family.
family_ranges := {family: sort([range | some range, _ in owners; ip.family(range) == family]) | some family in [4, 6]}

# METADATA
# description: The set of the CNI's address pools, where any node may take addresses from them at any time. It is usually empty.
pools := {ip.cidr(text) | cni.installed.pooled == true; some text in cni.installed.cidrs}

# METADATA
# description: The set of the Nodes' pod ranges that hold all of an address or range.
ranges_around(range) := {range} if {
	owners[range]
} else := ip.around(_range_index, range)

_range_index := ip.index(object.keys(owners))

_assignments := [{"range": range, "name": name} | some name, listed in ranges; some range in listed]

_assigned(name) := object.get(cni.installed.node_ranges, name, []) if {
	cni.installed.node_ranges
} else := [] if {
	pools != set()
} else := nodes.by_name[name].spec.podCIDRs if {
	nodes.by_name[name].spec.podCIDRs
} else := [nodes.by_name[name].spec.podCIDR]

default _cni_families := [4, 6]

_cni_families := cni.installed.families
