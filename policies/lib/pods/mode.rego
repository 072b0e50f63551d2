# How pod packets travel between nodes, and what Neutron must therefore allow.
package lib.pods

import data.lib.cni
import data.lib.installers
import data.lib.ip
import data.lib.nodes
import data.lib.settings

# METADATA
# description: As `mode`, with each value as {value, origin}.
modes := {family: _mode(family) | some family in families}

# METADATA
# description: |
#   How pod packets travel, by family. It is "routed", "direct", "hybrid" or "overlay".
#   A family is left out where that is unknown.
mode := {family: found.value | some family, found in modes}

# METADATA
# description: The set of families whose pod addresses cross the nodes' ports, so that address pairs and security groups apply to them.
native := {family | some family in families; _native(family)}

# METADATA
# description: The set of families that need a route on the router for each pod range.
routed := {family | some family in native; _needs_routes(family)}

# METADATA
# scope: document
# description: No pod address crosses a port, because every family is in an overlay or there are no nodes.
tunnelled if {
	every family in families {
		mode[family] == "overlay"
	}
}

tunnelled if nodes.by_name == {}

# METADATA
# description: The CNI's tunnel as {name, protocol, port, family}, by the pods' family. The tunnel's `family` is that of the outer packet.
tunnel := {family: object.union(found[0], {"family": outer_family(found[0])}) |
	some family in families
	mode[family] in {"overlay", "hybrid"}
	found := [entry | some entry in cni.installed.tunnels; object.get(entry, "family", family) == family]
}

# METADATA
# description: The family of the node addresses between which an entry of the CNI's `tunnels` or `traffic` travels.
outer_family(entry) := entry.outer_family if {
	count(underlay[entry.outer_family]) > 0
} else := object.get(entry, "family", node_family)

# The user's word comes first. Nothing is discovered while a CNI is recognised whose settings are not known.
_mode(family) := given if {
	given := settings.cluster.pod_network
} else := _discovered_mode(family) if {
	not cni.problem
}

_discovered_mode(family) := _mode_from_routes(family) if {
	cni.only_announces
	_mode_from_routes(family)
} else := {"value": _across_subnets(_cni_path(family), family), "origin": cni.origin} if {
	_cni_path(family)
} else := _mode_from_routes(family) if {
	_mode_from_routes(family)
} else := {"value": "routed", "origin": $"IPv{other} is routed"} if {
	some other in ({4, 6} - {family})
	_mode_from_routes(other)
}

_cni_path(family) := cni.installed.path[$"ipv{family}"] if {
	is_object(cni.installed.path)
} else := cni.installed.path

# Hosts can hand packets to each other only within a subnet, and a Neutron router speaks no BGP with them.
_across_subnets(path, family) := "routed" if {
	path == "direct"
	count(subnet_nodes[family]) > 1
} else := path

_mode_from_routes(family) := {"value": "routed", "origin": "the cloud controller's settings"} if {
	family in controller_families
} else := {"value": "routed", "origin": "routes that lead to the nodes"} if {
	family in _families_with_routes
}

_needs_routes(family) if mode[family] == "routed"

# Gardener's cloud controller runs outside the cluster, and keeps routes even where Calico also routes directly.
_needs_routes(family) if {
	mode[family] == "direct"
	not settings.cluster.pod_network
	installers.current.keeps_routes
	family in _families_with_routes
}

_native(family) if mode[family] != "overlay"

# Pairs for the nodes' own ranges show that pod addresses cross the ports, but not whether they need routes.
_native(family) if {
	not mode[family]
	not cni.problem
	some name, listed in ranges
	some port in nodes.ports[name]
	some pair in port.allowed_address_pairs
	pair.ip_address in listed
	ip.family(pair.ip_address) == family
}
