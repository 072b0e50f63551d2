package lib.internal.logs_test

import data.lib.fixture
import data.lib.internal.logs

ref := {"kind": "DaemonSet", "namespace": "kube-system", "name": "ccm"}

running(snapshot, ready) := fixture.add(snapshot, "kubernetes.daemonsets", [{
	"metadata": {"namespace": "kube-system", "name": "ccm"},
	"spec": {"template": {"spec": {"containers": [{"image": "openstack-cloud-controller-manager"}]}}},
	"status": {"desiredNumberScheduled": 1, "numberReady": ready},
}])

logged(containers) := fixture.add(running(fixture.waiting, 1), "kubernetes.controller_logs", [{
	"metadata": {"namespace": "kube-system", "name": "ccm-abcde"}, "workload": "ccm", "containers": containers,
}])

line(minute, message) := {"time": $"2026-01-02T11:{minute}:00Z", "message": message}

first_behind(quotes, entry) := found[0].text if {
	found := logs.behind(quotes, "cloud controller", {"default/web"}) with input as logged([{"name": "ccm", "ready": true, "lines": [entry]}])
}

quota := "Quota has been met for resources: LoadBalancer"

test_a_line_explains_an_object[text] if {
	some text in [$"error processing service default/web (retrying): {quota}", "Unable to re-authenticate: but got 401 instead"]
	first_behind([], line(58, text)) == text
	first_behind([{"text": "context deadline exceeded", "time": fixture.just_now}], line(58, text)) == text
}

test_a_line_is_no_cause[name] if {
	some name, entry in {
		"another object": line(58, $"error processing service default/web-2 (retrying): {quota}"),
		"another object's login": line(58, "error syncing 'node-1': but got 401 instead"),
		"an object that is gone": line(58, "error processing service shop/old: but got 401 instead"),
		"an object whose name is left out": line(58, "error processing service [redacted] (retrying): but got 401 instead"),
		"no object": line(58, quota),
		"old": line(40, $"service default/web: {quota}"),
		"unknown": line(58, "service default/web: something new"),
		"harmless": line(58, "Failed to create an OpenStack Secret client: No suitable endpoint could be found in the service catalog."),
	}
	not first_behind([], entry)
}

test_an_event_that_is_known_or_newer_stays_first if {
	entry := line(55, $"service default/web: {quota}")
	first_behind([{"text": "something new", "time": fixture.just_now}], entry) == "something new"
	first_behind([{"text": "but got 401 instead", "time": entry.time}], entry) == "but got 401 instead"
}

test_a_fresh_event_with_a_reason_outranks_a_line_that_says_less[text] if {
	some text in [
		"error retrieving resource lock kube-system/ccm: dial tcp 10.96.0.1:443: i/o timeout",
		"error processing service default/web: [redacted]",
	]
	first_behind([{"text": "something new", "time": "2026-01-02T11:58:00Z"}], line(58, text)) == "something new"
	first_behind([{"text": "something new", "time": fixture.long_ago}], line(58, text)) == text
}

crashed(name, fields) := object.union(
	{"name": name, "ready": false, "terminated": {"reason": "Error", "exitCode": 1, "finishedAt": "2026-01-02T11:50:00Z"}},
	fields,
)

test_a_pod_says_why_it_is_not_ready[want] if {
	some want, containers in {
		"but got 401 instead": [
			crashed("csi-attacher", {"lines": [line(50, "dial tcp 10.0.0.1:443: i/o timeout")]}),
			crashed("plugin", {"lines": [line(50, "but got 401 instead")]}),
		],
		"container ccm: exit code 1": [crashed("ccm", {"lines": [line(30, "but got 401 instead")]})],
		"container ccm: OOMKilled": [crashed("ccm", {"terminated": {"reason": "OOMKilled"}, "lines": [line(50, "but got 401 instead")]})],
		"container ccm: ErrImagePull: not found": [crashed("ccm", {"waiting": {"reason": "ErrImagePull", "message": "not found"}})],
	}
	logs.of_workload(ref)[0].text == want with input as logged(containers)
}

test_logs_are_wanted_only_for_a_symptom if {
	logs.wanted == {} with input as running(fixture.healthy, 1)
	every snapshot in [running(fixture.healthy, 0), running(fixture.waiting, 1)] {
		logs.wanted.workloads == {object.union(ref, {"nodes": set()})} with input as snapshot
	}
}
