package rules.nodes.port_down_test

import data.lib.fixture
import data.rules.nodes.port_down as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

port(fields) := fixture.change(fixture.healthy, "openstack.ports", "port-1", fields)

test_fires_for_a_disabled_port_and_enables_it if {
	found := rule.findings with input as port({"admin_state_up": false, "updated_at": fixture.just_now})
	fixture.planned(found) == {"port.enable port-1"}
}

test_fires_for_a_port_that_stays_down if {
	said(port({"status": "DOWN"})) == {"its server runs, but its port node-1 has been DOWN since 2026-01-01T12:00:00Z"}
}

test_fires_as_a_warning_for_a_second_port if {
	some finding in rule.findings with input as fixture.change(
		fixture.second_port(fixture.healthy, 1),
		"openstack.ports",
		"storage-1",
		{"status": "DOWN"},
	)
	finding.severity == "warning"
}

test_quiet[name] if {
	some name, snapshot in {
		"healthy": fixture.healthy,
		"a moment ago": port({"status": "DOWN", "updated_at": fixture.just_now}),
		"bare metal": port({"status": "DOWN", "binding:vnic_type": "baremetal"}),
		"stopped": fixture.change(port({"status": "DOWN"}), "openstack.servers", "server-1", {"status": "SHUTOFF"}),
	}
	said(snapshot) == set()
}

test_quiet_for_a_soft_deleted_server if {
	deleted := fixture.change(fixture.healthy, "openstack.servers", "server-1", {"status": "SOFT_DELETED"})
	rule.findings == set() with input as fixture.change(deleted, "openstack.ports", "port-1", {"status": "DOWN"})
}
