package rules.acme.ssh_open_test

import data.lib.fixture
import data.rules.acme.ssh_open as rule

with_rule(fields) := fixture.add(fixture.healthy, "openstack.security_groups", [group]) if {
	group := fixture.group("extra", [fixture.rule(fields)])
}

ssh := {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22}

test_fires_for_any_source if {
	count(rule.findings) == 1 with input as with_rule(ssh)
}

test_fires_for_all_ports if {
	count(rule.findings) == 1 with input as with_rule({"remote_ip_prefix": "0.0.0.0/0"})
}

test_quiet_for_a_remote_group if {
	rule.findings == set() with input as with_rule(object.union(ssh, {"remote_group_id": "bastion"}))
}
