package rules.loadbalancers.settings_drift_test

import data.lib.fixture
import data.rules.loadbalancers.settings_drift as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

change(snapshot, fields) := fixture.change(snapshot, "kubernetes.services", "web", fields)

pool(snapshot, fields) := fixture.change(snapshot, "openstack.pools", "web-pool", fields)

allowing(snapshot, ranges) := fixture.change(snapshot, "openstack.listeners", "web-listener", {"allowed_cidrs": ranges})

restricted := change(fixture.balanced, {"spec": {"loadBalancerSourceRanges": ["192.0.2.0/24"]}})

on_ovn := fixture.change(allowing(restricted, null), "openstack.loadbalancers", "web", {"provider": "ovn"})

local(type) := fixture.add(
	pool(change(fixture.balanced, {"spec": {"externalTrafficPolicy": "Local", "healthCheckNodePort": 31999}}), {"healthmonitor_id": "m"}),
	"openstack.healthmonitors", [{"id": "m", "type": type}],
)

test_fires_and_syncs[want] if {
	some want, snapshot in {
		"annotation proxy-protocol asks for PROXY": fixture.annotated(pool(fixture.balanced, {"protocol": "TCP"}), {"proxy-protocol": "true"}),
		"does not ask for the PROXY protocol": pool(fixture.balanced, {"protocol": "PROXYV2"}),
		"the Service asks for HTTP": fixture.annotated(fixture.balanced, {"x-forwarded-for": "true"}),
		"health-check port is 31999": local("HTTP"),
		"the listener allows every client": allowing(restricted, null),
		"the listener allows 192.0.2.0/25, and": allowing(restricted, ["192.0.2.0/25"]),
		"the Service allows every client": allowing(fixture.balanced, ["192.0.2.0/24"]),
	}
	found := rule.findings with input as snapshot
	contains(min(found).message, want)
	fixture.planned(found) == {"service.request-sync web"}
}

test_fires_as_a_warning[want] if {
	some want, snapshot in {
		"source-ranges": fixture.with_cloud_conf(on_ovn, {}),
		"subnet": fixture.annotated(fixture.balanced, {"subnet-id": "other"}),
		"address": change(
			fixture.balanced,
			{"spec": {"loadBalancerIP": "192.0.2.1"}, "status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.2"}]}}},
		),
		"forced-internal": fixture.with_event(
			fixture.balanced, {"kind": "Service", "namespace": "default", "name": "web"},
			"LoadBalancerForcedInternal", "Floating network configuration not provided",
		),
	}
	found := rule.findings with input as snapshot
	[[finding.key, finding.severity] | some finding in found] == [[want, "warning"]]
}

test_quiet[name] if {
	some name, snapshot in {
		"open": allowing(fixture.balanced, ["0.0.0.0/0"]),
		"the same ranges": allowing(restricted, ["192.0.2.0/25", "192.0.2.128/25"]),
		"ovn with its group": fixture.with_cloud_conf(on_ovn, {"manage-security-groups": true}),
		"a TCP monitor": local("TCP"),
	}
	said(snapshot) == set()
}

test_quiet_for_a_service_that_opts_out_of_tls if {
	terminating := fixture.with_cloud_conf(fixture.balanced, {"default-tls-container-ref": "https://barbican/v1/containers/1"})
	count(said(terminating)) == 1
	said(fixture.annotated(terminating, {"default-tls-container-ref": ""})) == set()
}

test_fires_with_no_sync_that_would_set_no_monitor_port if {
	found := rule.findings with input as fixture.with_cloud_conf(local("HTTP"), {"provider-requires-serial-api-calls": true})
	count(found) == 1
	fixture.planned(found) == set()
}

proxied(ingress) := change(
	fixture.annotated(pool(fixture.balanced, {"protocol": "PROXY"}), {"proxy-protocol": "true"}),
	{"status": {"loadBalancer": {"ingress": [ingress]}}},
)

test_fires_where_pods_skip_the_proxy_header if {
	contains(min(said(proxied({"ip": "10.0.1.200", "ipMode": "VIP"}))), "skip the load balancer")
	said(proxied({"ip": "10.0.1.200", "ipMode": "Proxy"})) == set()
	said(proxied({"hostname": "10.0.1.200.nip.io"})) == set()
}
