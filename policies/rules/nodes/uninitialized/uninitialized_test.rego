package rules.nodes.uninitialized_test

import data.lib.fixture
import data.rules.nodes.uninitialized as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

taint := {"spec": {"taints": [{"key": "node.cloudprovider.kubernetes.io/uninitialized", "effect": "NoSchedule"}]}}

tainted(fields) := fixture.change(fixture.healthy, "kubernetes.nodes", "node-1", object.union(taint, fields))

all_tainted := fixture.replace_all(fixture.healthy, "kubernetes.nodes", [object.union(fixture.node(n), taint) | some n in [1, 2, 3]])

test_fires[want] if {
	some want, snapshot in {
		"uninitialized taint": tainted({}),
		"--node-ip 10.9.9.9 is not an address of its server": tainted({"metadata": {"annotations": {
			"alpha.kubernetes.io/provided-node-ip": "10.9.9.9",
		}}}),
		"no server has its name": tainted({"metadata": {"name": "other"}, "spec": {"providerID": ""}, "status": {"addresses": []}}),
		"no OpenStack cloud controller is installed in the cluster": all_tainted,
		"the cloud controller is not working": fixture.with_cloud_conf(all_tainted, {}),
	}
	endswith(min(said(snapshot)), want)
}

test_quiet_while_the_node_joins if said(tainted({"metadata": {"creationTimestamp": fixture.just_now}})) == set()
