package lib.reach_test

import data.lib.fixture
import data.lib.reach

pods := ["10.244.2.0/24", "10.244.3.0/24"]

tcp := {"direction": "ingress", "peers": pods, "traffic": [reach.all_ports("tcp")]}

with_rules(rules) := fixture.replace_all(fixture.healthy, "openstack.security_groups", [
	fixture.group("nodes", [fixture.rule(fields) | some fields in rules]),
])

outcome(snapshot, need) := [verdict.verdict, object.get(verdict, "reason", "")] if {
	verdict := reach.admits("port-1", need) with input as snapshot
}

ports(protocol, low, high) := {"protocol": protocol, "port_range_min": low, "port_range_max": high}

from(prefix, fields) := object.union(fields, {"remote_ip_prefix": prefix})

allowed := ["allowed", ""]

blocked := ["blocked", "rules"]

spellings := {
	"anyone": [[{}], allowed],
	"zero range": [[from("0.0.0.0/0", {})], allowed],
	"protocol number": [[{"protocol": "6"}], allowed],
	"upper case": [[{"protocol": "TCP"}], allowed],
	"host bits": [[from("10.244.9.9/16", {})], allowed],
	"two halves of the ports": [[ports("tcp", 1, 30000), ports("6", 30001, 65535)], allowed],
	"two halves of a range": [[from("10.244.2.0/25", {}), from("10.244.2.128/25", {}), from(pods[1], {})], allowed],
	"split both ways": [
		[
			ports("tcp", 1, 99), from("10.244.2.0/25", ports("tcp", 50, 65535)),
			from("10.244.2.128/25", {"protocol": "tcp"}), from(pods[1], ports("tcp", 100, 65535)),
		],
		allowed,
	],
	"one port left out": [[ports("tcp", 1, 79), ports("tcp", 81, 65535)], blocked],
	"half a range left out": [[from("10.244.2.0/25", {}), from(pods[1], {})], blocked],
	"protocol zero": [[{"protocol": "0"}, {"protocol": "ip"}], blocked],
	"other protocol": [[{"protocol": "udp"}], blocked],
	"other family": [[{"ethertype": "IPv6"}, from("::/0", {"ethertype": "IPv6"})], blocked],
	"other direction": [[{"direction": "egress"}], blocked],
	"remote group on OVN": [[{"remote_group_id": "nodes"}], blocked],
	"no rules": [[], blocked],
}

test_spellings[name] if {
	some name, [rules, want] in spellings
	outcome(with_rules(rules), tcp) == want
}

test_a_gap_names_its_ports_and_peers if {
	snapshot := with_rules([ports("tcp", 1, 79), ports("tcp", 81, 65535), from(pods[0], {})])
	verdict := reach.admits("port-1", tcp) with input as snapshot
	verdict.gaps == [{"direction": "ingress", "protocol": 6, "min": 80, "max": 80, "peers": [pods[1]]}]
}

test_own_ranges_do_not_count if {
	need := object.union(tcp, {"own": {"port-2": [pods[0]]}})
	failed := reach.failures(["port-1", "port-2"], need) with input as with_rules([from(pods[1], {})])
	object.keys(failed) == {"port-1"}
}

test_own_ranges_do_not_hide_a_later_gap if {
	need := object.union(tcp, {"own": {"port-1": [pods[0]]}})
	rules := [from(pods[1], ports("tcp", port, port)) | some port in numbers.range(1, 8)]
	outcome(with_rules(rules), need) == blocked
}

by_group := with_rules([{"remote_group_id": "nodes"}])

test_remote_group_covers_pairs_on_ovs_only if {
	unknown := fixture.remove(by_group, "openstack.ports", "metadata-port")
	outcome(unknown, tcp) == ["unknown", "firewall"]
	outcome(unknown, tcp) == allowed with data.user as {"cluster": {"firewall": {"value": "ovs", "origin": "flag"}}}
	outcome(unknown, object.union(tcp, {"peers": ["10.0.1.12/32"]})) == allowed
	outcome(unknown, object.union(tcp, {"peers": ["10.0.1.99/32"]})) == blocked
}

