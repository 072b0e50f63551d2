# METADATA
# title: Every Node is ready and has its network
# description: >-
#   Finds a Node that has not been ready, or has had the condition NetworkUnavailable, for longer than the grace period. A kubelet
#   that still reports and says itself that it is not ready is a warning, because the cause is then usually on the node.
# custom:
#   severity: error
#   cuts_traffic: false
#   requires: [kubernetes.nodes]
#   optional: [openstack.*]
#   why: No new pod is scheduled on the Node, and its pods are taken out of their Services.
#   fix: Correct the cause that is shown with the finding. If none is shown, read the server's console log and the kubelet's log.
package rules.nodes.not_ready

import data.lib.cloud
import data.lib.events
import data.lib.internal.logs
import data.lib.internal.workloads
import data.lib.lifecycle
import data.lib.nodes
import data.lib.suggest
import data.lib.symptom

findings contains _unless_recent(name, ready, symptom.quoting(quotes, finding)) if {
	some name, node in nodes.by_name
	some ready in node.status.conditions
	ready.type == "Ready"
	ready.status != "True"
	not _outside_openstack(name)
	quotes := [object.union(quote, {"from_server": true}) | some quote in symptom.condition_quote(ready)]

	finding := object.union(_readiness(name, ready), {
		"subject": nodes.ref(name),
		"evidence": {"status": ready.status, "reason": object.get(ready, "reason", "")},
		"caused_by": [{"rule": rule, "subject": nodes.ref(name)} |
			some rule in ["addresses/server-gone", "nodes/port-down", "nodes/server-not-running", "nodes/uninitialized"]
		],
	})
}

findings contains _unless_recent(name, unavailable, symptom.quoting(quotes, finding)) if {
	some name, node in nodes.by_name
	some unavailable in node.status.conditions
	unavailable.type == "NetworkUnavailable"
	unavailable.status == "True"
	not _outside_openstack(name)
	failures := [event | some event in events.of("Node", node); event.reason == "FailedToCreateRoute"]
	quotes := array.concat(_route_quotes(name, unavailable, failures), symptom.condition_quote(unavailable))

	finding := {
		"subject": nodes.ref(name),
		"key": "network",
		"cause": "The Node's network is marked as unavailable",
		"message": $"it has had the condition NetworkUnavailable{symptom.since(_changed_at(unavailable))}",
		"evidence": {"reason": object.get(unavailable, "reason", "")},
		"advice": [
			"The cloud controller sets this condition until it has made the Node's route, and some CNIs until they run. Read their logs.",
			suggest.command("If no cause shows, see whether real packets reach the node's pods:", ["kubectl", "openstack", "probe"]),
		],
		"caused_by": [link | unavailable.reason == "NoRouteCreated"; some link in _route_causes(name)],
		"ruled_out": {},
	}
}

_route_quotes(name, condition, failures) := logs.behind(symptom.last_event(failures), "cloud controller", {name}) if {
	condition.reason == "NoRouteCreated"
} else := symptom.last_event(failures)

_route_causes(name) := array.concat(
	[{"rule": "routes/*", "subject": nodes.ref(name)}, {"rule": "routes/headroom"}],
	workloads.links({"cloud controller"}),
)

_outside_openstack(name) if nodes.unjoined[name].kind == "outside"

_readiness(name, ready) := {
	"cause": "The Node's kubelet has stopped reporting",
	"message": $"its kubelet has not reported{symptom.since(_changed_at(ready))}{_server_runs(name)}",
	"advice": _advice(name),
	"ruled_out": {text[0]: text[1] | nodes.server[name]; some text in _looked_at},
} if {
	ready.status == "Unknown"
} else := {
	"severity": "warning",
	"cause": "The Node's kubelet says that it is not ready",
	"message": $"it has not been ready{symptom.since(_changed_at(ready))}",
	"advice": suggest.command("Read the kubelet's log and the Node's conditions:", ["kubectl", "describe", "node", "--", name]),
}

_looked_at := [
	["nodes/server-not-running", "its server's state"], ["nodes/port-down", "its ports"],
	["connectivity/network-path", "the routes to the API server"],
]

_server_runs(name) := $", although its server {cloud.label(server)} runs" if {
	server := nodes.server[name]
	server.status == "ACTIVE"
	not symptom.stopped_state(server)
} else := ""

_advice(name) := suggest.command(
	"See whether the server hangs or cannot reach the API server:",
	["openstack", "console", "log", "show", "--", nodes.server_id[name]],
) if {
	nodes.server_id[name]
} else := "See whether the node hangs or cannot reach the API server."

_changed_at(condition) := object.get(condition, "lastTransitionTime", null)

_unless_recent(name, condition, finding) := finding if {
	symptom.is_outage(name)
} else := lifecycle.for_node(name, finding) if {
	lifecycle.node_transition[name]
} else := symptom.after_grace(_changed_at(condition), "the condition changed a moment ago", finding)
