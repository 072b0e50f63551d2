package rules.controllers.cloud_conf_test

import data.lib.fixture
import data.rules.controllers.cloud_conf as rule

metadata := {"namespace": "kube-system", "name": "occm"}

with_controller(fields) := fixture.add(fixture.healthy, "kubernetes.cloud_controllers", [object.union({"metadata": metadata}, fields)])

broken := with_controller({"config_detail": "it is not a valid cloud.conf (line 4)"})

test_fires[want] if {
	some want, snapshot in {
		"does not parse (line 4)": broken,
		"monitor-delay=5, which is not a duration": with_controller({"config": {"loadbalancer": {"monitor-delay": "5"}}}),
		"[Router] of its cloud.conf (the nearest is Route)": with_controller({"config": {"misspelt_sections": ["Router"]}}),
	}
	found := rule.findings with input as snapshot
	contains(min(found).message, want)
	object.get(min(found), "severity", "warning") == "warning"
}

test_fires_as_the_cause_of_a_controller_that_is_down if {
	down := {"metadata": metadata, "status": {"desiredNumberScheduled": 1, "numberReady": 0}}
	found := rule.findings with input as fixture.add(broken, "kubernetes.daemonsets", [down])
	min(found).severity == "error"
	min(found).explains == [{"rule": "controllers/not-ready", "subject": object.union(metadata, {"kind": "DaemonSet"})}]
}

test_quiet[name] if {
	some name, fields in {
		"durations": {"config": {"loadbalancer": {"monitor-delay": "1m30s", "monitor-timeout": "0.5s"}}},
		"a file that may not be read": {"config_detail": `secrets "cloud-config" is forbidden`},
	}
	rule.findings == set() with input as with_controller(fields)
}
