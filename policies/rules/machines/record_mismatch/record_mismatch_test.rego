package rules.machines.record_mismatch_test

import data.lib.fixture
import data.rules.machines.record_mismatch as rule

causes(snapshot) := [finding.cause | some finding in found] if found := rule.findings with input as snapshot

cluster := fixture.cluster_api("v1beta1")

recorded(snapshot, n, status) := fixture.change(snapshot, "kubernetes.openstackmachines", $"node-{n}", {"status": status})

missing := {"conditions": [{"type": "InstanceReady", "status": "False", "reason": "InstanceNotFound"}]}

test_fires_once_if_every_server_is_missed if {
	snapshot := recorded(recorded(recorded(cluster, 1, missing), 2, missing), 3, missing)
	causes(snapshot) == ["The machine controller looks in another project or region"]
}

test_fires_for_one_machine[cause] if {
	some cause, status in {
		"The machine controller cannot find a server that runs": missing,
		"The Machine's objects name different servers": {"instanceID": "server-9"},
		"The provider has recorded a failure that is over": {"instanceID": "server-2", "instanceState": "ERROR"},
	}
	causes(recorded(cluster, 2, status)) == [cause]
}

test_quiet[name] if {
	failed := recorded(cluster, 2, {"instanceState": "ERROR"})
	some name, snapshot in {
		"healthy": recorded(cluster, 2, {"instanceID": "server-2", "instanceState": "ACTIVE"}),
		"Nova agrees": fixture.change(failed, "openstack.servers", "server-2", {"status": "ERROR"}),
		"just recovered": fixture.change(failed, "openstack.servers", "server-2", {"updated": fixture.just_now}),
		"really gone": fixture.remove(recorded(cluster, 2, missing), "openstack.servers", "server-2"),
	}
	causes(snapshot) == []
}
