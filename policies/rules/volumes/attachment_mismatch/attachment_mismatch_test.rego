package rules.volumes.attachment_mismatch_test

import data.lib.fixture
import data.rules.volumes.attachment_mismatch as rule

outcome(snapshot) := [[object.get(finding, "severity", "error") | some finding in found], count(skips)] if {
	found := rule.findings with input as snapshot
	skips := rule.skipped with input as snapshot
}

volume(snapshot, fields) := fixture.change(snapshot, "openstack.volumes", "volume-1", fields)

request(snapshot, fields) := fixture.change(snapshot, "kubernetes.volumeattachments", "pv-1-on-node-1", fields)

unrequested(snapshot) := fixture.replace_all(snapshot, "kubernetes.volumeattachments", [])

# The fixture with the volume on these servers in Nova and in Cinder. server-9 is no node.
placed(nova, cinder) := fixture.replace_all(
	volume(fixture.with_volume, fixture.volume(1, cinder)),
	"openstack.servers",
	[object.union(fixture.server(n), fixture.holding(["volume-1" | $"server-{n}" in nova])) | some n in [1, 2, 3, 9]],
)

test_fires_and_shows_all_three_sides if {
	some finding in rule.findings with input as placed(["server-2"], ["server-9"])
	finding.message == "attached to node-1 in Kubernetes, node-2 in Nova, server node-9 in Cinder"
}

test_fires_when_any_one_side_differs if {
	outcome(placed([], ["server-1"])) == [["error"], 0]
	outcome(placed(["server-1"], [])) == [["error"], 0]
	outcome(placed([], [])) == [["error"], 0]
	outcome(unrequested(fixture.with_volume)) == [["error"], 0]
	outcome(unrequested(placed(["server-9"], ["server-9"]))) == [["error"], 0]
}

test_fires_when_retries_keep_the_volume_fresh if {
	retried := volume(fixture.with_volume, {"status": "detaching", "updated_at": "2026-01-02T11:59:59.000000"})
	outcome(request(retried, {"status": {"attached": false}})) == [["error"], 0]
}

test_fires_for_a_server_that_is_gone if {
	unlisted := fixture.remove(fixture.with_volume, "openstack.servers", "server-1")
	outcome(fixture.looked_up(unlisted, "Server", "server-1", "not-found")) == [["error"], 0]
}

test_info_while_attaching_or_detaching if {
	attaching := {"metadata": {"creationTimestamp": fixture.just_now}, "status": {"attached": false}}
	outcome(request(fixture.with_volume, attaching)) == [["info"], 0]
	outcome(request(placed([], []), {"metadata": {"deletionTimestamp": fixture.just_now}})) == [["info"], 0]
	outcome(volume(placed([], []), {"updated_at": "2026-01-02T11:59:59.000000"})) == [["info"], 0]
	outcome(volume(placed([], []), {"updated_at": "2026-01-02T11:55:00.000000"})) == [["error"], 0]
}

test_quiet_when_all_agree if {
	outcome(fixture.with_volume) == [[], 0]
	outcome(unrequested(placed([], []))) == [[], 0]
}

test_quiet_when_multiattach_is_shared_outside_the_cluster if {
	both := ["server-1", "server-9"]
	outcome(volume(placed(both, both), {"multiattach": true})) == [[], 0]
}

test_quiet_when_a_released_volume_has_moved_on if {
	moved := unrequested(placed(["server-9"], ["server-9"]))
	outcome(fixture.change(moved, "kubernetes.persistentvolumes", "pv-1", {"status": {"phase": "Released"}})) == [[], 0]
}

test_quiet_for_a_shelved_server if {
	shelved := fixture.change(placed(["server-1"], []), "openstack.servers", "server-1", {"status": "SHELVED_OFFLOADED"})
	outcome(shelved) == [[], 0]
}

test_quiet_for_an_in_tree_attachment if {
	status := {"status": {"volumesAttached": [{"name": "kubernetes.io/cinder/volume-1"}]}}
	outcome(fixture.change(unrequested(fixture.with_volume), "kubernetes.nodes", "node-1", status)) == [[], 0]
}

