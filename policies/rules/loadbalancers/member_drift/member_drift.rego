# METADATA
# title: Load balancers lead to the nodes that they should
# description: >-
#   Finds a pool whose members differ from the eligible nodes and the node port, are disabled or have weight 0. It also checks
#   the API server's pool against the control plane.
# custom:
#   severity: error
#   requires: [kubernetes.services, openstack.loadbalancers]
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
#   why: >-
#     Connections go to addresses that no longer answer, or miss nodes that have the pods. The controller repairs
#     nothing until the Service or the set of nodes changes.
#   fix: >-
#     Have the controller sync the Service, by changing an annotation (disruptive). A sync changes neither a weight nor a
#     disabled member, so such a member is enabled directly (disruptive). A contested load balancer is left alone.
package rules.loadbalancers.member_drift

import data.lib.cloud
import data.lib.flows
import data.lib.formats
import data.lib.internal.backends
import data.lib.internal.pool_members
import data.lib.internal.sync
import data.lib.ip
import data.lib.lifecycle
import data.lib.lists
import data.lib.loadbalancers
import data.lib.machines
import data.lib.members
import data.lib.nodes
import data.lib.ownership
import data.lib.requests
import data.lib.services
import data.lib.suggest

findings contains loadbalancers.once_settled(id, finding) if {
	# With no Node in sight, the members cannot be judged, and a sync would remove them all.
	count(nodes.by_name) > 0
	some key, id in loadbalancers.of_service
	service := services.handled[key]
	not service.metadata.deletionTimestamp

	drifts := [drift |
		some backend in loadbalancers.backends[key]
		backend.port.nodePort > 0
		drift := _drift(backend, backends.selector(service), backends.family(service))
		not _unseen_selector(service, backend)
	]
	drifts != []

	finding := object.union(_fix(key, drifts), {
		"subject": services.ref(key),
		"cause": "The load balancer's members are not the Service's nodes",
		"message": $"port {drifts[0].port} of its load balancer {drifts[0].summary}",
		"evidence": {"load_balancer": loadbalancers.ref(id), "ports": drifts},
		"caused_by": [{"rule": "addresses/node-incomplete", "subject": nodes.ref(name)} |
			some name in _without_an_address
			some backend in loadbalancers.backends[key]
			some member in loadbalancers.members[backend.pool.id]
			members.node(member) == name
		],
	})
}

findings contains loadbalancers.once_settled(id, finding) if {
	count(flows.control_plane) > 0
	some id in _api_servers
	some pool in loadbalancers.pools[id]
	found := [pool_members.in_subnet_of(loadbalancers.by_id[id], member) | some member in loadbalancers.members[pool.id]]
	wanted := {name | some name in flows.control_plane; _settled(name); count(nodes.internal_ips[name]) > 0}
	missing := wanted - {members.node(member) | some member in found}
	extra := {member.address | some member in found; _not_control_plane(member)}
	idle := {member.address | some member in found; member.weight == 0}
	summary := _summary(count(missing), missing, extra, idle, set())

	finding := {
		"subject": loadbalancers.ref(id),
		"key": pool.id,
		"cause": "The API server's load balancer does not match the control plane",
		"message": $"pool {cloud.label(pool)} {summary}",
		"evidence": {"pool_id": pool.id, "missing": missing, "extra": extra, "weight_0": idle},
		"advice": [
			"Cluster API adds a missing member again at its next sync, within 10 minutes, or at once if you annotate the OpenStackMachine.",
			"If the members stay wrong, read the log of its OpenStack provider, and correct them by hand.",
		],
	}
}

skipped contains $"the members of Service {key} are exactly the Nodes with the label {label}, and {_unread}" if {
	some key, _ in loadbalancers.of_service
	some backend in loadbalancers.backends[key]
	label := _unseen_selector(services.handled[key], backend)
}

# A sync would remove such a Node's member, which still serves.
_without_an_address := {name | some name, addresses in nodes.internal_ips; addresses == []}

_unread := "cloud.conf cannot be read to see whether its node-selector asks for that; repeat the selector in the Service's annotation"

# The label by which a node-selector in an unread cloud.conf would choose exactly the members that the pool has.
_unseen_selector(service, backend) := min(labels) if {
	not requests.config_read
	not service.metadata.annotations["loadbalancer.openstack.org/node-selector"]
	drift := _drift(backend, "", backends.family(service))
	drift.missing_count > 0
	[drift.extra, drift.weight_0, drift.disabled] == [set(), set(), set()]
	present := {_node_at[_spelling(member.address)] | some member in loadbalancers.members[backend.pool.id]}
	labels := {$"{name}={value}" |
		some name, value in nodes.by_name[min(present)].metadata.labels
		name != "kubernetes.io/hostname"
		_with_label(name, value) - _unsettled == present - _unsettled
	}
}

