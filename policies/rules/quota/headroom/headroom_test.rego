package rules.quota.headroom_test

import data.lib.fixture
import data.rules.quota.headroom as rule

quota(id, used, reserved, limit) := {"id": id, "used": used, "reserved": reserved, "limit": limit}

neutron(quotas) := fixture.add(fixture.healthy, "openstack.network_quotas", quotas)

flagged(snapshot) := names if {
	found := rule.findings with input as snapshot
	names := {finding.subject.name | some finding in found}
}

test_fires_at_the_threshold_counting_reservations if flagged(neutron([quota("port", 88, 2, 100)])) == {"port"}

test_fires_above_a_lowered_limit if flagged(neutron([quota("floatingip", 2, 0, 0)])) == {"floatingip"}

test_fires_at_the_users_threshold if {
	user := {"params": {"quota": {"headroom": {"percent": 50}}}}
	flagged(neutron([quota("port", 50, 0, 100)])) == {"port"} with data.user as user
}

test_fires_for_nova_while_neutron_is_unknown if {
	full := fixture.add(fixture.healthy, "openstack.compute_quotas", [quota("instances", 10, 0, 10)])
	snapshot := fixture.missing(full, "openstack.network_quotas", "forbidden")
	flagged(snapshot) == {"instances"}
	rule.skipped == {"openstack.network_quotas is forbidden"} with input as snapshot
}

test_quiet_below_the_threshold_unlimited_switched_off_or_irrelevant if {
	flagged(neutron([
		quota("port", 89, 0, 100), quota("security_group", 500, 0, -1),
		quota("floatingip", 0, 0, 0), quota("router", 1, 0, 1),
	])) == set()
}

test_fires_for_every_service[id] if {
	some id, source in {
		"ram": "compute", "cores": "compute", "gigabytes": "volume", "volumes_fast": "volume",
		"load_balancer": "loadbalancer", "health_monitor": "loadbalancer",
	}
	flagged(fixture.add(fixture.healthy, $"openstack.{source}_quotas", [quota(id, 10, 0, 10)])) == {id}
}

test_quiet_with_a_notice_where_neutron_gives_no_details if {
	count(rule.notices) == 1 with input as fixture.missing(fixture.healthy, "openstack.network_quotas", "absent")
}

test_quiet_for_a_unified_limit_that_is_not_registered if {
	flagged(fixture.replace_all(fixture.healthy, "openstack.compute_quotas", [quota("cores", 5, 0, 0)])) == set()
}
