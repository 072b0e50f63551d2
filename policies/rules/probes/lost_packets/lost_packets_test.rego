package rules.probes.lost_packets_test

import data.lib.fixture
import data.rules.probes.lost_packets

_all(ways, status) := {way: status | some way in ways}

_node_2 := _all(["pod 1 2", "pod 3 2", "pod 2 1", "pod 2 3"], "lost")

_between := ["pod 1 2", "pod 1 3", "pod 2 1", "pod 2 3", "pod 3 1", "pod 3 2"]

_judged(snapshot) := {"findings": findings, "skipped": skipped, "notices": notices} if {
	findings := lost_packets.findings with input as snapshot
	skipped := lost_packets.skipped with input as snapshot
	notices := lost_packets.notices with input as snapshot
	not contains(json.marshal([findings, skipped, notices]), "undefined")
}

_outline(snapshot) := {[each.subject.name, each.key, object.get(each.evidence, "where", "")] | some each in _judged(snapshot).findings}

_found(statuses) := _outline(fixture.probed(fixture.published, statuses))

_with_policy(state, policy) := object.union(state, {"probes": [object.union(each, {"policy": policy}) | some each in state.probes]})

_says(sentences, words) if {
	some sentence in sentences
	contains(sentence, words)
}

test_quiet_when_everything_passes if {
	_judged(fixture.probed(fixture.healthy, {})) == {"findings": set(), "skipped": set(), "notices": set()}
}

test_quiet_without_a_probe if lost_packets.not_applicable with input as fixture.healthy

test_quiet_when_the_loss_is_predicted if {
	_outline(fixture.probed(fixture.remove_routes(fixture.healthy, "10.244.2."), _node_2)) == set()
}

test_fires_on_the_node_whose_gateway_answers if {
	statuses := object.union(_node_2, {"gateway 1 2": "passed", "api 2": "lost", "dns 1": "lost"})
	_found(statuses) == {["node-2", "small node both node-2", "node"]}
}

_only_own_address := object.union(_node_2, {"gateway 1 2": "lost", "gateway 2 2": "passed", "node 1 2": "passed"})

test_fires_below_neutron_when_only_the_pod_range_is_silent if {
	[finding] := sort(_judged(fixture.probed(fixture.healthy, _only_own_address)).findings)
	finding.evidence.where == "cloud"
	finding.evidence.ports[0].port == "port-2"
	["openstack", "router", "set", ["--route", "destination=10.244.2.0/24,gateway=10.0.1.12"], "--", "router"] in finding.advice[3].commands
}

test_the_cloud_is_not_blamed_without_each_sign if {
	every silent in ["gateway 2 2", "node 1 2"] {
		_found(object.union(_only_own_address, {silent: "lost"})) == {["node-2", "small node both node-2", "unknown"]}
	}
}

test_settings_that_were_not_read_are_not_ruled_out if {
	snapshot := fixture.probed(fixture.missing(fixture.healthy, "openstack.security_groups", "forbidden"), _only_own_address)
	[finding] := sort(_judged(snapshot).findings)
	finding.evidence.where == "unknown"
	_says(finding.advice, "could not be ruled out: openstack.security_groups is forbidden")
}

test_the_node_is_not_blamed_while_a_group_may_admit_only_the_kubelets_port if {
	unread := fixture.missing(fixture.healthy, "openstack.security_groups", "forbidden")
	snapshot := fixture.probed(unread, object.union(_node_2, {"gateway 1 2": "passed"}))
	_outline(snapshot) == {["node-2", "small node both node-2", "unknown"]}
	_outline(snapshot) == {["node-2", "small node both node-2", "node"]} with data.lib.pods.mode as {4: "overlay"}
}

test_fires_for_one_direction if {
	_found(_all(["pod 1 3", "pod 2 3"], "lost")) == {["node-3", "small node in node-3", "unknown"]}
	_found(_all(["pod 3 1", "pod 3 2"], "refused")) == {["node-3", "small node out node-3", "unknown"]}
}

test_two_deaf_nodes_do_not_make_their_partner_a_suspect if {
	found := _found(_all(["pod 1 2", "pod 1 3", "pod 2 3", "pod 3 2"], "lost"))
	{each[1] | some each in found} == {"small node in node-2", "small node in node-3"}
}

test_fires_for_one_path if _found(_all(["pod 2 3", "pod 3 2"], "lost")) == {["node-2", "small pair  node-2 node-3", "unknown"]}

test_fires_once_when_all_is_lost if {
	_found(_all(_between, "lost")) == {["cluster", "small all ", "unknown"]}
	_found(_all(_between, "stalled")) == {["cluster", "large all ", "mtu"]}
}

test_fires_for_a_second_fault_beside_a_predicted_one if {
	statuses := object.union(_all(_between, "lost"), {"gateway 2 3": "passed"})
	snapshot := fixture.probed(fixture.remove_routes(fixture.healthy, "10.244.1."), statuses)
	_outline(snapshot) == {["node-3", "small node both node-3", "node"]}
}

test_fires_on_the_node_whose_services_fail if {
	statuses := object.union(_all(["api 3", "dns 3", "node-port 1 3", "node-port 2 3"], "lost"), {"node-port 1 2": "passed"})
	_found(statuses) == {["node-3", "services", ""]}
}

test_fires_on_the_service_that_most_nodes_cannot_reach if {
	_found(_all(["dns 2", "dns 3"], "lost")) == {["kube-dns", "services", ""]}
	_found(_all(["service 1", "service 2"], "lost")) == {["web", "services", ""]}
}

