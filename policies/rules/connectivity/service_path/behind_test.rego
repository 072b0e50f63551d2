package rules.connectivity.service_path_test

import data.lib.fixture
import data.rules.connectivity.service_path

causes(snapshot) := {$"{link.rule} {link.subject.name}" | some finding in found; some link in finding.caused_by} if {
	found := service_path.findings with input as snapshot
}

stopped := fixture.change(fixture.published, "openstack.servers", "server-2", {"status": "SHUTOFF", "updated": fixture.just_now})

test_fires_for_a_stopped_member if causes(stopped) == {"nodes/server-not-running node-2"}

test_quiet_once_the_monitor_avoids_the_member if {
	causes(fixture.change(stopped, "openstack.members", "web-10.0.1.12", {"operating_status": "ERROR"})) == set()
}

test_quiet_while_a_drained_node_is_off if {
	causes(fixture.change(stopped, "kubernetes.nodes", "node-2", {"spec": {"unschedulable": true}})) == set()
}

test_fires_for_pods_that_other_nodes_cannot_reach if {
	"routes/missing-route node-2" in causes(fixture.remove_routes(fixture.published, "10.244.2."))
	causes(fixture.set_pairs(fixture.published, 3, [])) == {"routes/missing-address-pair node-3"}
	"connectivity/pod-traffic node-1" in causes(fixture.set_ingress(fixture.published, []))
}

test_quiet_for_the_other_family_and_for_the_policy_local if {
	causes(fixture.remove_routes(fixture.published, "fd00:244:0:2:")) == set()
	local := fixture.change(fixture.published, "kubernetes.services", "web", {"spec": {"externalTrafficPolicy": "Local"}})
	causes(fixture.remove_routes(local, "10.244.2.")) == set()
}

test_fires_for_health_checks_that_fail_on_a_ready_node if {
	degraded := fixture.change(fixture.published, "openstack.pools", "web-pool", {"operating_status": "DEGRADED"})
	failing := fixture.change(degraded, "openstack.members", "web-10.0.1.12", {"operating_status": "ERROR"})
	"nodes/port-down node-2" in causes(failing)
	causes(fixture.change(failing, "kubernetes.services", "web", {"spec": {"externalTrafficPolicy": "Local"}})) == set()
	causes(fixture.change(failing, "kubernetes.nodes", "node-2", {"spec": {"unschedulable": true}})) == set()
}
