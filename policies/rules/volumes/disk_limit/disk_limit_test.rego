package rules.volumes.disk_limit_test

import data.lib.fixture
import data.rules.volumes.disk_limit as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

holding(number) := fixture.add(fixture.healthy, "kubernetes.volumeattachments", [fixture.volume_attachment(n, "node-1") |
	some n in numbers.range(1, number)
])

allowing(snapshot, limit) := fixture.replace_all(snapshot, "kubernetes.csinodes", [{
	"metadata": {"name": "node-1"},
	"spec": {"drivers": [{"name": "cinder.csi.openstack.org", "allocatable": {"count": limit}}]},
}])

failing(number) := fixture.change(holding(number), "kubernetes.volumeattachments", "pv-1-on-node-1", {"status": {
	"attached": false,
	"attachError": {"message": "no slot"},
}})

test_fires_at_the_drivers_limit if said(allowing(holding(3), 3)) == {"it has 3 volumes, and the CSI driver allows 3"}

test_fires_when_the_26th_fails if contains(min(said(allowing(failing(26), 256))), "virtio-blk")

test_quiet_below_the_limit_and_on_another_bus if {
	said(allowing(holding(25), 256)) == set()
	said(failing(3)) == set()
}

test_quiet_when_the_26th_fails_for_another_reason if {
	refused := {"status": {"attachError": {"message": "Instance 1 and volume 2 are not in the same availability_zone."}}}
	said(fixture.change(failing(26), "kubernetes.volumeattachments", "pv-1-on-node-1", refused)) == set()
}

test_fires_as_an_error_once_a_pod_waits if {
	pod := {"kind": "Pod", "namespace": "default", "name": "db"}
	snapshot := fixture.with_event(allowing(holding(3), 3), pod, "FailedScheduling", "3 node(s) exceed max volume count")
	some finding in rule.findings with input as snapshot
	finding.severity == "error"
}
