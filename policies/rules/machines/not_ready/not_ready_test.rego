package rules.machines.not_ready_test

import data.lib.fixture
import data.rules.machines.not_ready as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

cluster := fixture.cluster_api("v1beta1")

machine := json.remove(fixture.machine("v1beta1", 4), ["spec/providerID", "status/nodeRef"])

waiting := fixture.add(
	fixture.add(cluster, "kubernetes.machines", [object.union(machine, {"status": {"phase": "Provisioning"}})]),
	"kubernetes.openstackmachines", [{"metadata": {"namespace": "fleet", "name": "node-4"}, "spec": {"flavor": "large"}}],
)

sized := fixture.replace_all(waiting, "openstack.flavors", [{"id": "f", "name": "large", "vcpus": 16, "ram": 64}])

failed := fixture.add(
	waiting,
	"openstack.servers",
	[object.union(fixture.server(4), {"status": "ERROR", "fault": {"message": "No valid host"}})],
)

grouped := fixture.add(failed, "openstack.server_groups", [{"id": "g", "name": "g", "policy": "anti-affinity", "members": ["server-4"]}])

test_fires[want] if {
	some want, snapshot in {
		"and it has no server": fixture.first_release(waiting),
		`its server node-4 is ERROR. Nova says: "No valid host"`: failed,
		"its server group g needs a separate host": grouped,
		"has room for 15 more cores, and 16 are needed": fixture.with_quota(sized, "openstack.compute_quotas", "cores", 15),
		"the project has no flavor named large": fixture.replace_all(waiting, "openstack.flavors", [{"id": "f", "name": "small"}]),
		`The last Event says: "no image"`: fixture.with_event(
			waiting, {"kind": "OpenStackMachine", "namespace": "fleet", "name": "node-4"},
			"FailedCreateServer", "no image",
		),
		`The OpenStackCluster says: "no router"`: fixture.change(cluster, "kubernetes.openstackclusters", "prod", {"status": {
			"ready": false,
			"failureMessage": "no router",
		}}),
		"it was ready, and has since reported a failure": fixture.change(cluster, "kubernetes.openstackclusters", "prod", {"status": {
			"ready": true,
			"failureMessage": "Neutron did not answer",
		}}),
		`The condition InstanceReady of the OpenStackMachine says: "WaitingForBootstrapData"`: fixture.change(
			waiting, "kubernetes.openstackmachines", "node-4",
			{"status": {"conditions": [
				{"type": "Paused", "status": "False", "reason": "NotPaused"},
				{"type": "InstanceReady", "status": "False", "reason": "WaitingForBootstrapData"},
			]}},
		),
	}
	count(said(snapshot)) == 1
	contains(min(said(snapshot)), want)
}

test_quiet[name] if {
	some name, snapshot in {
		"healthy": cluster,
		"v1beta2": fixture.cluster_api("v1beta2"),
		"openshift": fixture.openshift,
		"scaling": fixture.change(waiting, "kubernetes.machines", "machine-4", {"metadata": {"creationTimestamp": fixture.just_now}}),
	}
	said(snapshot) == set()
}

test_fires_for_a_cluster_that_never_had_a_machine if {
	empty := fixture.replace_all(fixture.replace_all(cluster, "kubernetes.machines", []), "kubernetes.nodes", [])
	unready := fixture.change(empty, "kubernetes.openstackclusters", "prod", {"status": {"ready": false}})
	snapshot := object.union(unready, {"cluster": {"capi_cluster": "fleet/prod"}})
	not rule.not_applicable with input as snapshot
	count(said(snapshot)) == 1
}
