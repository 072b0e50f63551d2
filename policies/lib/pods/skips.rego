# What is not known about the pod network. A rule copies these reasons to `skipped`, and still reports what it can see.
package lib.pods

import data.lib.cloud
import data.lib.cni
import data.lib.lifecycle
import data.lib.lists
import data.lib.nodes
import data.lib.settings
import data.lib.sources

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

doubts contains $"no pod range is known for node {lists.brief(names, 1)}; see whether its CNI has started" if {
	some family in native
	family_ranges[family] != []
	names := {name | some name in rangeless; not lifecycle.node_transition[name]}
	names != set()
}

# Where the CNI can be read, preflight stops the command instead.
doubts contains $"the pod range {text} is not used, because {objection}; correct --cluster-cidr, or let the CNI be read" if {
	not cni_known
	some text, objection in rejected_cidrs
}

# METADATA
# scope: document
# description: Reasons to skip a rule that judges the nodes' ports, where a settled Node has no port that is known.
unmatched contains $"no port is known for node {lists.brief(_portless, 1)}; the rules addresses/* say why" if {
	_portless != set()
}

# Leaving out the Nodes outside OpenStack must not leave a clean verdict on no Node at all.
unmatched contains "no Node is a server of this project, so no port was checked; choose the cluster's project with --os-cloud" if {
	nodes.server_id == {}
	some why in nodes.unjoined
	why.kind == "outside"
}

# METADATA
# scope: document
# description: Reasons why the routers that should hold the pods' routes are not known.
router_doubts contains $"{count(_routers_named(given))} routers are called {given}; pass --router with the ID of one" if {
	some given in settings.cluster.routers.value
	count(_routers_named(given)) != 1
}

router_doubts contains $"router {id} cannot be read; use credentials of its project, or pass --router" if {
	some id in routers.value
	not cloud.routers[id]
}

router_doubts contains "no router of this project is on the nodes' subnets; pass --router or --pod-network" if {
	not settings.cluster.routers
	routers.value == set()
}

# METADATA
# description: The CNI and its settings could be read, or no CNI is installed.
cni_known if {
	not cni.hidden
	not cni.problem
}

# METADATA
# scope: document
# description: The Nodes' pod ranges are known to be the ones in use, so a removal may rest on them.
ranges_proven if cni_known

ranges_proven if {
	_pod_routes != []
	rejected_cidrs == {}
}

# METADATA
# description: The names of the Nodes that have a port and no known pod range. It is empty where the CNI has `pools`.
rangeless := {name | pools == set(); some name, _ in nodes.ports; ranges[name] == []}

# METADATA
# description: The reason to skip a rule where a family has no range at all.
no_ranges(family) := $"no node's IPv{family} pod range is known: {cni.problem}" if {
	cni.problem
} else := $"no node has an IPv{family} pod range; if the CNI has its own IPAM, describe it under cni.NAME in a data file"

# A node whose server is gone, or that runs outside OpenStack, has no port to judge.
_portless := {name |
	some name in (object.keys(nodes.by_name) - object.keys(nodes.ports))
	not lifecycle.node_transition[name]
	not nodes.unjoined[name].kind == "outside"
	not _server_gone(name)
}

_server_gone(name) if sources.gone("Server", nodes.server_id[name])

default _unknown_mode := "no CNI is recognised and no route leads to a node; pass --pod-network"

_unknown_mode := $"{cni.problem}, or pass --pod-network" if {
	cni.problem
} else := $"no CNI is recognised ({cni.hidden}) and no route leads to a node; pass --pod-network" if {
	cni.hidden
}
