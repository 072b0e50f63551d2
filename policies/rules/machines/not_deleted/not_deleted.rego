# METADATA
# title: Every deletion of a Machine or cluster finishes
# description: >-
#   Finds a Machine, a Cluster or an OpenStackCluster whose deletion has lasted longer than the grace period. It says whether the
#   server is still there, and quotes Nova's fault, the last Warning Event or the condition.
# custom:
#   severity: error
#   requires: []
#   optional: [kubernetes.*, openstack.*]
#   why: A rollout waits for the deletion, and the server, its ports and its volumes still count against the quotas.
#   fix: >-
#     Correct what the finding quotes, such as a pod that cannot be evicted or a locked server. Removing the finalizer leaves the
#     server behind.
package rules.machines.not_deleted

import data.lib.cloud
import data.lib.internal.logs
import data.lib.internal.owners.clusters
import data.lib.internal.pool_members
import data.lib.internal.provisioning
import data.lib.lifecycle
import data.lib.lists
import data.lib.loadbalancers
import data.lib.machines
import data.lib.services
import data.lib.suggest
import data.lib.symptom

not_applicable if {
	count(machines.by_key) == 0
	not machines.cluster
}

findings contains provisioning.explaining(causes, quotes, object.union(finding, _unknown(shown))) if {
	some key, _ in machines.deleted_at
	machine := machines.by_key[key]
	parts := provisioning.parts(key)
	since := symptom.earliest([part.object.metadata.deletionTimestamp | some part in parts])
	since != null
	not lifecycle.recent(since)
	servers := [found | found := provisioning.server(key)]
	quotes := _quotes(parts, servers)
	shown := array.concat(quotes, [server | some server in servers; _state(server) != "still ACTIVE"])
	causes := array.concat(
		[_pause | key in machines.paused],
		[cause | some cause in provisioning.missing_identity(machines.openstack_machine[key])],
	)

	finding := {
		"subject": machine.ref,
		"cause": "The Machine's deletion does not finish",
		"message": concat(", and ", array.concat([$"it has been in deletion{symptom.since(since)}"], _obstacles(servers))),
		"evidence": {"since": since, "servers": [server.id | some server in servers]},
		"advice": suggest.command(
			"Do not remove the finalizer: that leaves the server behind. To see what it waits for:",
			provisioning.describe(machine),
		),
		"caused_by": provisioning.controller_links,
	}
}

findings contains provisioning.explaining(causes, quotes, object.union(finding, _unknown(array.concat(quotes, _blockers)))) if {
	parts := array.flatten([
		[found | found := {"kind": "OpenStackCluster", "object": machines.openstack_cluster}],
		{"kind": "Cluster", "object": machines.cluster},
	])
	part := [each | some each in parts; each.object.metadata.deletionTimestamp][0]
	since := part.object.metadata.deletionTimestamp
	not lifecycle.recent(since)
	quotes := provisioning.quotes_and_log(parts)
	causes := array.flatten([
		[_pause | machines.cluster_paused],
		[cause | some cause in provisioning.missing_identity(machines.openstack_cluster)],
		_held_by_ports(quotes),
	])

	finding := {
		"subject": symptom.ref(part.kind, part.object),
		"cause": "The cluster's deletion does not finish",
		"message": concat(", and ", array.concat([$"it has been in deletion{symptom.since(since)}"], _blockers)),
		"evidence": {"since": since},
		"advice": _unblock,
		"caused_by": array.concat(
			[{"rule": "machines/not-deleted", "subject": machine.ref} | some machine in machines.by_key],
			provisioning.controller_links,
		),
	}
}

# The fields that make the report say that the cause is unknown, where nothing shows what the deletion waits for.
_unknown(shown) := {"ruled_out": logs.ruled_out("machine controller") | shown == []}

_network := machines.openstack_cluster.status.network.id

# The cloud controller goes with the nodes, and Cluster API removes neither its load balancers nor its routes.
_blockers := array.concat(
	[$"the load balancers of its Services still block its network ({lists.brief(names, 3)})" |
		names := sort([cloud.label(loadbalancers.by_id[id]) | some id, _ in loadbalancers.origin; _network in pool_members.dead_on[id]])
		names != []
	],
	["routes to its deleted nodes still hold its router" | count(clusters.dead_ranges(_network)) > 0],
)

# Neutron refuses to delete a group, subnet or network that a port uses, and does not say which port.
_held_by_ports(quotes) := [{"cause": "Ports still use what the provider wants to delete", "text": text, "advice": advice, "links": []} |
	_blockers == []
	id := regex.find_all_string_submatch_n(_in_use, quotes[0].text, 1)[0][1]
	ports := [port | some port in input.openstack.ports; id in _held(port)]
	ports != []
	[kind, held] := [[name, objects[id]] | some name, objects in _holdable][0]
	text := $"{kind} {cloud.label(held)} is still used by {lists.brief([_holder(port) | some port in ports], 3)}"
	advice := suggest.commands(
		"Delete each port that was left behind, or the server or load balancer that has it. The provider then tries again. To see a port:",
		[["openstack", "port", "show", "--", port.id] | some port in array.slice(ports, 0, 3)],
	)
]

_in_use := `(?:Security Group|Unable to complete operation on (?:subnet|network)) ([\w-]+)(?: in use|: One or more ports|\. There are one)`

_holdable := {"security group": cloud.groups, "subnet": cloud.subnets, "network": cloud.networks}

# Neutron removes its own ports for DHCP and metadata.
_held(port) := ({port.network_id} | {fixed.subnet_id | some fixed in port.fixed_ips}) | {id | some id in port.security_groups} if {
	not port.device_owner in {"network:dhcp", "network:distributed"}
}

_holder(port) := $"port {cloud.label(port)} of server {cloud.label(cloud.servers[port.device_id])}" if {
	cloud.servers[port.device_id]
} else := $"the unattached port {cloud.label(port)}" if {
	port.device_id == ""
} else := $"port {cloud.label(port)} of {port.device_owner} {port.device_id}"

default _unblock := "Its Machines are deleted first. Cluster API then deletes the load balancer, the router and the network."

_unblock := suggest.command("Remove what blocks the network. Cluster API then tries again by itself. To see the plan, run:", command) if {
	_blockers != []
	command := array.flatten([
		["kubectl", "openstack", "cleanup", ["--capi-cluster", services.key(machines.cluster)]],
		[[$"--cluster-{fact}", value] | some fact, value in clusters.left_on(_network)],
		[["--allow", "release-ips"]],
	])
}

_pause := {
	"cause": "The deletion waits because the Machine or its cluster is paused",
	"text": "it or its cluster is paused",
	"advice": provisioning.unpause,
	"links": [],
}

# The provider's refusal outlives the lock.
_quotes(parts, servers) := [quote |
	some quote in array.concat([fault | some server in servers; some fault in symptom.nova_fault(server)], provisioning.quotes_and_log(parts))
	[server | some server in servers; server.locked == false; contains(quote.text, $"{server.id} is locked")] == []
]

_obstacles(servers) := [$"its server {cloud.label(server)} is {_state(server)}" | some server in servers]

_state(server) := "locked" if {
	server.locked == true
} else := $"{server.status} with the task {server["OS-EXT-STS:task_state"]}" if {
	is_string(server["OS-EXT-STS:task_state"])
} else := $"still {server.status}"
