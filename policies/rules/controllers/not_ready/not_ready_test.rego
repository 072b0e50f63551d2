package rules.controllers.not_ready_test

import data.lib.fixture
import data.rules.controllers.not_ready as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

running(source, image, fields) := fixture.add(fixture.healthy, source, [object.union(
	{
		"metadata": {"namespace": "kube-system", "name": "one", "creationTimestamp": fixture.long_ago},
		"spec": {"template": {"spec": {"containers": [{"image": image}]}}},
	},
	fields,
)])

controller(status) := running("kubernetes.daemonsets", "openstack-cloud-controller-manager:v1", {"status": status})

driver(fields) := running("kubernetes.deployments", "cinder-csi-plugin:v1", fields)

test_fires[want] if {
	some want, snapshot in {
		"the cloud controller has no ready pod (0 of 3)": controller({"desiredNumberScheduled": 3, "numberReady": 0}),
		"no Node fits its node selector": controller({"observedGeneration": 1, "desiredNumberScheduled": 0, "numberReady": 0}),
		"the Cinder CSI controller plugin has no ready pod": driver({"status": {"replicas": 1}}),
		"the Manila CSI controller plugin has no": running("kubernetes.statefulsets", "manila-csi-plugin:v1", {"status": {"replicas": 1}}),
		"is scaled to zero": driver({"spec": {"replicas": 0}, "status": {"observedGeneration": 2}}),
	}
	contains(min(said(snapshot)), want)
}

test_quiet[name] if {
	some name, snapshot in {
		"one is ready": controller({"desiredNumberScheduled": 3, "numberReady": 1}),
		"its only pod is replaced": controller({"observedGeneration": 2, "desiredNumberScheduled": 1, "numberReady": 0}),
		"no status yet": controller({"desiredNumberScheduled": 0, "numberReady": 0}),
		"an older snapshot": driver({}),
		"new": driver({"metadata": {"creationTimestamp": fixture.just_now}, "status": {"replicas": 1}}),
		"a moment ago": driver({"status": {"replicas": 1, "conditions": [{"type": "Available", "lastTransitionTime": fixture.just_now}]}}),
		"another workload": running("kubernetes.deployments", "nginx", {"status": {"replicas": 1}}),
	}
	said(snapshot) == set()
}

managed_by(label) := fixture.replace_all(fixture.healthy, "kubernetes.management_deployments", [{
	"metadata": {"namespace": "capi", "name": "one", "creationTimestamp": fixture.long_ago, "labels": {"cluster.x-k8s.io/provider": label}},
	"spec": {"template": {"spec": {"containers": []}}},
	"status": {"replicas": 1},
}])

test_fires_in_the_management_cluster[label] if {
	some label in ["cluster-api", "infrastructure-openstack"]
	some finding in rule.findings with input as managed_by(label)
	contains(fixture.advice(finding), "kubectl logs --management -n capi")
}

test_quiet_for_the_provider_of_another_cloud if said(managed_by("infrastructure-aws")) == set()

node_plugin(ready, updated, unregistered) := fixture.replace_all(snapshot, "kubernetes.csinodes", entries) if {
	status := {"desiredNumberScheduled": 3, "numberReady": ready, "updatedNumberScheduled": updated}
	snapshot := running("kubernetes.daemonsets", "cinder-csi-plugin:v1", {"status": status})
	entries := [{"metadata": {"name": $"node-{n}"}, "spec": {"drivers": drivers}} |
		some n in [1, 2, 3]
		drivers := [{"name": "cinder.csi.openstack.org", "nodeID": $"server-{n}"} | not n in unregistered]
	]
}

test_fires_for_the_one_node_whose_plugin_fails if {
	found := rule.findings with input as node_plugin(2, 3, {2})
	[finding.subject.name | some finding in found] == ["node-2"]
}

test_quiet_about_a_node_plugin[name] if {
	some name, snapshot in {
		"during a rollout": node_plugin(2, 1, {2}),
		"where all pods are ready": node_plugin(3, 3, {2}),
		"where the Node cannot be told": node_plugin(2, 3, {1, 2}),
	}
	said(snapshot) == set()
}
