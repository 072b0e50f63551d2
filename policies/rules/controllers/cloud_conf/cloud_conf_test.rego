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
		"has region=regionOne, and the Nodes' servers are in region RegionOne": with_controller({"config": {"global": {"region": "regionOne"}}}),
		"os-endpoint-type=internalURL": with_controller({"config": {"global": {"os-endpoint-type": "internalURL"}}}),
		"search-order=drive": with_controller({"config": {"metadata": {"search-order": "drive"}}}),
		"that name (the nearest is cluster)": with_controller({"config": {"networking": {"internal-network-name": ["clustre"]}}}),
		"names router cluster, which does not exist (that is the name of router)": fixture.looked_up(
			with_controller({"config": {"route": {"router-id": "cluster"}}}),
			"Router", "cluster", "not-found",
		),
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
		"a project beside an application credential": {"config": {"global": {"region": "RegionOne", "tenant-id": "other"}}},
		"one network of several": {"config": {"networking": {"internal-network-name": ["later", "cluster"]}}},
		"a router that was not looked up": {"config": {"route": {"router-id": "other"}}},
		"a file that may not be read": {"config_detail": `secrets "cloud-config" is forbidden`},
	}
	rule.findings == set() with input as with_controller(fields)
}
