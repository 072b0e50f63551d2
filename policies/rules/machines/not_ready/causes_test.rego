package rules.machines.not_ready_test

import data.lib.fixture
import data.rules.machines.not_ready as rule

told(snapshot) := concat("\n", [$"{finding.message} > {fixture.advice(finding)}" | some finding in found; not finding.transition]) if {
	found := rule.findings with input as snapshot
}

asks_for(spec, status) := fixture.add(
	fixture.change(sized, "kubernetes.openstackmachines", "node-4", {"spec": spec}),
	"kubernetes.openstackservers", [{"metadata": {"namespace": "fleet", "name": "node-4"}, "status": status}],
)

logged_in := {"resolved": {"flavorID": "f", "imageID": "i"}}

on_network(name) := {"ports": [{"network": {"filter": {"name": name}}}]}

twins := [{"id": id, "name": "spread", "members": []} | some id in ["a", "b"]]

test_fires_and_names_the_reference[want] if {
	some want, snapshot in {
		"no network named storge (the nearest is storage)": fixture.second_port(asks_for(on_network("storge"), logged_in), 1),
		"no security group named unlike >": asks_for({"securityGroups": [{"filter": {"name": "unlike"}}]}, {}),
		"2 server groups are named spread": fixture.replace_all(
			asks_for({"serverGroup": {"filter": {"name": "spread"}}}, logged_in),
			"openstack.server_groups", twins,
		),
		`exactly one image for the filter {"name":"jammy"}`: asks_for({"image": {"filter": {"name": "jammy"}}}, {"resolved": {"flavorID": "f"}}),
		"the ORC Image jammy": asks_for({"image": {"imageRef": {"name": "jammy"}}}, {"resolved": {"flavorID": "f"}}),
	}
	contains(told(snapshot), want)
	not contains(told(snapshot), "unknown")
}

test_fires_and_does_not_guess[name] if {
	some name, snapshot in {
		"a shared network that the provider found": asks_for(on_network("shared"), {"resolved": {"imageID": "i", "ports": [{}]}}),
		"a network that the provider has not looked for": asks_for(on_network("shared"), {}),
		"a group of another project": asks_for({"securityGroups": [{"filter": {"name": "ops", "projectID": "other"}}]}, logged_in),
		"groups that cannot be read": fixture.missing(
			asks_for({"securityGroups": [{"filter": {"name": "ops"}}]}, logged_in),
			"openstack.security_groups", "forbidden",
		),
	}
	contains(told(snapshot), "it has no server > The cause is unknown.")
}

with_condition(source, condition) := fixture.change(cluster, source, "prod", {"status": {"conditions": [condition]}})

scaling(since) := with_condition("kubernetes.clusters", {
	"type": "ScalingUp", "status": "True", "lastTransitionTime": since,
	"message": "MachineDeployment gpu: Scaling up from 0 to 2 replicas is blocked because OpenStackMachineTemplate does not exist",
})

bastion(status) := fixture.add(cluster, "kubernetes.openstackservers", [{
	"metadata": {"namespace": "fleet", "name": "prod-bastion", "creationTimestamp": fixture.long_ago},
	"status": status,
}])

untouched(snapshot) := fixture.replace_all(snapshot, "kubernetes.openstackclusters", [
	json.remove(snapshot.kubernetes.openstackclusters[0], ["status"]),
])

never_built := object.union(
	fixture.replace_all(fixture.replace_all(untouched(cluster), "kubernetes.machines", []), "kubernetes.nodes", []),
	{"cluster": {"capi_cluster": "fleet/prod"}},
)

test_fires_for_what_never_becomes_a_machine[want] if {
	some want, snapshot in {
		"Make the template, or correct the reference": scaling(fixture.long_ago),
		"the provider cannot log in": with_condition("kubernetes.openstackclusters", {
			"type": "OpenStackAuthenticationSucceeded", "status": "False", "message": "401", "lastTransitionTime": fixture.long_ago,
		}),
		"bastion has no running server": bastion({"instanceState": "ERROR"}),
		"has never written its status": never_built,
		"because it or its cluster is paused": fixture.change(waiting, "kubernetes.clusters", "prod", {"spec": {"paused": true}}),
	}
	contains(told(snapshot), want)
}

test_quiet_while_the_cluster_makes_progress[name] if {
	some name, snapshot in {
		"just began to scale": scaling(fixture.just_now),
		"just made a Machine": fixture.change(
			scaling(fixture.long_ago),
			"kubernetes.machines", "machine-3", {"metadata": {"creationTimestamp": fixture.just_now}},
		),
		"a bastion that runs": bastion({"ready": true, "instanceState": "ACTIVE"}),
		"restored from a backup": untouched(cluster),
	}
	told(snapshot) == ""
}