test_a_group_that_is_named_matters_to_others if {
	need := object.union(tcp, {"peers": ["10.0.1.12/32"]})
	reach.admits_without("other", "port-1", need).verdict == "allowed" with input as by_group
	reach.admits_without("nodes", "port-1", need).verdict == "blocked" with input as by_group
}

test_address_groups if {
	rules := with_rules([{"remote_address_group_id": "set"}])
	outcome(fixture.add(rules, "openstack.address_groups", [{"id": "set", "addresses": pods}]), tcp) == allowed

	other := fixture.add(rules, "openstack.address_groups", [{"id": "set", "addresses": ["192.0.2.0/24"]}])
	outcome(other, tcp) == ["unknown", "address-group"]
	outcome(other, tcp) == blocked with data.user as {"cluster": {"firewall": {"value": "ovs", "origin": "flag"}}}
}

port_states := {
	"port security off": [{"port_security_enabled": false, "security_groups": []}, allowed],
	"no groups": [{"security_groups": []}, ["blocked", "no-groups"]],
	"down": [{"admin_state_up": false}, ["blocked", "port-down"]],
	"only an unreadable group": [{"security_groups": ["hidden"]}, ["unknown", "unreadable-group"]],
	"an unreadable group that does not matter": [{"security_groups": ["hidden", "nodes"]}, allowed],
}

test_port_states[name] if {
	some name, [fields, want] in port_states
	outcome(fixture.change(fixture.healthy, "openstack.ports", "port-1", fields), tcp) == want
}

test_stateless_replies_need_a_rule if {
	stateless := {"stateful": false}
	kubelet := object.union(tcp, {"traffic": [reach.traffic("tcp", 10250, 10250)]})
	outcome(fixture.change(with_rules([{}]), "openstack.security_groups", "nodes", stateless), kubelet) == blocked
	outcome(fixture.change(fixture.healthy, "openstack.security_groups", "nodes", stateless), kubelet) == allowed
}

pair(text) := {"ip_address": text, "mac_address": "fa:16:3e:00:00:01"}

pairs := {
	"exact": [[pair("10.244.1.0/24")], true],
	"wider": [[pair("10.0.0.0/8")], true],
	"everything": [[pair("0.0.0.0/0")], true],
	"two halves": [[pair("10.244.1.0/25"), pair("10.244.1.128/25")], true],
	"one half": [[pair("10.244.1.0/25")], false],
	"host bits": [[pair("10.244.1.7/24")], false],
	"other family": [[pair("::/0")], false],
	"other MAC": [[{"ip_address": "10.244.1.0/24", "mac_address": "fa:16:3e:ff:ff:ff"}], false],
}

test_pairs[name] if {
	some name, [held, want] in pairs
	snapshot := fixture.change(fixture.healthy, "openstack.ports", "port-1", {"allowed_address_pairs": held})
	found := [reason | reason := reach.may_use("port-1", "10.244.1.0/24")] with input as snapshot
	count(found) == 1 == want
}

test_longest_prefix_wins_and_equal_ones_share if {
	routes := [
		{"destination": "10.0.0.0/8", "nexthop": "10.0.1.250"},
		{"destination": "10.244.1.0/24", "nexthop": "10.0.1.11"},
		{"destination": "10.244.1.7/24", "nexthop": "10.0.1.12"},
	]
	snapshot := fixture.change(fixture.healthy, "openstack.routers", "router", {"routes": routes})
	reach.routes("router", "10.244.1.5") == array.slice(routes, 1, 3) with input as snapshot
	reach.routes("router", "10.244.2.5") == [routes[0]] with input as snapshot
	reach.routes("router", "10.0.1.12") == [] with input as snapshot
	reach.routes("router", "192.0.2.1") == [] with input as snapshot
}

test_holders_and_deciding_rules if {
	[port.id | some port in reach.holders("net", "FD00:1:0::12")] == ["port-2"] with input as fixture.healthy
	found := reach.matching_rules("port-1", "ingress", "10.244.2.7", reach.traffic("udp", 53, 53)) with input as fixture.healthy
	[rule.id | some rule in found] == ["nodes-rule-3"]
}
