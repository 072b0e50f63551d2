package rules.probes.predicted_loss_test

import data.lib.fixture
import data.rules.probes.predicted_loss

_node_2 := {"pod 1 2": "lost", "pod 3 2": "lost", "pod 2 1": "lost", "pod 2 3": "lost", "api 2": "lost"}

test_fires_once_under_a_missing_route if {
	found := predicted_loss.findings with input as fixture.probed(fixture.remove_routes(fixture.healthy, "10.244.2."), _node_2)
	[finding] := sort(found)
	{"rule": "routes/missing-route", "subject": {"kind": "Node", "name": "node-2"}} in finding.caused_by
	count(finding.evidence.lost) == 4
}

test_fires_under_a_disabled_router if {
	snapshot := fixture.change(fixture.healthy, "openstack.routers", "router", {"admin_state_up": false})
	found := predicted_loss.findings with input as fixture.probed(snapshot, _node_2)
	[finding] := sort(found)
	{"rule": "connectivity/pod-traffic", "subject": {"kind": "Router", "id": "router", "name": "cluster"}} in finding.caused_by
}

test_quiet_when_no_setting_explains_the_loss if {
	predicted_loss.findings == set() with input as fixture.probed(fixture.healthy, _node_2)
}