test_one_broken_pod_of_a_service_is_not_pinned_on_a_node if {
	_found({"node-port 1 2": "refused", "node-port 1 3": "passed", "node-port 3 2": "passed"}) == {["web", "services", ""]}
	from_one := {"node-port 1 2": "refused", "node-port 1 3": "refused", "node-port 3 2": "passed", "node-port 2 3": "passed"}
	_found(from_one) == {["node-1", "services", ""]}
	_doubts_the_node({"service 1": "refused", "service 2": "passed"})
	not _doubts_the_node({"service 1": "refused", "service 2": "passed", "api 1": "refused"})
}

_doubts_the_node(statuses) if contains(json.marshal(_judged(fixture.probed(fixture.published, statuses)).findings), "by chance")

_to_web := ["service 1", "service 2", "node-port 1 2"]

# The snapshot with these results for Service default/web, of which the failed ones also have the given fields.
_web(snapshot, statuses, fields) := object.union(state, {"probes": [_noted(each, fields) | some each in state.probes]}) if {
	state := fixture.probed(snapshot, statuses)
}

_noted(probe, fields) := object.union(probe, fields) if {
	probe.status != "passed"
} else := probe

_causes(snapshot) := {each.cause | some each in _judged(snapshot).findings}

_local := fixture.change(fixture.published, "kubernetes.services", "web", {"spec": {"externalTrafficPolicy": "Local"}})

test_fires_on_a_service_that_refuses if {
	refused := _all(_to_web, "refused")
	_causes(_web(fixture.published, refused, {"endpoints": "remote"})) == {"A Service refuses connections although it has ready endpoints"}
	_causes(_web(fixture.published, refused, {})) == {"Pods cannot reach a Service"}
	_causes(_web(_local, refused, {"endpoints": "none", "policy": "present"})) == {"The Service has no ready endpoint"}
}

test_a_new_service_may_lack_endpoints if {
	new := fixture.change(fixture.published, "kubernetes.services", "web", {"metadata": {"creationTimestamp": fixture.published.takenAt}})
	judged := _judged(_web(new, _all(_to_web, "refused"), {"endpoints": "none"}))
	{each.severity | some each in judged.findings} == {"info"}
	judged.skipped == {"Service default/web is new and has no ready endpoint; probe again when it has one"}
}

test_a_service_that_answered_nothing_is_never_clean if {
	every snapshot in [fixture.published, _local] {
		every fields in [{}, {"policy": "present"}, {"endpoints": "remote"}, {"endpoints": "local", "policy": "unknown"}] {
			every status in ["lost", "refused"] {
				judged := _judged(_web(snapshot, _all(_to_web, status), fields))
				count(judged.findings) + count(judged.skipped) > 0
			}
		}
	}
}

test_a_local_service_must_answer_only_where_it_has_a_pod if {
	statuses := {"node-port 1 1": "passed", "node-port 2 2": "lost"}
	without_pod := _judged(_web(_local, statuses, {"endpoints": "remote"}))
	[without_pod.findings, without_pod.skipped] == [set(), set()]
	_says(without_pod.notices, "externalTrafficPolicy Local")
	_says(_judged(_web(_local, statuses, {})).skipped, "externalTrafficPolicy Local")
	_outline(_web(_local, statuses, {"endpoints": "local"})) == {["node-2", "services", ""]}
}

test_a_node_port_that_is_closed_to_pods_excuses_no_refusal if {
	closed := {"verdict": "blocked", "hop": {"reason": "rules", "step": "ingress"}}
	judged := {status: result |
		some status in ["lost", "refused"]
		state := fixture.probed(fixture.published, {"service 1": "passed", "node-port 1 2": status})
		result := _judged(state) with data.lib.internal.probes.forecast as closed
	}
	[judged.lost.findings, judged.lost.skipped] == [set(), set()]
	count(judged.refused.findings) == 1
}

test_a_port_that_was_left_out_is_skipped if {
	_says(_judged(fixture.probed(fixture.published, {})).skipped, "left out port 80 of Service default/web")
}

test_one_node_is_judged_by_itself if {
	alone := object.union(fixture.healthy, {"kubernetes": {"nodes": [fixture.node(1)]}})
	judged := _judged(fixture.probed(alone, {}))
	[judged.findings, judged.skipped] == [set(), set()]
	_says(judged.notices, "one node")
	every way in ["pod 1 1", "api 1", "dns 1"] {
		count(_outline(fixture.probed(alone, {way: "lost"}))) == 1
	}
}

test_no_node_is_not_checked if {
	_says(_judged(object.union(fixture.probed(fixture.healthy, {}), {"kubernetes": {"nodes": []}, "probes": []})).skipped, "no Node")
}

test_a_network_policy_is_no_fault if {
	every ways in [array.concat(_between, ["pod 1 1", "pod 2 2", "pod 3 3"]), ["api 1", "api 2", "api 3"]] {
		judged := _judged(_with_policy(fixture.probed(fixture.healthy, _all(ways, "lost")), "present"))
		judged.findings == set()
		_says(judged.skipped, "NetworkPolicy")
	}
}

test_a_network_policy_does_not_excuse_one_node if {
	_outline(_with_policy(fixture.probed(fixture.healthy, _node_2), "present")) == {["node-2", "small node both node-2", "unknown"]}
}

test_what_has_no_result_is_skipped if {
	snapshot := fixture.probed(fixture.healthy, {"pod 1 2": "unknown"})
	judged := _judged(fixture.add(snapshot, "kubernetes.nodes", [fixture.node(4)]))
	judged.findings == set()
	judged.skipped == {
		"some connections from node-1 have no result: no reason is recorded", "the probe did not run on node-4: the node is newer than the probe",
	}
}

# Whatever fails, the result is never clean.
test_every_single_failure_is_a_finding if {
	every way in ["pod 1 1", "pod 1 2", "api 1", "dns 1", "service 1", "node-port 1 2"] {
		count(_found({way: "lost"})) == 1
	}
}
