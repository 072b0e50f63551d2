package lib.pods

import data.lib.cni
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.settings
import data.lib.sources

# How pod packets travel, as {"value", "origin"}, by family. A family is left out where that is unknown.
modes := {family: _mode(family) | some family in families}

# METADATA
# description: How pod packets travel, by family. It is "routed", "direct", "hybrid" or "overlay".
mode := {family: found.value | some family, found in modes}

# The families whose pod addresses cross the nodes' ports, so that pairs and groups apply to them.
native := {family | some family in families; _native(family)}

# The families that need a route on the router for each pod range.
routed := {family | some family in native; mode[family] == "routed"}

# No pod address crosses a port, because every family is in an overlay or there are no nodes.
tunnelled if {
	every family in families {
		mode[family] == "overlay"
	}
}

tunnelled if nodes.by_name == {}

# The CNI's tunnel as {name, protocol, port, family}, by the pods' family. Its family is the outer one.
tunnel := {family: object.union(found[0], {"family": outer_family(found[0])}) |
	some family in families
	mode[family] in {"overlay", "hybrid"}
	found := [flow | some flow in cni.installed.tunnels; object.get(flow, "family", family) == family]
}

# The family of the node addresses between which an entry of the CNI's table travels.
outer_family(entry) := entry.outer_family if {
	count(underlay[entry.outer_family]) > 0
} else := object.get(entry, "family", node_family)

# Nothing hides the CNI or its settings.
cni_known if {
	not cni.hidden
	not cni.problem
}

# The Nodes' pod ranges are known to be the ones in use, so a removal may rest on them.
ranges_proven if cni_known

ranges_proven if _served != []

# METADATA
# scope: document
# description: Reasons to skip a rule that judges pod addresses.
doubts contains _unknown_mode if {
	some family in (families - native)
	not mode[family]
}

doubts contains no_ranges(family) if {
	pools == set()
	some family in native
	family_ranges[family] == []
}

doubts contains reason if {
	native != set()
	some reason in unmatched
}

doubts contains $"no pod range is known for node {min(names)}{more}; see whether its CNI has started" if {
	some family in native
	family_ranges[family] != []
	names := {name | some name in rangeless; not lifecycle.node_transition[name]}
	names != set()
	more := concat("", [$" and {count(names) - 1} more" | count(names) > 1])
}

# The names of the Nodes that have a port and no known pod range. In a pool, a node gets one only with its first pod.
rangeless := {name | pools == set(); some name, _ in nodes.ports; ranges[name] == []}

# The reason to skip a rule where a family has no range at all.
no_ranges(family) := $"no node's IPv{family} pod range is known: {cni.problem}" if {
	cni.problem
} else := $"no node has an IPv{family} pod range; if the CNI has its own IPAM, describe it under cni.NAME in a data file"

# A reason to skip a rule that judges the nodes' ports, if some settled Node has none that is known.
unmatched contains $"no port is known for node {min(_unmatched)}{more}; see rules addresses/*" if {
	_unmatched != set()
	more := concat("", [$" and {count(_unmatched) - 1} more" | count(_unmatched) > 1])
}

# Leaving out the Nodes outside OpenStack must not leave a clean verdict on no Node at all.
unmatched contains "no Node is a server of this project, so no port was checked; choose the cluster's project with --os-cloud" if {
	nodes.server_id == {}
	some why in nodes.unjoined
	why.kind == "outside"
}

# A node whose server is gone, or that runs outside OpenStack, has no port to judge.
_unmatched := {name |
	some name in (object.keys(nodes.by_name) - object.keys(nodes.ports))
	not lifecycle.node_transition[name]
	not nodes.unjoined[name].kind == "outside"
	not _server_gone(name)
}

_server_gone(name) if sources.gone("Server", nodes.server_id[name])

_unknown_mode := $"{cni.problem}, or pass --pod-network" if {
	cni.problem
} else := $"no CNI is recognised{why} and no route leads to a node; pass --pod-network" if {
	why := concat("", [$" ({reason})" | reason := cni.hidden])
}

_mode(family) := given if {
	given := settings.cluster.pod_network
} else := _route_evidence(family) if {
	not cni.problem
	cni.only_announces
	_route_evidence(family)
} else := {"value": _across_subnets(_cni_path(family), family), "origin": cni.origin} if {
	not cni.problem
	_cni_path(family)
} else := _route_evidence(family) if {
	not cni.problem
	_route_evidence(family)
} else := {"value": "routed", "origin": $"IPv{other} is routed"} if {
	not cni.problem
	other := {4: 6, 6: 4}[family]
	_route_evidence(other)
}

_cni_path(family) := cni.installed.path[$"ipv{family}"] if {
	is_object(cni.installed.path)
} else := cni.installed.path

# Hosts can hand packets to each other only within a subnet, and a Neutron router speaks no BGP with them.
_across_subnets(path, family) := "routed" if {
	path == "direct"
	count(subnet_nodes[family]) > 1
} else := path

_route_evidence(family) := {"value": "routed", "origin": "the cloud controller's settings"} if {
	family in controller_families
} else := {"value": "routed", "origin": "routes that lead to the nodes"} if {
	some served in _served
	served.address.family == family
}

# The families for which the cloud controller keeps the routes.
controller_families := {ip.family(text) |
	some controller in input.kubernetes.cloud_controllers
	_keeps_routes(controller)
	some text in _controller_cidrs(controller).value
	ip.valid(text)
}

# The flag is on by default, so only a router's ID shows that the controller acts.
_keeps_routes(controller) if {
	controller.config.route["router-id"] != ""
	object.get(controller.flags, "configure-cloud-routes", "true") != "false"
	chosen := {trim_space(word) | some word in split(object.get(controller.flags, "controllers", "*"), ",")}
	chosen & {"-route", "-node-route-controller"} == set()
	chosen & {"*", "route", "node-route-controller"} != set()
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
