package rules.loadbalancers.cannot_build_test

import data.lib.fixture

test_fires_for_the_quota_that_octavia_names if {
	subject := {"kind": "Service", "namespace": "default", "name": "web"}
	refusal := `but got 403 instead: {"faultcode": "Client", "faultstring": "Quota has been met for resources: Load Balancer"}`
	refused := fixture.with_event(conf({}), subject, "SyncLoadBalancerFailed", refusal)
	keys(fixture.missing(refused, "openstack.loadbalancer_quotas", "not-collected")) == {"quota-load_balancer"}

	# Quotas that were read know better whether the limit has been raised since.
	keys(refused) == set()
}
