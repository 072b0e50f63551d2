# METADATA
# title: Every volume has a Node in its zone
# description: >-
#   Finds a claimed Cinder PersistentVolume whose node affinity fits no Node. It is a warning, because an autoscaler may add a Node
#   in that zone when a pod needs the volume. It is an error once a pod of the claim's namespace stays Pending for that reason.
# custom:
#   severity: warning
#   requires: [kubernetes.persistentvolumes, kubernetes.nodes]
#   why: A pod that uses the volume stays Pending with "volume node affinity conflict".
#   fix: >-
#     Add a Node in the volume's zone. If Cinder's zones have other names than Nova's, set ignore-volume-az=true in the driver's
#     cloud.conf, and create the PersistentVolume again for the same volume.
package rules.volumes.no_node_in_zone

import data.lib.internal.storage
import data.lib.lists
import data.lib.nodes
import data.lib.symptom
import data.lib.volumes

findings contains symptom.after_grace(_newest_node, "a Node joined a moment ago", finding) if {
	count(nodes.by_name) > 0
	some name, pv in volumes.persistent
	pv.spec.claimRef
	not object.get(pv, ["status", "phase"], "") in {"Released", "Failed"}
	terms := pv.spec.nodeAffinity.required.nodeSelectorTerms
	not _fits_a_node(terms)
	wanted := [expression | some term in terms; some expression in term.matchExpressions; expression.operator == "In"][0]

	finding := {
		"subject": volumes.ref(name),
		"severity": _severity(pv.spec.claimRef),
		"cause": "No Node is in the volume's zone",
		"message": $"it needs a Node with {wanted.key}={concat(" or ", wanted.values)}, and {_node_zones(wanted.key)}",
		"evidence": {"claim": volumes.claim(name), "node_selector_terms": terms},
	}
}

_severity(claim) := "error" if {
	some pod in storage.unscheduled(`volume node affinity conflict|PersistentVolume's node affinity`)
	pod.namespace == claim.namespace
} else := "warning"

# Volumes share a few affinities, so each is judged once.
_fits_a_node(terms) if {
	some term in terms
	expressions := object.get(term, "matchExpressions", [])
	some labels in _label_sets({expression.key | some expression in expressions})
	every expression in expressions {
		not _fails(expression, object.get(labels, expression.key, null))
	}
} else := false

_label_sets(keys) := {object.filter(object.get(node.metadata, "labels", {}), keys) | some node in nodes.by_name}

_fails(expression, value) if {
	expression.operator == "In"
	not value in expression.values
}

_fails(expression, value) if {
	expression.operator == "NotIn"
	value in expression.values
}

_node_zones(key) := "no Node has that label" if {
	count(storage.label_values(key)) == 0
} else := $"the Nodes are in zone {lists.brief(storage.label_values(key), 3)}"

# The driver labels a Node only once it runs there.
_newest_node := symptom.latest([node.metadata.creationTimestamp | some node in nodes.by_name; not node.metadata.labels[storage.zone_label]])
