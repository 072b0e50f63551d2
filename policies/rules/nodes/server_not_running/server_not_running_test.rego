package rules.nodes.server_not_running_test

import data.lib.fixture
import data.rules.nodes.server_not_running as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

server(fields) := fixture.change(fixture.with_volume, "openstack.servers", "server-1", fields)

test_fires_and_names_the_volume if {
	said(server({"status": "SHUTOFF"})) == {
		"its server node-1 is SHUTOFF, and holds the volume of PersistentVolume pv-1",
		"its volume is attached to the server of node node-1, which is SHUTOFF, so a pod on another node may wait for it",
	}
}

test_fires_with_novas_fault if endswith(
	min(said(server({"status": "ERROR", "fault": {"message": "Disk full."}}))),
	`Nova says: "Disk full"`,
)

test_fires_for_a_crashed_guest if contains(min(said(server({"OS-EXT-STS:power_state": 6}))), "ACTIVE but crashed")

test_quiet[name] if {
	some name, fields in {
		"running": {"OS-EXT-STS:power_state": 1},
		"live migration": {"status": "MIGRATING"},
		"a reboot": {"status": "REBOOT", "updated": fixture.just_now},
	}
	said(server(fields)) == set()
}

test_fires_for_a_server_that_powered_itself_off if {
	action := {"action": "stop", "start_time": "2026-01-01T13:00:00.000000", "user_id": null}
	some message in said(server({"status": "SHUTOFF", "stopped_by": action}))
	contains(message, "SHUTOFF since 2026-01-01T13:00:00Z, when Nova found that it had powered itself off")
}

just_stopped := server({"status": "SHUTOFF", "updated": fixture.just_now})

test_fires_at_once_for_a_server_that_is_off if count(said(just_stopped)) == 2

test_quiet_for_a_stop_that_looks_planned[name] if {
	some name, snapshot in {
		"drained": fixture.change(just_stopped, "kubernetes.nodes", "node-1", {"spec": {"unschedulable": true}}),
		"being deleted": fixture.change(just_stopped, "kubernetes.nodes", "node-1", {"metadata": {"deletionTimestamp": fixture.just_now}}),
		"starting": fixture.change(just_stopped, "openstack.servers", "server-1", {"OS-EXT-STS:task_state": "powering-on"}),
	}
	said(snapshot) == set()
}
