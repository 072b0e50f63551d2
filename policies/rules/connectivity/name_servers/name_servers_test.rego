package rules.connectivity.name_servers_test

import data.lib.fixture
import data.rules.connectivity.name_servers as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

announcing(servers) := fixture.change(
	fixture.change(fixture.healthy, "openstack.subnets", "subnet-4", {"dns_nameservers": servers}),
	"openstack.security_groups", "nodes",
	fixture.group("nodes", [fixture.rule({"direction": "egress", "remote_ip_prefix": "10.0.0.0/8"})]),
)

test_fires_if_every_name_server_is_blocked if {
	said(announcing(["192.0.2.53", "192.0.2.54"])) == {
		"no egress rule of node-1, node-2, node-3 lets a query reach its name server 192.0.2.53 or 192.0.2.54",
	}
}

test_fires_if_no_port_has_the_address if {
	said(announcing(["10.0.1.53"])) == {"its name server 10.0.1.53 lies in its own range, and no port has that address"}
}

test_quiet[servers] if {
	some servers in [[], ["10.0.1.1"], ["10.0.1.53", "10.0.0.53"], ["192.0.2.53", "10.0.0.53"], ["127.0.0.53"]]
	said(announcing(servers)) == set()
}
