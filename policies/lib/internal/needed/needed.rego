# METADATA
# title: The paths that a cluster needs
# description: |
#   Chooses the connections that must work, and has `lib.internal.paths` follow them as `trace` would.
#   Nodes that are routed alike form a class, and one node is followed for each class.
# custom:
#   optional:
#   - kubernetes.services
#   - kubernetes.ingresses
#   - kubernetes.cloud_controllers
#   - kubernetes.clusters
#   - kubernetes.machines
#   - kubernetes.openstack*
#   - kubernetes.openshift_machines
package lib.internal.needed

import data.lib.cloud
import data.lib.internal.floating_ips
import data.lib.lifecycle
import data.lib.lists
import data.lib.nodes
import data.lib.suggest

# A *blocker* is a blocked hop of `lib.internal.paths`, with the "effect" that it has on the cluster:
#
#   {"reason": "no-gateway", "object": {"kind": "Router", ...}, "detail": "the router has no external gateway", ...,
#    "effect": "the nodes cannot reach the API server"}
#
# It has a "severity" where that is not error. Hops that cannot be judged, such as a router of another project,
# give no blocker: they are as they should be on many healthy clusters, and `trace` shows them.

# The blocker is a router, a subnet or a network. One of these cuts many paths, so it is reported once, by itself.
in_network(blocker) if blocker.reason in {
	"router-down", "interface-down", "no-gateway", "no-snat", "no-router", "wrong-gateway",
	"gateway-drops", "host-route", "next-hop", "no-route", "overlap", "private-vlan",
}

# Tells apart the blockers of one subject.
key(blocker) := $"{blocker.reason} {blocker.object.id}"

# The blocker's detail, with the object that it is about.
sentence(blocker) := blocker.detail if {
	contains(blocker.detail, cloud.label(blocker.object))
} else := $"{blocker.detail} ({blocker.object.kind}/{cloud.label(blocker.object)})"

# The blocker's fix, followed by its lines to paste.
advice(blocker) := array.flatten([suggest.commands(blocker.fix, blocker.commands), object.get(blocker, "spec", [])])

# The `caused_by` of a finding on a path that the blocker cuts.
causes(blocker) := [{"rule": rule, "subject": blocker.object} |
	in_network(blocker)
	some rule in ["connectivity/network-path", "connectivity/pod-traffic"]
]

# The actions of a finding on a path that the blocker cuts. The finding of a cause has that cause's actions.
actions(blocker) := [action | not in_network(blocker); some action in blocker.actions]

_blockers(hops, effect) := [object.union(hop, {"effect": effect}) | some hop in hops; hop.verdict == "blocked"]

# The sorted names of the settled Nodes of each class. Routing can differ only by subnet and by private VLAN.
_classes := [sort(names) |
	some likeness in {each.likeness | some each in _likenesses}
	names := [each.name | some each in _likenesses; each.likeness == likeness]
]

_likenesses := [{"name": name, "likeness": likeness} |
	some name, ports in nodes.ports
	not lifecycle.node_transition[name]
	likeness := {[fixed.subnet_id, object.get(port, "pvlan_type", null), object.get(port, "pvlan_community", null)] |
		some port in ports
		some fixed in port.fixed_ips
	}
]

# Towards the outside, a node with a floating IP is unlike every other.
_outward_classes := [class |
	some names in _classes
	shared := [name | some name in names; not name in _with_floating_ip]
	some class in array.concat([shared], [[name] | some name in names; name in _with_floating_ip])
	class != []
]

_with_floating_ip := {name | some id, _ in floating_ips.by_port; some name in nodes.of_server[cloud.ports[id].device_id]}

_nodes_text(names) := "the nodes" if {
	count(names) == count(_likenesses)
} else := $"node {names[0]}" if {
	count(names) == 1
} else := $"nodes {lists.brief(names, 2)}"
