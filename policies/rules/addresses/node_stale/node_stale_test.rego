package rules.addresses.node_stale_test

import data.lib.fixture
import data.rules.addresses.node_stale as rule

claims(address) := fixture.reporting(fixture.healthy, 2, ["10.0.1.12", address])

cached := fixture.change(claims("203.0.113.9"), "openstack.servers", "server-2", {"addresses": {"other": [{
	"addr": "203.0.113.9",
	"OS-EXT-IPS:type": "floating",
}]}})

floating_on(port) := fixture.add(cached, "openstack.floatingips", [{"id": "f", "floating_ip_address": "203.0.113.9", "port_id": port}])

test_fires_for_another_servers_address if {
	[{"10.0.1.13"}] == [finding.evidence.stale | some finding in rule.findings] with input as claims("10.0.1.13")
}

test_fires_when_only_novas_cache_has_it if {
	some finding in rule.findings with input as floating_on(null)
	contains(finding.advice, "cache")
}

test_quiet_for_what_the_server_has if {
	access := fixture.change(claims("198.51.100.1"), "openstack.servers", "server-2", {"accessIPv4": "198.51.100.1"})
	every snapshot in [fixture.healthy, claims("fd00:0001::0012"), floating_on("port-2"), cached, access] {
		rule.findings == set() with input as snapshot
	}
}
