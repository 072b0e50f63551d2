package rules.loadbalancers.sync_failing_test

import data.lib.fixture
import data.rules.loadbalancers.sync_failing as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

web := {"kind": "Service", "namespace": "default", "name": "web"}

change(snapshot, fields) := fixture.change(snapshot, "kubernetes.services", "web", fields)

served := change(fixture.balanced, {"status": {"loadBalancer": {"ingress": [{"ip": "10.0.1.200"}]}}})

failing := fixture.with_event(served, web, "UpdateLoadBalancerFailed", "Authentication failed")

deleted(since) := change(fixture.waiting, {"metadata": {"deletionTimestamp": since}})

test_fires_while_failures_repeat if endswith(min(said(failing)), `The last Event says: "Authentication failed"`)

test_fires_for_a_deletion_that_waits if count(said(deleted(fixture.long_ago))) == 1

test_quiet[name] if {
	some name, snapshot in {
		"a remark": fixture.with_event(served, web, "LoadBalancerFloatingIPSkipped", "IPv6"),
		"synced since": fixture.change(failing, "openstack.loadbalancers", "web", {"updated_at": "2026-01-02T11:59:30"}),
		"deleted a moment ago": deleted(fixture.just_now),
	}
	said(snapshot) == set()
}

event(reason, seen, fields) := object.union(
	{"involvedObject": web, "type": "Normal", "reason": reason, "message": "", "firstTimestamp": fixture.long_ago, "lastTimestamp": seen},
	fields,
)

earlier := event("SyncLoadBalancerFailed", "2026-01-02T11:35:00Z", {"type": "Warning"})

test_an_older_warning_counts_while_the_failure_shows_otherwise[name] if {
	retry := event("EnsuringLoadBalancer", fixture.just_now, {})
	some name, [events, want] in {
		"alone": [[earlier], 0],
		"retried": [[earlier, retry], 1],
		"retried with success": [[earlier, retry, event("EnsuredLoadBalancer", fixture.just_now, {})], 0],
		"in a series": [[object.union(earlier, {"series": {"lastObservedTime": "2026-01-02T11:35:00Z"}})], 1],
	}
	count(said(fixture.add(served, "kubernetes.events", events))) == want
}
