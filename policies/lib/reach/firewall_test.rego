package lib.reach_test

import data.lib.fixture
import data.lib.reach

on(firewall, snapshot, need) := result if result := outcome(snapshot, need) with data.user as fixture.flags({"firewall": firewall})

bound(snapshot, hybrid) := fixture.change(without_ovn, "openstack.ports", "port-1", {"binding:vif_details": details}) if {
	without_ovn := fixture.remove(snapshot, "openstack.ports", "metadata-port")
	details := {"ovs_hybrid_plug": hybrid, "bound_drivers": {"0": "openvswitch"}}
}

kubelet_need := object.union(tcp, {"traffic": [reach.traffic("tcp", 10250, 10250)]})

stateless_group := fixture.change(with_rules([{}]), "openstack.security_groups", "nodes", {"stateful": false})

undecided := ["unknown", "firewall-driver"]

test_only_the_openvswitch_driver_tracks_a_stateless_group if {
	on("openvswitch", stateless_group, kubelet_need) == allowed
	on("iptables_hybrid", stateless_group, kubelet_need) == blocked
	on("ovs", stateless_group, kubelet_need) == undecided
}

test_an_administrator_sees_the_driver if {
	outcome(bound(stateless_group, true), kubelet_need) == blocked
	outcome(bound(stateless_group, false), kubelet_need) == allowed
}

test_only_iptables_reads_protocol_0_as_any if {
	zero := with_rules([{"protocol": "0"}])
	on("iptables_hybrid", zero, tcp) == allowed
	on("openvswitch", zero, tcp) == blocked
	on("ovs", zero, tcp) == undecided
}

test_a_current_ovn_enforces_address_groups if {
	snapshot := fixture.add(
		with_rules([{"remote_address_group_id": "set"}]),
		"openstack.address_groups",
		[{"id": "set", "addresses": [pods[0]]}],
	)
	extension := {"id": "empty-string-filtering", "alias": "empty-string-filtering"}
	outcome(fixture.add(snapshot, "openstack.network_extensions", [extension]), tcp) == blocked
	outcome(snapshot, tcp) == blocked with data.user as {"params": {"connectivity": {"open_to_world": {"address_groups_enforced": true}}}}
}

test_an_address_group_that_cannot_be_read if {
	on("ovs", with_rules([{"remote_address_group_id": "hidden"}]), tcp) == ["unknown", "address-group"]
}

test_ovs_masks_the_host_bits_of_a_pair if {
	snapshot := fixture.set_pairs(fixture.healthy, 1, ["10.244.1.7/24"])
	reach.may_use("port-1", "10.244.1.0/24") with input as snapshot with data.user as fixture.flags({"firewall": "ovs"})
	not reach.use_doubt("port-1", "10.244.1.0/24") with input as snapshot
	reach.use_doubt("port-1", "10.244.1.0/24") with input as fixture.remove(snapshot, "openstack.ports", "metadata-port")
}

test_groups_may_not_filter_an_sr_iov_port if {
	direct := fixture.change(with_rules([]), "openstack.ports", "port-1", {"binding:vnic_type": "direct"})
	outcome(direct, tcp) == ["unknown", "vnic-type"]
	reach.may_use("port-1", "192.0.2.1") == {"by": "vnic-type"} with input as direct
	outcome(fixture.change(direct, "openstack.ports", "port-1", {"binding:vif_details": {"port_filter": true}}), tcp) == blocked
}

without_field(snapshot, field) := fixture.replace_all(snapshot, "openstack.ports", [object.remove(port, [field]) |
	some port in snapshot.openstack.ports
])

test_a_cloud_that_lacks_an_extension if {
	reach.may_use("port-1", "10.244.1.0/24") == {"by": "no-address-pairs"} with input as without_field(
		fixture.healthy,
		"allowed_address_pairs",
	)
	outcome(without_field(with_rules([]), "security_groups"), tcp) == allowed
	outcome(without_field(with_rules([]), "port_security_enabled"), tcp) == blocked
}
