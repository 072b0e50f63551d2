# What the settings say should become of a connection.
package lib.internal.probes

import data.lib.cloud
import data.lib.flows
import data.lib.internal.mtus
import data.lib.internal.paths
import data.lib.internal.pod_reach
import data.lib.nodes
import data.lib.services
import data.lib.sources

# A *forecast* is {"verdict": "pass"}, {"verdict": "unknown", "detail"}, or {"verdict": "blocked", "subject", "links"}.
# The links select the findings that report the obstacle. A forecast that was followed hop by hop also has the "hop".
forecast(probe) := {"verdict": "unknown", "detail": sources.problem(_unread[0])} if {
	_unread != []
} else := _blocked_at(probe, obstacles(probe)[0]) if {
	obstacles(probe) != []
} else := {"verdict": "unknown", "detail": unknown[0].detail} if {
	unknown := [hop | some hop in _hops(probe); hop.verdict != "pass"]
	unknown != []
} else := {"verdict": "pass"} if {
	_hops(probe) != []
} else := {"verdict": "unknown", "detail": "the way cannot be followed in the snapshot"}

# The array of the hops that should stop the connection.
obstacles(probe) := [hop | _unread == []; some hop in _hops(probe); hop.verdict == "blocked"]

_unread := [source |
	some list in ["servers", "ports", "networks", "subnets", "routers", "security_groups"]
	source := $"openstack.{list}"
	sources.unknown(source)
]

_hops(probe) := array.concat(path.hops, path.reply) if path := _path(probe, paths.pod_place(probe.source, probe.from))

_path(probe, source) := paths.follow(_tcp(probe.port), source, paths.pod_place(probe.address, probe.to)) if probe.kind == "pod"

_path(probe, source) := paths.follow(_tcp(flows.api_server_port), source, ends[1]) if {
	probe.kind == "api"
	ends := paths.choose([source], paths.node_places(_api_node(probe.from)))
}

_path(probe, source) := paths.follow_to_pod(_tcp(probe.port), source, target) if {
	probe.kind == "node-port"
	target := [place | some place in paths.node_places(probe.to); place.address == probe.address][0]
}

_path(probe, source) := paths.follow_to_pod(_tcp(probe.port), source, target) if {
	probe.kind == "service"
	services.by_key[probe.service]
	place := paths.service_places(probe.service)[0]
	target := object.union(place, {"via": probe.address | probe.address != place.address})
}

# The snapshot does not say where the name servers run, so the query is followed to a pod on another node.
_path(probe, source) := paths.follow({"protocol": "udp", "port": 53}, source, paths.pod_place(other.address, other.to)) if {
	probe.kind == "dns"
	other := _a_peer[[probe.from, probe.family]]
}

_a_peer := {end: found[0] |
	some end in {entry.end | some entry in _senders}
	found := [entry.probe | some entry in _senders; entry.end == end]
}

_senders := [{"end": [probe.from, probe.family], "probe": probe} | some probe in crossing]

_tcp(port) := {"protocol": "tcp", "port": port}

_api_node(sender) := name if {
	name := min(flows.control_plane - {sender})
} else := min(flows.control_plane)

_blocked_at(probe, hop) := {"verdict": "blocked", "subject": subject, "hop": hop, "links": links} if {
	subject := _owner(probe, hop)
	links := [{"rule": rule, "subject": about} | some rule in _reporting_rules; some about in {subject, _object(probe, hop)}]
}

_reporting_rules := [
	"routes/missing-route", "routes/wrong-next-hop", "routes/missing-address-pair", "nodes/port-down", "nodes/server-not-running",
	"connectivity/pod-traffic", "connectivity/cni-traffic", "connectivity/network-path", "connectivity/service-path", "connectivity/mtu",
]

_owner(_, hop) := nodes.ref(nodes.of_server[cloud.ports[hop.object.id].device_id][0]) if {
	hop.object.kind == "Port"
}

_owner(probe, hop) := _object(probe, hop) if not _is_nodes_port(hop)

_is_nodes_port(hop) if nodes.of_server[cloud.ports[hop.object.id].device_id]

_object(probe, hop) := hop.object if {
	is_object(hop.object)
} else := nodes.ref(probe.from)

# The Nodes whose pods the rules have found to be out of reach, by family and then by name, each with those rules.
# Unlike `forecast`, this is cheap for every connection of a large cluster.
unreachable := {family: found | _unread == []; some family, found in pod_reach.cut_off}

_reported(probe) := _reported_as(cloud.ref("Network", cloud.networks[mtus.excesses[0].network_id]), ["connectivity/mtu"]) if {
	probe.status == "stalled"
}

_reported(probe) := _reported_as(nodes.ref(probe.to), unreachable[probe.family][probe.to]) if {
	probe.status != "stalled"
	not [probe.family, probe.to] in reached
} else := _reported_as(nodes.ref(probe.from), unreachable[probe.family][probe.from]) if {
	probe.status != "stalled"
	not [probe.family, probe.from] in reached
}

# The set of [family, name] for the nodes whose pods another node reached.
reached := {[probe.family, probe.to] | some probe in crossing; probe.status in {"passed", "stalled"}}

_reported_as(subject, rules) := {"verdict": "blocked", "subject": subject, "links": [{"rule": rule, "subject": subject} |
	some rule in rules
]}

# So many connections are followed hop by hop. Any more share their forecast if that is the same for all.
most_followed := 200

_pod_losses := [probe | some probe in _failed; probe.kind == "pod"; probe.from != probe.to]

_unreported := [probe | some probe in _pod_losses; probe.status != "stalled"; not _reported(probe)]

_followed := [forecast(probe) | some probe in array.slice(_unreported, 0, most_followed)]

_pod_forecasts := array.flatten([
	[{"probe": probe, "forecast": _reported(probe)} | some probe in _pod_losses],
	[{"probe": probe, "forecast": _followed_at(i)} | some i, probe in _unreported],
	[{"probe": probe, "forecast": {"verdict": "pass"}} | some probe in _pod_losses; probe.status == "stalled"; not _reported(probe)],
])

_followed_at(i) := _followed[i] if {
	i < most_followed
} else := _followed[0] if {
	count(_followed_verdicts) == 1
} else := {"verdict": "unknown", "detail": "too many connections failed to follow each"}

_followed_verdicts := {each.verdict | some each in _followed}

# The array of {probe, forecast} for the losses that the settings predict.
predicted := [entry | some entry in array.concat(_pod_forecasts, _service_forecasts); entry.forecast.verdict == "blocked"]
