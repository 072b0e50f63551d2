package rules.addresses.machine_unlinked_test

import data.lib.fixture
import data.rules.addresses.machine_unlinked as rule

base := fixture.cluster_api("v1beta1")

unlinked := json.remove(base, ["/kubernetes/machines/1/status/nodeRef"])

regional(snapshot) := fixture.change(snapshot, "kubernetes.nodes", "node-2", {"spec": {"providerID": "openstack://RegionOne/server-2"}})

causes(snapshot) := result if {
	result := [finding.cause | some finding in rule.findings; object.get(finding, "severity", "") != "info"] with input as snapshot
}

test_fires_without_a_node if {
	causes(fixture.remove(base, "kubernetes.nodes", "node-2")) == ["No Node has the Machine's providerID"]
}

test_fires_without_a_link if causes(unlinked) == ["The machine controller has not linked the Machine"]

test_fires_when_the_spelling_stops_the_link if {
	causes(regional(unlinked)) == ["The Machine and its Node write the providerID differently"]
}

test_fires_for_the_wrong_node if {
	crossed := fixture.change(base, "kubernetes.machines", "machine-2", {"status": {"nodeRef": {"name": "node-3"}}})
	causes(crossed) == ["The Machine is linked to another server's Node"]
}

test_quiet_when_linked_in_either_spelling if causes(regional(base)) == []

test_quiet_while_the_machine_comes_or_goes if {
	every field in ["creationTimestamp", "deletionTimestamp"] {
		changing := {"metadata": {field: fixture.just_now}, "status": {"phase": "Provisioned"}}
		causes(fixture.change(unlinked, "kubernetes.machines", "machine-2", changing)) == []
	}
}
