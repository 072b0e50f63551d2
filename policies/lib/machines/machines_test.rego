package lib.machines_test

import data.lib.fixture
import data.lib.lifecycle
import data.lib.machines

base := fixture.cluster_api("v1beta2")

moved(resources) := [object.union(resource, {"metadata": {"namespace": "copy"}}) | some resource in resources]

copied := fixture.add(base, "kubernetes.machines", moved(base.kubernetes.machines))

finding := {"advice": "Add it.", "actions": [{"verb": "router.add-route"}]}

paused := [
	fixture.change(base, "kubernetes.clusters", "prod", {"spec": {"paused": true}}),
	fixture.change(base, "kubernetes.machines", "machine-2", {"metadata": {"annotations": {"cluster.x-k8s.io/paused": ""}}}),
	fixture.change(base, "kubernetes.openstackmachines", "node-2", {"metadata": {"annotations": {"cluster.x-k8s.io/paused": ""}}}),
	fixture.change(fixture.openshift, "kubernetes.openshift_machines", "machine-2", {"status": {"authoritativeAPI": "Migrating"}}),
]

test_every_api_joins_machines_to_nodes if {
	every snapshot in [fixture.cluster_api("v1beta1"), base, fixture.openshift] {
		machines.of_node["node-2"].key == "fleet/machine-2" with input as snapshot
		machines.paused == set() with input as snapshot
	}
}

test_another_cluster_is_left_out if {
	other := object.union(fixture.machine("v1beta2", 7), {"spec": {"clusterName": "other"}, "status": {"nodeRef": {"name": "node-1"}}})
	count(machines.by_key) == 3 with input as fixture.add(base, "kubernetes.machines", [other])
}

test_a_management_cluster_that_is_not_its_own_has_no_machines if {
	machines.by_key == {} with input as fixture.replace_all(base, "kubernetes.machines", [fixture.machine("v1beta2", 7)])
}

test_two_live_claims_are_a_doubt if {
	machines.by_key == {} with input as copied
	count(machines.doubts) == 1 with input as copied
}

test_a_paused_copy_loses if {
	snapshot := fixture.add(copied, "kubernetes.clusters", moved(paused[0].kubernetes.clusters))
	machines.cluster.metadata.namespace == "fleet" with input as snapshot
}

test_only_the_api_in_charge_counts if {
	every authority, api in {"MachineAPI": "openshift", "ClusterAPI": "cluster-api"} {
		twins := moved(fixture.openshift.kubernetes.openshift_machines)
		mirrors := [object.union(twin, {"status": {"authoritativeAPI": authority}}) | some twin in twins]
		snapshot := fixture.replace_all(base, "kubernetes.openshift_machines", mirrors)
		[api, api, api] == [machine.api | some machine in machines.by_key] with input as snapshot
	}
}

test_the_rules_field_follows_the_version if {
	endswith(machines.node_rules_field, ".allNodesSecurityGroupRules") with input as fixture.cluster_api("v1beta1")
	endswith(machines.node_rules_field, ".clusterNodesSecurityGroupRules") with input as base
}

test_paused_keeps_the_finding_and_drops_its_actions if {
	lifecycle.for_node("node-2", finding) == finding with input as base
	every snapshot in paused {
		held := lifecycle.for_node("node-2", finding) with input as snapshot
		held == {"advice": "Nothing is changed while the machine or its cluster is paused. Add it.", "actions": []}
	}
}

test_deleting_is_info_within_the_grace_period_and_never_has_actions if {
	every source, name in {"kubernetes.machines": "machine-2", "kubernetes.clusters": "prod"} {
		fresh := fixture.change(base, source, name, {"metadata": {"deletionTimestamp": fixture.just_now}})
		lifecycle.for_node("node-2", finding).severity == "info" with input as fresh

		stuck := fixture.change(base, source, name, {"metadata": {"deletionTimestamp": fixture.long_ago}})
		held := lifecycle.for_node("node-2", finding) with input as stuck
		[held.actions, object.get(held, "severity", "")] == [[], ""]
	}
}

test_the_named_cluster_is_ours_while_its_nodes_cannot_be_read if {
	silent := fixture.missing(fixture.cluster_api("v1beta2"), "kubernetes.nodes", "failed")
	[count(machines.by_key), count(machines.doubts)] == [0, 1] with input as silent
	[count(machines.by_key), count(machines.doubts)] == [3, 0] with input as object.union(silent, {"cluster": {"capi_cluster": "fleet/prod"}})
}
