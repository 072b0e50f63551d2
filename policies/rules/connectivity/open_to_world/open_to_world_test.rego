package rules.connectivity.open_to_world_test

import data.lib.fixture
import data.rules.connectivity.open_to_world as rule

tcp(low, high) := {"protocol": "tcp", "port_range_min": low, "port_range_max": high}

unfiltered := fixture.change(fixture.healthy, "openstack.ports", "port-1", {
	"port_security_enabled": false,
	"security_groups": [],
})

test_fires[name] if {
	some name, rules in {
		"kubelet": [tcp(10250, 10250)],
		"etcd": [tcp(2000, 3000)],
		"IPv6": [{"ethertype": "IPv6", "remote_ip_prefix": "::/0"}],
		"two halves": [{"remote_ip_prefix": "0.0.0.0/1"}, {"remote_ip_prefix": "128.0.0.0/1"}],
		"an address group on OVN": [{"remote_address_group_id": "set"}],
	}
	count(rule.findings) == 3 with input as fixture.set_ingress(fixture.healthy, rules)
}

test_fires_without_port_security_behind_a_floating_ip if {
	count(rule.findings) == 1 with input as fixture.add(unfiltered, "openstack.floatingips", [{"port_id": "port-1"}])
}

test_quiet[name] if {
	some name, snapshot in {
		"healthy": fixture.healthy,
		"API server and node ports": fixture.set_ingress(fixture.healthy, [tcp(6443, 6443), tcp(30000, 32767)]),
		"a remote group": fixture.set_ingress(fixture.healthy, [{"remote_group_id": "nodes"}]),
		"a private port without port security": unfiltered,
	}
	rule.findings == set() with input as snapshot
}

forwarding(snapshot, port) := fixture.add(snapshot, "openstack.floatingips", [{
	"id": "shared", "floating_ip_address": "203.0.113.77", "router_id": "router", "port_id": null,
	"port_forwardings": [{"protocol": "tcp", "internal_ip_address": "10.0.1.11", "internal_port": port, "external_port": 1}],
}])

test_a_port_forwarding_exposes_its_own_port if {
	count(rule.findings) == 1 with input as forwarding(unfiltered, 10250)
	count(rule.findings) == 0 with input as forwarding(unfiltered, 22)
}

test_an_sr_iov_port_may_be_open_where_it_is_public if {
	direct := fixture.change(fixture.healthy, "openstack.ports", "port-1", {"binding:vnic_type": "direct"})
	count(rule.findings) == 0 with input as direct
	some finding in rule.findings with input as fixture.add(direct, "openstack.floatingips", [fixture.floating_ip("node", "port-1")])
	contains(finding.message, "may admit")
}

test_the_advice_names_every_open_rule if {
	some finding in rule.findings with input as fixture.set_ingress(fixture.healthy, [tcp(2379, 2380), tcp(10250, 10250)])
	strings.count(fixture.advice(finding), "security group rule delete") == 2
}