test_quiet_but_skipped_when_a_side_is_unknown if {
	outcome(fixture.missing(fixture.with_volume, "kubernetes.volumeattachments", "forbidden")) == [[], 1]
	outcome(fixture.remove(fixture.with_volume, "openstack.servers", "server-1")) == [[], 1]
	unjoined := {"spec": {"providerID": ""}, "status": {"addresses": []}}
	outcome(fixture.change(fixture.with_volume, "kubernetes.nodes", "node-1", unjoined)) == [[], 1]
}

refused := {"status": {"attached": false, "attachError": {"message": "Invalid volume"}}}

held := {"metadata": {"deletionTimestamp": fixture.long_ago}, "status": {"detachError": {"message": "timed out"}}}

test_fires_when_all_agree_and_the_request_keeps_failing if {
	outcome(request(placed([], []), refused)) == [["error"], 0]
	outcome(request(fixture.with_volume, held)) == [["error"], 0]
}

test_fires_once_when_a_failing_request_also_disagrees if outcome(request(fixture.with_volume, refused)) == [["error"], 0]

test_quiet_while_a_failing_request_is_young if {
	outcome(request(request(placed([], []), refused), {"metadata": {"creationTimestamp": fixture.just_now}})) == [[], 0]
	outcome(request(request(fixture.with_volume, held), {"metadata": {"deletionTimestamp": fixture.just_now}})) == [[], 0]
}

test_fires_with_the_drivers_error_while_cinder_is_unknown if {
	some finding in rule.findings with input as fixture.missing(request(fixture.with_volume, refused), "openstack.volumes", "failed")
	endswith(finding.message, `and that still fails. The CSI driver says: "Invalid volume"`)
}

test_fires_for_a_request_that_the_driver_never_answers if {
	taken := {"metadata": {"finalizers": ["external-attacher/x"]}, "status": {"attached": false}}
	some finding in rule.findings with input as request(placed([], []), taken)
	endswith(finding.message, "the CSI driver has not answered")
}

test_fires_with_what_keeps_a_second_node_from_the_volume if {
	request := object.union(fixture.volume_attachment(1, "node-2"), {"status": {"attached": false}})
	locked := fixture.change(fixture.with_volume, "openstack.servers", "server-2", {"locked": true})
	found := rule.findings with input as fixture.add(locked, "kubernetes.volumeattachments", [request])
	contains(min(found).message, "attached to node-1, and its type does not allow a second server; the server of node node-2 is locked")
	not min(found).ruled_out
}

test_fires_for_a_finalizer_that_outlives_the_node if {
	held := {"metadata": {"deletionTimestamp": fixture.long_ago, "finalizers": ["external-attacher/x"]}, "spec": {"nodeName": "gone"}}
	detached := rule.findings with input as request(placed([], []), held)
	contains(json.marshal(min(detached).advice), "finalizers")
	not contains(json.marshal(min(detached).advice), "delete")
	attached := rule.findings with input as request(placed(["server-9"], ["server-9"]), held)
	not contains(json.marshal(attached), "finalizers")
}

test_fires_for_an_affinity_that_admits_another_zone if {
	zoned := volume(placed([], []), {"availability_zone": "az1"})
	apart := fixture.change(zoned, "openstack.servers", "server-1", {"OS-EXT-AZ:availability_zone": "az2"})
	refused := request(apart, {"status": {"attached": false, "attachError": {"message": "not in the same availability_zone"}}})
	found := rule.findings with input as refused
	contains(json.marshal(min(found).advice), "ignore-volume-az")
}

test_fires_for_a_request_that_no_attacher_takes_up if {
	waiting := request(placed([], []), {"status": {"attached": false}})
	contains(json.marshal(rule.findings), "no attacher") with input as waiting
	taken := request(waiting, {"metadata": {"finalizers": ["external-attacher/x"]}})
	not contains(json.marshal(rule.findings), "no attacher") with input as taken
}
