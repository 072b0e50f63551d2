# METADATA
# title: Load balancers lead to the nodes that they should
# description: >-
#   Finds a pool whose members differ from the eligible nodes and the node port, or have weight 0. It also checks
#   the API server's pool against the control plane.
# custom:
#   severity: error
#   requires: [kubernetes.services, openstack.loadbalancers]
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
#   why: >-
#     Connections go to addresses that no longer answer, or miss nodes that have the pods. The controller repairs
#     nothing until the Service or the set of nodes changes.
#   fix: >-
#     Have the controller sync the Service, by changing an annotation (disruptive). A contested load balancer is
#     left alone.
package rules.loadbalancers.member_drift

import data.lib.cloud
import data.lib.controller
import data.lib.flows
import data.lib.formats
import data.lib.ip
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.machines
import data.lib.members
import data.lib.nodes
import data.lib.ownership
import data.lib.services

findings contains loadbalancers.once_settled(id, finding) if {
	some key, id in loadbalancers.of_service
	service := services.handled[key]
	not service.metadata.deletionTimestamp
	drifts := [drift |
		some backend in loadbalancers.backends[key]
		backend.port.nodePort > 0
		drift := _drift(backend, _selector(service), object.get(service.spec, ["ipFamilies", 0], "IPv4"))
	]
	drifts != []

	finding := object.union(_fix(key, id), {
		"subject": services.ref(key),
		"cause": "The load balancer's members are not the Service's nodes",
		"message": $"port {drifts[0].port} of its load balancer {drifts[0].summary}",
		"evidence": {"load_balancer": loadbalancers.ref(id), "ports": drifts},
	})
}

findings contains loadbalancers.once_settled(id, finding) if {
	count(flows.control_plane) > 0
	some id in _api_servers
	some pool in loadbalancers.pools[id]
	found := loadbalancers.members[pool.id]
	missing := {name | some name in flows.control_plane; _settled(name)} - {members.node(member) | some member in found}
	extra := {member.address | some member in found; _not_control_plane(member)}
	idle := {member.address | some member in found; member.weight == 0}
	summary := _summary(count(missing), missing, extra, idle)

	finding := {
		"subject": loadbalancers.ref(id),
		"key": pool.id,
		"cause": "The API server's load balancer does not match the control plane",
		"message": $"pool {cloud.label(pool)} {summary}",
		"evidence": {"pool_id": pool.id, "missing": missing, "extra": extra, "weight_0": idle},
		"advice": "Cluster API keeps these members: look in its OpenStack provider's log, and correct them by hand.",
	}
}

_fix(_, id) := {"advice": "See loadbalancers/contested first: a sync would only take it back from the other cluster."} if {
	ownership.verdict[id] == "contested"
}

_fix(key, id) := {
	"advice": "Have the cloud controller sync it. If it then stays so, see the Service's events.",
	"actions": [{"verb": "service.request-sync", "target": services.ref(key)}],
} if {
	ownership.verdict[id] != "contested"
}

_drift(backend, _, _) := {"port": backend.port.port, "summary": "has no listener or no pool"} if backend.pool == null

# The whole of what is missing is never built: with many pools and many nodes that is quadratic.
_drift(backend, selector, family) := drift if {
	found := members.addresses_by_kind[backend.pool.id]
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

	drift := {
		"port": backend.port.port, "node_port": backend.port.nodePort, "summary": _summary(lacking, missing, extra, idle),
		"missing_count": lacking, "missing": missing, "extra": extra, "weight_0": idle,
	}
}

_spellings(addresses) := {_spelling(address) | some address in addresses}

_spelling(address) := ip.address(address) if {
	contains(address, ":")
} else := address

_summary(lacking, missing, extra, idle) := concat("; ", parts) if {
	parts := array.flatten([
		[$"lacks {_some(missing)}" | count(missing) > 0],
		[$"lacks {lacking} nodes" | lacking > count(missing)],
		[$"wrongly has {_some(extra)}" | count(extra) > 0],
		[$"gives weight 0 to {_some(idle)}" | count(idle) > 0],
	])
	parts != []
}

_some(items) := concat(" and ", items) if {
	count(items) <= 2
} else := $"{min(items)} and {count(items) - 1} more"

_selector(service) := selector if {
	selector := service.metadata.annotations["loadbalancer.openstack.org/node-selector"]
} else := selector if {
	selector := controller.option("node-selector")
} else := ""

# A node in transition may or may not be a member.
_wanted(selector, family) := {
	"settled": {_address(name, family) | some name in (selected - _unsettled)},
	"allowed": ({_address(name, family) | some name in selected} | _unsettled_addresses(family)),
} if {
	selected := _selected([term | some text in split(selector, ","); term := trim_space(text); term != ""])
}

_unsettled_addresses(family) := {_address(name, family) | some name in _unsettled}

_selected([]) := _eligible

_selected(terms) := intersection({object.get(_labelled, _term(term), set()) | some term in terms}) if terms != []

# A key with no value asks only that the label be there.
_term(text) := trim_suffix(regex.replace(text, `\s*=\s*`, "="), "=")

_labels := [[term, name] |
	some name in _eligible
	labels := nodes.by_name[name].metadata.labels
	is_object(labels)
	some key in (object.keys(labels) & _selector_keys)
	some term in {key, $"{key}={labels[key]}"}
]

_selector_keys := {trim_space(split(term, "=")[0]) |
	some service in services.handled
	some term in split(_selector(service), ",")
}

_labelled := {term: names |
	some [term, _] in _labels
	names := {entry[1] | some entry in _labels; entry[0] == term}
}

# Nodes that are cordoned or not ready stay members.
_eligible := {name |
	some name, node in nodes.by_name
	not node.metadata.deletionTimestamp
	exclude := object.get(node.metadata, ["labels", "node.kubernetes.io/exclude-from-external-load-balancers"], "false")
	exclude in {"false", "False", "FALSE", "f", "F", "0"}
}

# The controller drops a node that the autoscaler has tainted only at its next sync.
_unsettled := object.keys(lifecycle.node_transition) | {name |
	some name in lifecycle.leaving
	name in _eligible
}

_settled(name) if not name in _unsettled

_address(name, family) := address if {
	address := [text | some text in nodes.internal_ips[name]; ip.family(text) == _families[family]][0]
} else := [ip.address(entry.address) |
	some entry in nodes.by_name[name].status.addresses
	entry.type == "ExternalIP"
	ip.family(entry.address) == _families[family]
][0]

_families := {"IPv4": 4, "IPv6": 6}

_node_addresses := [[_address(name, family), name] | some family, _ in _families; some name, _ in nodes.by_name]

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