_with_label(name, value) := {node | some node in backends.eligible; nodes.by_name[node].metadata.labels[name] == value}

# A sync compares only names, addresses and ports, and writes nothing if those match.
_fix(key, drifts) := sync.fix(key) if {
	ownership.verdict[loadbalancers.of_service[key]] == "contested"
} else := sync.fix(key) if {
	some drift in drifts
	drift.needs_sync
} else := {"advice": suggest.commands(_by_hand, array.slice(commands, 0, 5)), "actions": actions} if {
	found := [member | some backend in loadbalancers.backends[key]; some member in loadbalancers.members[backend.pool.id]]
	commands := [array.flatten(["openstack", "loadbalancer", "member", "set", options, "--", member.pool_id, member.id]) |
		some member in found
		options := _options(member)
	]
	actions := [{"verb": "member.enable", "target": cloud.ref("Member", member)} | some member in found; member.admin_state_up == false]
}

_by_hand := "The cloud controller does not undo this. Unless someone drained these members on purpose, run for each:"

_options(member) := options if {
	options := array.concat(["--enable" | member.admin_state_up == false], [["--weight", 1] | member.weight == 0])
	options != []
}

_drift(backend, _, _) := {"port": backend.port.port, "summary": "has no listener or no pool", "needs_sync": true} if backend.pool == null

# The whole of what is missing is never built: with many pools and many nodes that is quadratic.
_drift(backend, selector, family) := drift if {
	found := pool_members.addresses_by_kind[backend.pool.id]
	wanted := _wanted(selector, family)
	present := union({_spellings(addresses) | some kind, addresses in found; kind.protocol_port == backend.port.nodePort})
	lacking := count(wanted.settled) - count(present & wanted.settled)
	missing := {name | lacking > 0; lacking <= 100; some address in (wanted.settled - present); name := _node_at[address]}
	extra := (present - wanted.allowed) | {$"{address} port {kind.protocol_port}" |
		some kind, addresses in found
		kind.protocol_port != backend.port.nodePort
		some address in addresses
	}
	idle := union({addresses | some kind, addresses in found; kind.weight == 0})
	disabled := union({addresses | some kind, addresses in found; kind.admin_state_up == false})

	drift := {
		"port": backend.port.port, "node_port": backend.port.nodePort, "summary": _summary(lacking, missing, extra, idle, disabled),
		"missing_count": lacking, "missing": missing, "extra": extra, "weight_0": idle, "disabled": disabled,
		"needs_sync": (lacking + count(extra)) > 0,
	}
}

_spellings(addresses) := {_spelling(address) | some address in addresses}

_spelling(address) := ip.address(address) if {
	contains(address, ":")
} else := address

_summary(lacking, missing, extra, idle, disabled) := concat("; ", parts) if {
	parts := array.flatten([
		[$"lacks {lists.brief(missing, 2)}" | count(missing) > 0],
		[$"lacks {lacking} nodes" | lacking > count(missing)],
		[$"wrongly has {lists.brief(extra, 2)}" | count(extra) > 0],
		[$"gives weight 0 to {lists.brief(idle, 2)}" | count(idle) > 0],
		[$"has disabled {lists.brief(disabled, 2)}" | count(disabled) > 0],
	])
	parts != []
}

# A node in transition may or may not be a member.
_wanted(selector, family) := {
	"settled": {backends.address(name, family) | some name in (selected - _unsettled)},
	"allowed": ({backends.address(name, family) | some name in selected} | _unsettled_addresses(family)),
} if {
	selected := backends.selected(selector)
}

_unsettled_addresses(family) := {backends.address(name, family) | some name in _unsettled}

# The controller drops a node that the autoscaler has tainted only at its next sync.
_unsettled := object.keys(lifecycle.node_transition) | {name |
	some name in lifecycle.leaving
	name in backends.eligible
}

_settled(name) if not name in _unsettled

_node_addresses := [[backends.address(name, family), name] | some family in ["IPv4", "IPv6"]; some name, _ in nodes.by_name]

_node_at := {address: min(names) |
	some [address, _] in _node_addresses
	names := {entry[1] | some entry in _node_addresses; entry[0] == address}
}

_api_servers := {id |
	some id, lb in loadbalancers.by_id
	formats.api_server(lb)
	"members" in ownership.grounds(id, "for")
} | {id | id := machines.api_load_balancer(machines.openstack_cluster).id; loadbalancers.by_id[id]}

# A live server that is no Node yet is a machine that is joining.
_not_control_plane(member) if count(members.servers(member)) == 0

_not_control_plane(member) if {
	name := members.node(member)
	not name in flows.control_plane
	_settled(name)
}
