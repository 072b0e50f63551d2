# METADATA
# title: The server of every Node runs
# description: >-
#   Finds a Node whose server is stopped, paused, suspended, shelved, in rescue or in ERROR. A reboot, resize or rebuild counts only after
#   the grace period, and so does the stop of a cordoned Node. It quotes Nova's fault, and names the volumes that the server holds.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.servers]
#   optional: [kubernetes.persistentvolumes, openstack.ports]
#   shown_in: [nodes, volumes]
#   why: The Node's pods do not run, and those with a volume cannot start on another Node while this server holds the volume.
#   fix: Start the server, or replace the Node. The plugin never starts, stops or deletes a server.
package rules.nodes.server_not_running

import data.lib.cloud
import data.lib.lifecycle
import data.lib.lists
import data.lib.nodes
import data.lib.suggest
import data.lib.symptom
import data.lib.volumes

findings contains _unless_recent(name, since, symptom.quoting(symptom.nova_fault(server), finding)) if {
	some name, server in nodes.server
	state := symptom.stopped_state(server)
	since := _since(nodes.by_name[name], server)
	held := _held(server)

	finding := {
		"subject": nodes.ref(name),
		"cause": "The Node's server is not running",
		"message": concat(", and ", array.concat(
			[$"its server {cloud.label(server)} {_history(nodes.by_name[name], server, state)}"],
			[$"holds the volume of PersistentVolume {lists.brief(held, 2)}" | count(held) > 0],
		)),
		"evidence": {"server_id": server.id, "status": server.status, "since": since, "persistent_volumes": held},
		"advice": array.concat([_advice(server)], [step | count(held) > 0; server.status == "SHUTOFF"; some step in _release(name)]),
	}
}

# Whoever was paged about the volume looks at the volume, and must find the stopped server from there.
findings contains _unless_recent(name, since, finding) if {
	some name, server in nodes.server
	state := symptom.stopped_state(server)
	since := _since(nodes.by_name[name], server)
	some pv in _held(server)

	finding := {
		"subject": volumes.ref(pv),
		"key": server.id,
		"severity": "warning",
		"cause": "A server that is not running holds the volume",
		"message": $"its volume is attached to the server of node {name}, which is {state}, so a pod on another node may wait for it",
		"advice": _advice(server),
		"caused_by": [{"rule": "nodes/server-not-running", "subject": nodes.ref(name)}],
	}
}

_held(server) := {pv | some volume in server["os-extended-volumes:volumes_attached"]; some pv in volumes.users[volume.id]}

# Only Nova's record of actions has the time of the stop. Nova itself stops a server that it finds powered off.
_history(node, server, state) := $"has been {state}{symptom.since(action.start_time)}, when {actor}" if {
	action := server.stopped_by
	actor := concat("", [_actor(action), _silent_before(node, action)])
} else := $"is {state}"

_actor(action) := $"user {action.user_id} asked Nova to {action.action} it" if {
	is_string(action.user_id)
} else := "Nova found that it had powered itself off"

_silent_before(node, action) := $" (the Node had already been unready{symptom.since(ready.lastTransitionTime)})" if {
	ready := symptom.condition(node, "Ready")
	ready.status != "True"
	lifecycle.time_ns(ready.lastTransitionTime) < lifecycle.time_ns(action.start_time)
} else := ""

# Nova renews a server's time at every change, so a Node that is not ready may know better.
_since(node, server) := symptom.earliest(array.concat([object.get(server, "updated", null)], [ready.lastTransitionTime |
	ready := symptom.condition(node, "Ready")
	ready.status != "True"
]))

_unless_recent(name, since, finding) := finding if {
	symptom.is_outage(name)
} else := lifecycle.for_node(name, finding) if {
	lifecycle.node_transition[name]
} else := symptom.after_grace(since, "the server changed its state a moment ago", finding)

_advice(server) := suggest.command(
	"Unless this is maintenance or an investigation, bring the Node back:",
	["openstack", "server", _commands[server.status], "--", server.id],
) if {
	_commands[server.status]
} else := suggest.command(
	"Replace the Node, or ask the cloud's operator. To see what happened:",
	["openstack", "server", "event", "list", "--", server.id],
)

_commands := {
	"SHUTOFF": "start", "PAUSED": "unpause", "SUSPENDED": "resume", "RESCUE": "unrescue",
	"SHELVED": "unshelve", "SHELVED_OFFLOADED": "unshelve",
}

_release(name) := [
	suggest.command(
		"If the server stays off, let its pods and volumes move:",
		["kubectl", "taint", "node", "--", name, "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"],
	),
	suggest.command(
		"When the Node is back, remove that taint:",
		["kubectl", "taint", "node", "--", name, "node.kubernetes.io/out-of-service-"],
	),
]
