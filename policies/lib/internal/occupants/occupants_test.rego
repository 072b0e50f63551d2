package lib.internal.occupants_test

import data.lib.fixture
import data.lib.internal.occupants

test_only_compute_and_bare_metal_ports_are_servers[owner] if {
	some owner, is_server in {
		"compute:nova": true, "baremetal:none": true,
		"ovn-lb:vip": false, "manila:share": false, "Octavia": false, "network:f5lbaasv2": false,
	}
	port := object.union(fixture.port(7), {"device_owner": owner, "device_id": "device"})
	found := occupants.servers_on.net with input as fixture.add(fixture.healthy, "openstack.ports", [port])
	listed := "device" in found
	listed == is_server
}

test_a_port_of_a_listed_server_counts_whatever_its_owner if {
	snapshot := fixture.change(fixture.healthy, "openstack.ports", "port-1", {"device_owner": ""})
	occupants.port_server["port-1"] == "server-1" with input as snapshot
}
