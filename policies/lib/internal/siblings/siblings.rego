# METADATA
# title: Nodes that should be alike
# description: Siblings are settled Nodes with the same role and the same node pool.
# custom:
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
package lib.internal.siblings

import data.lib.cloud
import data.lib.flows
import data.lib.lifecycle
import data.lib.machines
import data.lib.nodes
import data.lib.reach

# The sets of siblings' ports, by ID. The ports of one set are on one network.
port_sets := [ids |
	some kind in {each.kind | some each in _ports}
	ids := {each.id | some each in _ports; each.kind == kind}
]

# The place in `port_sets` of each port's set, by the port's ID.
set_of := {id: number | some number, ids in port_sets; some id in ids}

# The IDs of the security groups that any port of a set has.
groups_of(number) := {group_id | some id in port_sets[number]; some group_id in cloud.ports[id].security_groups}

# How many ports of a set have a security group.
having(number, group_id) := count(_member_ids(group_id) & port_sets[number])

_member_ids(group_id) := {port.id | some port in reach.members[group_id]}

# The name of the settled Node of each port, by the port's ID.
node_of := {each.id: each.name | some each in _ports}

_ports := [{"id": port.id, "name": name, "kind": [port.network_id, name in flows.control_plane, _pool(name)]} |
	some names in nodes.of_server
	name := names[0]
	not lifecycle.node_transition[name]
	some port in nodes.ports[name]
]

_pool_labels := [
	"worker.gardener.cloud/pool", "magnum.openstack.org/nodegroup", "capi.stackhpc.com/node-group",
	"kops.k8s.io/instancegroup", "cluster.x-k8s.io/deployment-name", "machine.openshift.io/cluster-api-machineset",
	"node-role.kubernetes.io/etcd", "node-role.kubernetes.io/infra", "node-role.kubernetes.io/ingress",
]

_pool(name) := object.union(
	object.filter(object.get(nodes.by_name[name].metadata, "labels", {}), _pool_labels),
	object.filter(object.get(machines.of_node, [name, "object", "metadata", "labels"], {}), _pool_labels),
)
