package rules.volumes.node_id_test

import data.lib.fixture
import data.rules.volumes.node_id as rule

registered(driver, id) := fixture.add(fixture.with_volume, "kubernetes.csinodes", [{
	"metadata": {"name": "node-1"},
	"spec": {"drivers": [{"name": driver, "nodeID": id}]},
}])

test_fires[id] if {
	some id in ["node-1", "server-2"]
	found := rule.findings with input as registered("cinder.csi.openstack.org", id)
	contains(min(found).message, $"the nodeID {id}, but its server is server-1")
	{"rule": "volumes/attachment-mismatch", "subject": {"kind": "PersistentVolume", "name": "pv-1"}} in min(found).explains
}

test_quiet[driver] if {
	some driver, id in {"cinder.csi.openstack.org": "SERVER-1", "nfs.manila.csi.openstack.org": "node-1"}
	rule.findings == set() with input as registered(driver, id)
}
