package rules.loadbalancers.no_address_test

import data.lib.fixture
import data.rules.loadbalancers.no_address as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

web := {"kind": "Service", "namespace": "default", "name": "web"}

change(snapshot, fields) := fixture.change(snapshot, "kubernetes.services", "web", fields)

built := change(fixture.balanced, fixture.unfinished)

untouched := change(fixture.waiting, {"metadata": {"finalizers": []}})

test_fires_and_says_how_far_the_controller_got if {
	said(untouched) == {
		"it has no address, and no controller has begun to work on it; no OpenStack cloud controller is installed in the cluster",
	}
	said(fixture.waiting) == {"it has no address, and Octavia has no load balancer for it"}
	said(built) == {"it has no address, and its load balancer is built but has no floating IP"}
}

test_fires_with_the_last_failure_and_not_a_remark if {
	failed := fixture.with_event(fixture.waiting, web, "SyncLoadBalancerFailed", "Error syncing load balancer: timeout")
	snapshot := fixture.with_event(failed, web, "LoadBalancerSourceRangesIgnored", "ignored")
	said(snapshot) == {`it has no address, and Octavia has no load balancer for it. The last Event says: "timeout"`}
}

test_fires_without_events_or_octavia if {
	said(fixture.missing(fixture.first_release(fixture.waiting), "openstack.loadbalancers", "failed")) == {"it has no address"}
}

test_fires_as_a_warning_under_another_implementation if {
	speaker := {"metadata": {"name": "speaker"}, "spec": {"template": {"spec": {"containers": [{"image": "metallb/speaker"}]}}}}
	some finding in rule.findings with input as fixture.add(untouched, "kubernetes.daemonsets", [speaker])
	finding.severity == "warning"
}

test_fires_for_an_octavia_ingress_only if {
	metadata := {"namespace": "default", "name": "site", "creationTimestamp": fixture.long_ago}
	said(fixture.add(fixture.healthy, "kubernetes.ingresses", [{"metadata": metadata, "spec": {"ingressClassName": "openstack"}}])) != set()
	said(fixture.add(fixture.healthy, "kubernetes.ingresses", [{"metadata": metadata, "spec": {"ingressClassName": "nginx"}}])) == set()
}

test_fires_for_a_class_that_was_meant_for_openstack if count(said(change(untouched, {"spec": {"loadBalancerClass": "octavia"}}))) == 1

test_quiet[name] if {
	some name, snapshot in {
		"address": change(built, {"status": {"loadBalancer": {"ingress": [{"hostname": "web.example"}]}}}),
		"new": change(fixture.waiting, {"metadata": {"creationTimestamp": fixture.just_now}}),
		"new load balancer": fixture.change(built, "openstack.loadbalancers", "web", {"created_at": fixture.just_now}),
		"another class": change(untouched, {"spec": {"loadBalancerClass": "io.cilium/l2-announcer"}}),
		"external IPs": change(untouched, {"spec": {"externalIPs": ["192.0.2.1"]}}),
	}
	said(snapshot) == set()
}
