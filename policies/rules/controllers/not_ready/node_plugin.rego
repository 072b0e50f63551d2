# A node plugin that fails on some Nodes shows nothing until a pod with a volume lands there.
package rules.controllers.not_ready

import data.lib.internal.logs
import data.lib.internal.storage
import data.lib.internal.workloads
import data.lib.lifecycle
import data.lib.nodes
import data.lib.suggest
import data.lib.symptom

findings contains symptom.quoting(logs.on_node(entry.role, name), finding) if {
	some entry in workloads.degraded
	entry.role == "Cinder CSI node plugin"
	some name in _failing_nodes(entry)
	finding := {
		"subject": nodes.ref(name),
		"severity": "warning",
		"cause": "The Cinder CSI node plugin does not run on the Node",
		"message": $"the {entry.role} is not registered there, so no volume is mounted on this Node",
		"evidence": {"role": entry.role, "desired": _desired(entry), "ready": entry.object.status.numberReady},
		"ruled_out": {},
		"advice": suggest.command("Read the log of its pod. To find that pod, run:", [
			"kubectl", "get", "pods", ["-n", entry.ref.namespace],
			["--field-selector", $"spec.nodeName={name}"],
		]),
	}
}

# The DaemonSet may leave Nodes out on purpose. Then only a failing pod tells which Node is meant.
_failing_nodes(entry) := _unregistered if {
	count(_unregistered) + count(_unwell) <= _desired(entry) - entry.object.status.numberReady
} else := {name | some name in _unregistered; logs.on_node(entry.role, name) != []}

_unregistered := {name | some name in (object.keys(nodes.by_name) - _unwell); storage.lacks_driver(name)}

_unwell := {name | some name, node in nodes.by_name; not _is_well(name, node)}

_is_well(name, node) if {
	not lifecycle.node_transition[name]
	ready := symptom.condition(node, "Ready")
	ready.status == "True"
	not lifecycle.recent(object.get(ready, "lastTransitionTime", null))
}
