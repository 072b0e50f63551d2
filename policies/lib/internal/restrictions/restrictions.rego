# METADATA
# title: Restrictions that look deliberate
# description: |
#   A node that was isolated on purpose has the same findings as a broken one. These are the signs that tell the two apart.
#   A reason is a clause, such as "node worker-1 is cordoned".
# custom:
#   optional: [kubernetes.*, openstack.*]
package lib.internal.restrictions

import data.lib.cloud
import data.lib.internal.port_groups
import data.lib.internal.siblings
import data.lib.nodes
import data.lib.pods

# Why each restricted port of a Node or Machine looks so, by its ID.
of_port := {id: _reason(port) | some id, port in _ports}

# The IDs of the ports that look cut off from the cluster, which is more than being cordoned or different.
isolated := {id | some id, _ in of_port; _is_isolated(_ports[id])}

# What to say before the advice to open a port. It is empty for a port that shows no sign.
caution(port_id) := $"First find out whether this is deliberate, because {reason}. " if {
	reason := _reason(_ports[port_id])
} else := ""

# The name of the Node of each port, by the port's ID.
node_of := {port.id: names[0] | some names in nodes.of_server; some port in nodes.ports[names[0]]}

# The port by which the port's node talks to the others. A port of no Node stands for itself.
main_port(port) := main if {
	main := cloud.ports[pods.primary[pods.node_family][node_of[port.id]].port_id]
} else := port

_ports := object.union({id: cloud.ports[id] | some id, _ in node_of}, {entry.port.id: entry.port | some entry in port_groups.ports})

_reason(port) := reason if {
	reason := _of_server(port)
} else := reason if {
	reason := _of_groups(port)
} else := _of_groups(main_port(port))

_is_isolated(port) if _cut_off(port)

_is_isolated(port) if _cut_off(main_port(port))

_is_isolated(port) if {
	_of_server(port)
	_swapped(main_port(port))
}

_of_server(port) := min(reasons) if {
	reasons := {_of_node(name, port) | some name in _names(port)}
	reasons != set()
} else := $"server {cloud.label(server)} is {_held_as(server)}" if {
	some id in ({port.device_id} | {nodes.server_id[name] | some name in _names(port)})
	server := cloud.servers[id]
	_held_as(server)
}

_held_as(server) := "locked" if {
	server.locked == true
} else := lower(server.status) if server.status in {"PAUSED", "SUSPENDED"}

_names(port) := nodes.of_server[nodes.server_id[node_of[port.id]]]

_of_node(name, port) := $"node {name} is cordoned" if {
	nodes.by_name[name].spec.unschedulable == true
} else := $"node {name} has the taint {min(keys)}" if {
	keys := {taint.key | some taint in nodes.by_name[name].spec.taints; _sets_apart(taint, port)}
	keys != set()
}

_telling_words := `(?i)quarantin|isolat|compromis|forensic|incident|lockdown`

# Kubernetes, its providers and the CNIs set these by themselves, or for every node of a role.
_routine_taints := [
	"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "node-role.kubernetes.io/", "node.cluster.x-k8s.io/",
	"node.cilium.io/", "CriticalAddonsOnly", "ToBeDeletedByClusterAutoscaler",
]

_sets_apart(taint, _) if taint.key in {"node.kubernetes.io/unschedulable", "node.kubernetes.io/out-of-service"}

_sets_apart(taint, _) if regex.match(_telling_words, $"{taint.key} {object.get(taint, "value", "")}")

# Any other taint was put there by a person. It only reserves the node for some pods if the whole pool has it.
_sets_apart(taint, port) if {
	taint.effect != "PreferNoSchedule"
	not strings.any_prefix_match(taint.key, _routine_taints)
	not _reserves(taint, port)
}

_reserves(taint, port) if _tainted_count(siblings.set_of[port.id], taint.key) == count(siblings.port_sets[siblings.set_of[port.id]])

_reserves(taint, port) if {
	taint.effect == "NoSchedule"
	_tainted_count(siblings.set_of[port.id], taint.key) > 1
}

_tainted_count(set_number, key) := count({id |
	some id in siblings.port_sets[set_number]
	some taint in nodes.by_name[node_of[id]].spec.taints
	taint.key == key
})
