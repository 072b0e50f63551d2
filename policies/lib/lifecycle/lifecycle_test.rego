package lib.lifecycle_test

import data.lib.fixture
import data.lib.lifecycle

with_node(fields) := fixture.change(fixture.healthy, "kubernetes.nodes", "node-1", fields)

tainted_at(seconds) := with_node({"spec": {"taints": [{"key": "ToBeDeletedByClusterAutoscaler", "value": seconds}]}})

test_reads_every_spelling_of_a_time if {
	spellings := ["2026-01-02T12:00:00Z", "2026-01-02T12:00:00", "2026-01-02T12:00:00.000000", "2026-01-02 13:00:00+01:00"]
	[lifecycle.time_ns(text) | some text in spellings] == [1767355200000000000 | some _ in spellings]
}

test_a_transition_ends_with_the_grace_period if {
	lifecycle.node_transition["node-1"] with input as tainted_at("1767355100")
	lifecycle.node_transition == {} with input as tainted_at("1767350000")
	lifecycle.node_transition == {} with input as tainted_at("1767355300") with data.user.grace_ns as 0
}

test_an_old_node_that_is_not_ready_is_not_joining if {
	not_ready := {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
	lifecycle.node_transition == {} with input as with_node(not_ready)

	young := object.union(not_ready, {"metadata": {"creationTimestamp": fixture.just_now}})
	lifecycle.node_transition["node-1"] with input as with_node(young)
}
