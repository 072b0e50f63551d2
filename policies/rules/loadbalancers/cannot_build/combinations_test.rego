package rules.loadbalancers.cannot_build_test

import data.lib.fixture
import data.rules.loadbalancers.cannot_build

amphora := fixture.with_cloud_conf(fixture.waiting, {})

with_spec(snapshot, spec) := fixture.change(snapshot, "kubernetes.services", "web", {"spec": spec})

test_fires_for_what_fails_together[want] if {
	some want, snapshot in {
		"which the amphora provider does not support": fixture.with_cloud_conf(fixture.waiting, {"lb-method": "SOURCE_IP_PORT"}),
		"and a UDP port": with_spec(fixture.annotated(amphora, {"proxy-protocol": "v2"}), {"ports": [{"port": 53, "protocol": "UDP"}]}),
		"refuses the source range fd00::/8": with_spec(amphora, {"ipFamilies": ["IPv4"], "loadBalancerSourceRanges": ["10.0.0.0/8", "fd00::/8"]}),
		"Octavia allows at most 10": fixture.annotated(amphora, {"enable-health-monitor": "true", "health-monitor-max-retries": "20"}),
		"(that is the name of subnet-4)": fixture.annotated(amphora, {"subnet-id": "cluster-v4"}),
	}
	found := cannot_build.findings with input as snapshot
	contains(min(fixture.messages(found)), want)
}
