package rules.loadbalancers.internal_exposed_test

import data.lib.fixture
import data.rules.loadbalancers.internal_exposed as rule

public := fixture.add(fixture.balanced, "openstack.floatingips", [fixture.floating_ip("web", "web-vip")])

exposed := fixture.change(
	public,
	"kubernetes.services",
	"web",
	{"metadata": {"annotations": {"service.beta.kubernetes.io/openstack-internal-load-balancer": "true"}}},
)

test_fires_for_an_internal_service if {
	found := rule.findings with input as exposed
	count(found) == 1
	fixture.planned(found) == {"floating-ip.detach ip-web"}
}

test_fires_under_internal_lb if {
	snapshot := fixture.add(
		public,
		"kubernetes.cloud_controllers",
		[{"flags": {"cluster-name": "prod"}, "config": {"loadbalancer": {"internal-lb": true}}}],
	)
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"floating-ip.detach ip-web"}
}

test_no_action_that_cuts_off_a_public_service if {
	snapshot := fixture.add(exposed, "kubernetes.services", [object.union(fixture.service("web"), {"metadata": {"name": "shop"}})])
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
}

test_quiet_for_a_public_service if {
	rule.findings == set() with input as public
}

test_quiet_for_a_spelling_that_the_controller_ignores if {
	snapshot := fixture.change(
		public,
		"kubernetes.services",
		"web",
		{"metadata": {"annotations": {"service.beta.kubernetes.io/openstack-internal-load-balancer": "True"}}},
	)
	rule.findings == set() with input as snapshot
}

test_no_action_where_the_only_listener_is_not_the_services if {
	found := rule.findings with input as fixture.change(exposed, "openstack.listeners", "web-listener", {"protocol_port": 443})
	count(found) == 1
	fixture.planned(found) == set()
}

forwarding(port) := fixture.change(exposed, "openstack.floatingips", "ip-web", {"port_id": null, "port_forwardings": [{
	"id": "forwarding", "protocol": "tcp", "internal_port_id": "web-vip", "internal_ip_address": "10.0.1.200",
	"internal_port": port, "external_port": 8080,
}]})

test_a_port_forwarding_to_one_of_its_ports if {
	count(rule.findings) == 0 with input as forwarding(81)
	some finding in rule.findings with input as forwarding(80)
	finding.message == "it is internal, but floating IP 203.0.113.7 forwards TCP 8080 to it"
}
