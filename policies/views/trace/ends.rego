package views.trace

import data.lib.cloud
import data.lib.internal.paths
import data.lib.ip
import data.lib.nodes
import data.lib.services
import data.lib.sources

# An end gives {"places": [...]} or {"refusal": ...}. Its role is "from" or "to".
_end(end, _) := {"places": [paths.outside(ip.anywhere[4]), paths.outside(ip.anywhere[6])]} if end.kind == "internet"

_end(end, _) := _node_end(end.name) if end.kind == "node"

_end(end, _) := _pod_end(end) if end.kind == "pod"

_end(end, _) := _service_end(end.name) if end.kind == "service"

_end(end, _) := _refusal($"{end.name} is not an IP address, and has no prefix such as node/", end.name, candidates) if {
	end.kind == "name"
	candidates := ({"internet"} | _node_ends) | _service_ends
}

_end(end, role) := _address_end(end.name, role) if end.kind == "address"

_node_ends := {$"node/{name}" | some name, _ in nodes.by_name}

_service_ends := {$"service/{key}" | some key, _ in services.by_key}

_refusal(problem, name, candidates) := {"refusal": {"problem": problem, "name": name, "candidates": sort(candidates)}}

_node_end(name) := _refusal($"there is no node {name}", $"node/{name}", _node_ends) if {
	not nodes.by_name[name]
} else := {"places": paths.node_places(name)} if {
	count(paths.node_places(name)) > 0
} else := _without_port(name)

_without_port(name) := _refusal($"node {name} has no port in this project; `check --rule 'addresses/*'` says why", "", [])

_pod_end(end) := _node_end(end.node) if {
	end.host_network
} else := {"places": places} if {
	places := [paths.pod_place(address, end.node) | some address in end.addresses]
	count(places) > 0
} else := _without_port(end.node)

_service_end(key) := {"places": paths.service_places(key)} if {
	services.by_key[key]
} else := {"places": paths.service_places(key)} if {
	sources.unknown("kubernetes.services")
} else := _refusal($"there is no Service {key}, and the cluster has no other Service; check --context", "", []) if {
	count(_service_ends) == 0
} else := _refusal($"service/{key} names no namespace", key, _service_ends) if {
	not contains(key, "/")
} else := _refusal($"there is no Service {key}", $"service/{key}", _service_ends)

_address_end(address, role) := _refusal($"{address} is the address of a Service, which sends nothing; give one of its pods", "", []) if {
	role == "from"
	some place in paths.places_at(address, role)
	place.balanced
} else := {"places": sort(places)} if {
	places := paths.places_at(address, role)
	count(places) == 1
} else := _refusal($"{address} is ambiguous", "", {_candidate(place) | some place in paths.places_at(address, role)}) if {
	count(paths.places_at(address, role)) > 1
} else := _refusal($"no port or node has {address}", "", _node_ends) if {
	role == "from"
	paths.inside(address)
} else := {"places": [paths.unheld(address)]}

_candidate(place) := $"node/{place.node}" if {
	place.node != ""
} else := $"port {cloud.label(port)} on network {cloud.label(network)}" if {
	port := cloud.ports[place.port_id]
	network := object.get(cloud.networks, port.network_id, {"id": port.network_id})
} else := $"service/{place.service}"
