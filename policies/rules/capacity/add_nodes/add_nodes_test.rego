package rules.capacity.add_nodes_test

import data.lib.fixture
import data.rules.capacity.add_nodes

test_quiet_without_the_flag if {
	add_nodes.not_applicable with input as fixture.healthy
	add_nodes.findings == set() with input as fixture.healthy
}

test_quiet_when_the_nodes_fit if {
	finding := _answer(fixture.healthy, 12)
	finding.severity == "info"
	_first(finding)[1] == 12
}

test_fires_for_routes if _answer(fixture.healthy, 13).severity == "error"

test_fires_for_each_quota if {
	every case in [
		["compute", {"id": "instances", "limit": 5, "used": 3, "reserved": 1}, 1],
		["compute", {"id": "cores", "limit": 11, "used": 6, "reserved": 0}, 2],
		["compute", {"id": "ram", "limit": 16383, "used": 12288, "reserved": 0}, 0],
		["network", {"id": "port", "limit": 10, "used": 12, "reserved": 0}, 0],
	] {
		finding := _answer(fixture.replace_all(fixture.healthy, $"openstack.{case[0]}_quotas", [case[1]]), 3)
		finding.severity == "error"
		_first(finding) == [$"the quota {case[1].id}", case[2]]
	}
}

test_fires_for_boot_volumes_and_not_for_persistent_volumes if {
	quota := [{"id": "gigabytes", "limit": 100, "used": 50, "reserved": 0}]
	limited := fixture.replace_all(fixture.with_volume, "openstack.volume_quotas", quota)
	_answer(limited, 3).severity == "info"
	boot := [object.union(json.remove(fixture.volume(1, ["server-1"]), ["metadata"]), {"size": 20})]
	_first(_answer(fixture.replace_all(limited, "openstack.volumes", boot), 3)) == ["the quota gigabytes", 2]
}

test_fires_for_the_members_of_load_balancers if {
	_first(_answer(fixture.with_quota(fixture.balanced, "openstack.loadbalancer_quotas", "member", 2), 3)) == ["the quota member", 2]
}

test_fires_for_addresses if {
	pools := {"allocation_pools": [{"start": "10.0.1.11", "end": "10.0.1.15"}]}
	_first(_answer(fixture.change(fixture.healthy, "openstack.subnets", "subnet-4", pools), 3))[1] == 2
}

test_fires_for_pod_ranges if {
	user := fixture.flags({"add_nodes": 2, "cidrs": ["10.244.0.0/22", "fd00:244::/56"]})
	some finding in add_nodes.findings with input as fixture.healthy with data.user as user
	_first(finding) == ["the IPv4 pod ranges", 1]
}

test_fires_for_a_server_group if {
	group := {"id": "g", "name": "workers", "policy": "anti-affinity", "members": ["server-1", "server-2", "server-3"]}
	quota := {"id": "server_group_members", "limit": 4, "used": 0, "reserved": 0}
	grouped := fixture.add(fixture.add(fixture.healthy, "openstack.server_groups", [group]), "openstack.compute_quotas", [quota])
	_first(_answer(grouped, 2)) == ["the size of server group workers", 1]
}

test_unknown_quotas_are_a_skip if {
	snapshot := fixture.missing(fixture.healthy, "openstack.compute_quotas", "forbidden")
	add_nodes.skipped == {"openstack.compute_quotas is forbidden"} with input as snapshot with data.user as _user(1)
}

_user(n) := fixture.flags({"add_nodes": n, "cidrs": ["10.244.0.0/16", "fd00:244::/56"]})

_answer(snapshot, n) := finding if {
	some finding in add_nodes.findings with input as snapshot with data.user as _user(n)
}

_first(finding) := [finding.evidence.limits[0].name, finding.evidence.limits[0].fit]

test_fires_for_the_quota_of_a_volume_type if {
	root := object.union(object.remove(fixture.volume(9, []), {"metadata"}), {"size": 50, "volume_type": "ssd"})
	stored := fixture.add(fixture.healthy, "openstack.volumes", [root])
	booted := fixture.change(stored, "openstack.servers", "server-1", fixture.holding([root.id]))
	_first(_answer(fixture.with_quota(booted, "openstack.volume_quotas", "gigabytes_ssd", 60), 2)) == ["the quota gigabytes_ssd", 1]
}
