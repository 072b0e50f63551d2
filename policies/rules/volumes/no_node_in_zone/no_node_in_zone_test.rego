package rules.volumes.no_node_in_zone_test

import data.lib.fixture
import data.rules.volumes.no_node_in_zone as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

label := "topology.cinder.csi.openstack.org/zone"

in_zone(zone, phase) := fixture.change(labelled, "kubernetes.persistentvolumes", "pv-1", {
	"spec": {
		"nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": label, "operator": "In", "values": [zone]}]}]}},
	},
	"status": {"phase": phase},
}) if {
	labelled := fixture.change(fixture.with_volume, "kubernetes.nodes", "node-2", {"metadata": {"labels": {label: "a"}}})
}

test_fires_and_names_both_zones if said(in_zone("nova", "Bound")) == {$"it needs a Node with {label}=nova, and the Nodes are in zone a"}

test_quiet_with_a_node_there_or_without_a_claim if {
	said(in_zone("a", "Bound")) == set()
	said(in_zone("nova", "Released")) == set()
}

test_fires_as_an_error_once_a_pod_waits if {
	pod := {"kind": "Pod", "namespace": "default", "name": "db"}
	snapshot := fixture.with_event(in_zone("nova", "Bound"), pod, "FailedScheduling", "3 node(s) had volume node affinity conflict")
	some finding in rule.findings with input as snapshot
	finding.severity == "error"
}
