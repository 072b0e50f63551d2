package lib.nodes_test

import data.lib.fixture
import data.lib.nodes

other_id := "0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9"

node_2(snapshot, fields) := fixture.change(snapshot, "kubernetes.nodes", "node-2", fields)

unnamed := node_2(fixture.healthy, {"spec": {"providerID": ""}})

# A server of another cluster, whose ID is `other_id`, with one address.
with_other_server(snapshot, name, address) := fixture.add(with_server, "openstack.ports", [port]) if {
	with_server := fixture.add(snapshot, "openstack.servers", [{"id": other_id, "name": name, "addresses": {}}])
	port := object.union(fixture.port(8), {"device_id": other_id, "network_id": "other", "fixed_ips": [{"ip_address": address}]})
}

join(snapshot) := [id, by] if {
	[id, by] := [nodes.server_id["node-2"], nodes.joined_by["node-2"]] with input as snapshot
} else := kind if {
	kind := nodes.unjoined["node-2"].kind with input as snapshot
}

test_joins_by_every_form_of_provider_id[id] if {
	some id in ["openstack:///server-2", "openstack://RegionOne/server-2", "/SERVER-2", "openstack:///RegionOne/server-2"]
	join(node_2(fixture.healthy, {"spec": {"providerID": id}})) == ["server-2", "providerID"]
}

test_joins_by_name_and_address[id] if {
	some id in ["", "k3s://node-2", "rke2://node-2"]
	join(node_2(fixture.healthy, {"spec": {"providerID": id}})) == ["server-2", "name and address"]
}

test_joins_a_server_whose_name_nova_changed_into_the_host_name[name] if {
	some name in ["Node_2", "node-2.example.org", "node.2"]
	join(fixture.change(unnamed, "openstack.servers", "server-2", {"name": name})) == ["server-2", "name and address"]
}

test_the_system_uuid_wins[reported] if {
	some reported in [other_id, upper(other_id), "3d2c1b0a-5f4e-7160-8293-a4b5c6d7e8f9"]
	snapshot := node_2(with_other_server(unnamed, "vm", "10.0.1.12"), {"status": {"nodeInfo": {"systemUUID": reported}}})
	join(snapshot) == [other_id, "system UUID"]
}

test_the_same_address_on_another_network_does_not_confuse if {
	join(with_other_server(unnamed, "other", "10.0.1.12")) == ["server-2", "name and address"]
}

test_less_than_one_certain_server_joins_nothing[name] if {
	some name, snapshot in {
		"two servers fit": with_other_server(unnamed, "node-2", "10.0.1.12"),
		"only the name fits": fixture.reporting(unnamed, 2, ["10.0.1.99"]),
		"only the address fits": fixture.change(unnamed, "openstack.servers", "server-2", {"name": "vm"}),
		"servers cannot be read": fixture.missing(unnamed, "openstack.servers", "forbidden"),
		"another Node has the server": fixture.add(unnamed, "kubernetes.nodes", [object.union(fixture.node(2), {"metadata": {"name": "new"}})]),
	}
	join(snapshot) == "uncertain"
}

test_a_node_that_no_server_resembles_is_outside if {
	join(fixture.remove(fixture.remove(unnamed, "openstack.servers", "server-2"), "openstack.ports", "port-2")) == "outside"
}

test_a_provider_id_against_the_evidence_joins_nothing[name] if {
	wrong := node_2(fixture.healthy, {"spec": {"providerID": $"openstack:///{other_id}"}})
	some name, snapshot in {
		"no shared address": with_other_server(wrong, "beta-1", "10.0.2.11"),
		"the same address on another network": with_other_server(wrong, "beta-1", "10.0.1.12"),
		"the UUID of another server": node_2(
			with_other_server(fixture.healthy, "vm", "10.0.1.12"),
			{"status": {"nodeInfo": {"systemUUID": other_id}}},
		),
	}
	join(snapshot) == "contradicted"
	object.keys(nodes.ports) == {"node-1", "node-3"} with input as snapshot
}

test_no_evidence_is_no_contradiction[name] if {
	some name, snapshot in {
		"no address yet": fixture.reporting(fixture.healthy, 2, []),
		"one stale address of two": fixture.reporting(fixture.healthy, 2, ["10.0.1.99", "fd00:1::12"]),
		"the server is gone": fixture.remove(fixture.remove(fixture.healthy, "openstack.servers", "server-2"), "openstack.ports", "port-2"),
	}
	join(snapshot) == ["server-2", "providerID"]
}
