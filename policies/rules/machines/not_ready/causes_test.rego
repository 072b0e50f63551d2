package rules.machines.not_ready_test

import data.lib.fixture
import data.rules.machines.not_ready as rule

told(snapshot) := concat("\n", [line(finding) | some finding in found; not finding.transition]) if {
	found := rule.findings with input as snapshot
}

line(finding) := $"{finding.message} > {unknown}{fixture.advice(finding)}" if {
	unknown := concat("", ["The cause is unknown. " | finding.ruled_out])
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
		"2 server groups named spread": fixture.replace_all(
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

fresh(snapshot, key) := fixture.change(snapshot, "kubernetes.openstackmachines", "node-4", {
	"metadata": {"creationTimestamp": fixture.long_ago, "ownerReferences": [{"kind": "Machine"}]},
	"spec": {"identityRef": {"name": key, "cloudName": "openstack"}},
})

with_sibling(snapshot) := fixture.add(snapshot, "kubernetes.openstackservers", [fixture.openstack_server(3, ["nodes"])])

provider(label, ready) := {
	"metadata": {"namespace": "capi", "name": label, "labels": {"cluster.x-k8s.io/provider": label}},
	"spec": {"template": {"spec": {"containers": []}}},
	"status": {"replicas": 1, "readyReplicas": ready},
}

without_data := fixture.add(fixture.remove(sized, "kubernetes.machines", "machine-4"), "kubernetes.machines", [object.union(
	json.remove(machine, ["spec/bootstrap"]),
	{"spec": {"bootstrap": {"configRef": {"kind": "KubeadmConfig"}}}},
)])

test_fires_and_names_what_the_provider_waits_for[want] if {
	some want, snapshot in {
		"the Secret fleet/credentials with the provider's credentials": fixture.looked_up(sized, "Secret", "fleet/credentials", "not-found"),
		"the Secret fleet/machine-4 with its bootstrap data": fixture.looked_up(sized, "Secret", "fleet/machine-4", "not-found"),
		"has not got past the login with the identityRef stale": with_sibling(fresh(sized, "stale")),
		"its OpenStackMachine node-4 does not exist": fixture.remove(sized, "kubernetes.openstackmachines", "node-4"),
		"the server lost that the provider made": fixture.looked_up(asks_for({}, {"instanceID": "lost"}), "Server", "lost", "not-found"),
		"quotas have room by now": asks_for({}, {
			"instanceState": "ERROR",
			"conditions": [{"type": "InstanceReady", "status": "False", "message": "Quota exceeded for cores: Requested 16"}],
		}),
		"an address from the pool floats": asks_for({"floatingIPPoolRef": {"name": "floats"}}, logged_in),
		"it has no bootstrap data, and the provider waits": without_data,
		"the bootstrap provider capi/bootstrap-kubeadm has no ready pod": fixture.replace_all(
			without_data, "kubernetes.management_deployments",
			[provider("bootstrap-talos", 0), provider("bootstrap-kubeadm", 0)],
		),
		"until the control plane has started": fixture.change(
			without_data, "kubernetes.machines",
			"machine-1", {"status": {"nodeRef": {"name": ""}}},
		),
	}
	contains(told(snapshot), want)
	not contains(told(snapshot), "unknown")
}

test_fires_for_the_failure_that_happened_and_not_for_the_next if {
	failure := {"type": "InstanceReady", "status": "False", "message": "volume 1 did not become available"}
	text := told(asks_for({"serverGroup": {"id": "absent"}}, object.union(logged_in, {"conditions": [failure]})))
	contains(text, "volume 1")
	not contains(text, "server group")
}

test_fires_and_does_not_blame_the_login[name] if {
	some name, snapshot in {
		"the provider has done nothing since": fixture.change(
			with_sibling(fresh(sized, "stale")), "kubernetes.openstackmachines",
			"node-4", {"metadata": {"creationTimestamp": fixture.just_now}},
		),
		"the same identity has worked since": with_sibling(fresh(sized, "credentials")),
		"the provider is down": fixture.replace_all(
			with_sibling(fresh(sized, "stale")),
			"kubernetes.management_deployments", [provider("infrastructure-openstack", 0)],
		),
		"the Secret may not be read": fixture.looked_up(sized, "Secret", "fleet/credentials", "forbidden"),
	}
	contains(told(snapshot), "it has no server >")
}

deployment(template, replicas) := fixture.replace_all(
	fixture.replace_all(cluster, "kubernetes.openstackmachinetemplates", [{"metadata": {"namespace": "fleet", "name": "prod-workers"}}]),
	"kubernetes.machinedeployments",
	[{
		"metadata": {"namespace": "fleet", "name": "gpu", "creationTimestamp": fixture.long_ago},
		"spec": {
			"clusterName": "prod", "replicas": replicas,
			"template": {"spec": {"infrastructureRef": {"kind": "OpenStackMachineTemplate", "name": template}}},
		},
	}],
)

paused(snapshot) := fixture.change(snapshot, "kubernetes.clusters", "prod", {"spec": {"paused": true}})

test_fires_for_a_machine_deployment[want] if {
	some want, snapshot in {
		"prod-worker does not exist (the nearest is prod-workers)": deployment("prod-worker", 0),
		"it lacks 2 of its 2 Machines": paused(deployment("prod-workers", 2)),
	}
	contains(told(snapshot), want)
}

test_quiet_for_a_machine_deployment[name] if {
	some name, snapshot in {
		"paused, and as large as it should be": paused(deployment("prod-workers", 0)),
		"about to scale": deployment("prod-workers", 2),
		"the templates cannot be read": fixture.missing(deployment("prod-worker", 0), "kubernetes.openstackmachinetemplates", "forbidden"),
	}
	told(snapshot) == ""
}
