package rules.nodes.not_ready_test

import data.lib.fixture
import data.rules.nodes.not_ready as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

with_condition(type, status, since) := fixture.change(fixture.healthy, "kubernetes.nodes", "node-1", {"status": {"conditions": [{
	"type": type,
	"status": status,
	"lastTransitionTime": since,
}]}})

test_fires_for_a_silent_kubelet if {
	said(with_condition("Ready", "Unknown", fixture.long_ago)) == {
		"its kubelet has not reported since 2026-01-01T12:00:00Z, although its server node-1 runs",
	}
}

test_fires_as_a_warning_when_the_kubelet_says_so if {
	some finding in rule.findings with input as with_condition("Ready", "False", fixture.long_ago)
	finding.severity == "warning"
}

test_fires_with_the_route_controllers_event if {
	unavailable := with_condition("NetworkUnavailable", "True", fixture.long_ago)
	snapshot := fixture.with_event(unavailable, {"kind": "Node", "name": "node-1"}, "FailedToCreateRoute", "too many routes")
	endswith(min(said(snapshot)), `The last Event says: "too many routes"`)
}

test_quiet_within_the_grace_period if said(with_condition("Ready", "Unknown", fixture.just_now)) == set()

test_what_a_kubelet_says_does_not_blame_a_controller if {
	message := "container runtime is down: dial tcp 127.0.0.1:2375: connect: connection refused"
	ready := {"type": "Ready", "status": "False", "message": message, "lastTransitionTime": fixture.long_ago}
	found := rule.findings with input as fixture.change(fixture.healthy, "kubernetes.nodes", "node-1", {"status": {"conditions": [ready]}})
	min(found).evidence.failure.name == "runtime-down"
}
