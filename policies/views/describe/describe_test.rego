package views.describe_test

import data.lib.fixture
import data.views.describe as view

matches(snapshot, kind, name) := {$"{ref.kind}/{ref.name}" | some ref in found.matches} if {
	found := view.find({"kind": kind, "name": name}) with input as snapshot
}

page(snapshot, subject) := found if {
	found := view.page({"subject": subject, "parts": []}) with input as snapshot
}

node_2 := {"kind": "Node", "name": "node-2"}

web := {"kind": "Service", "namespace": "default", "name": "web"}

test_a_node_with_its_server_and_port_is_one_thing[word] if {
	some word in ["node-2", "server-2", "port-2", "10.0.1.12", "FD00:1:0::12"]
	matches(fixture.healthy, "", word) == {"Node/node-2"}
}

test_a_kind_chooses_the_object_itself if {
	matches(fixture.healthy, "Port", "10.0.1.12") == {"Port/node-2"}
	matches(fixture.healthy, "Service", "node-2") == set()
}

test_a_load_balancer_stands_for_its_service[word] if {
	some word in ["web", "default/web", "web-listener", "web-pool"]
	matches(fixture.balanced, "", word) == {"Service/web"}
}

test_a_name_of_two_things_matches_both if {
	snapshot := fixture.change(fixture.healthy, "openstack.routers", "router", {"name": "node-2"})
	matches(snapshot, "", "node-2") == {"Node/node-2", "Router/node-2"}
}

test_findings_about_parts_count_but_not_those_about_surroundings if {
	found := page(fixture.healthy, node_2)
	{ref.kind | some ref in found.subjects} == {"Node", "Server", "Port", "SecurityGroup"}
	{entry.subject.kind | some entry in found.joined; not entry.part} == {"Subnet", "Network", "Router"}
}

test_a_volume_leads_to_its_persistent_volume_and_its_node if {
	found := page(fixture.with_volume, {"kind": "PersistentVolume", "name": "pv-1"})
	[entry.subject.kind | some entry in found.joined] == ["VolumeAttachment", "Volume", "Node"]
}

test_a_difference_needs_a_majority_of_the_siblings if {
	odd := fixture.change(fixture.healthy, "openstack.ports", "port-2", {"security_groups": []})
	page(odd, node_2).comparisons[0].differences == [{"name": "security groups", "here": [], "usual": ["nodes"], "shared_by": 2}]
	page(odd, {"kind": "Node", "name": "node-1"}).comparisons[0].differences == []
}

event(uid) := {
	"metadata": {"name": uid}, "type": "Warning", "reason": "SyncLoadBalancerFailed", "message": uid, "lastTimestamp": fixture.just_now,
	"involvedObject": object.union(web, {"uid": uid}),
}

test_the_events_of_an_earlier_object_of_the_same_name_are_left_out if {
	snapshot := fixture.add(fixture.balanced, "kubernetes.events", [event(fixture.service_uid("web")), event("earlier")])
	[shown.message | some shown in page(snapshot, web).events] == [fixture.service_uid("web")]
}

test_a_list_that_is_unknown_leaves_the_rest_of_the_page[source] if {
	some source in ["openstack.ports", "openstack.servers", "openstack.loadbalancers", "openstack.members", "kubernetes.events"]
	snapshot := fixture.missing(fixture.balanced, source, "forbidden")
	count(page(snapshot, node_2).details) > 0
	count(page(snapshot, web).details) > 0
}

test_a_server_that_failed_as_it_was_built_stands_for_its_machine if {
	machine := json.remove(fixture.machine("v1beta1", 4), ["spec/providerID", "status/nodeRef"])
	waiting := fixture.add(fixture.cluster_api("v1beta1"), "kubernetes.machines", [machine])
	recorded := fixture.add(waiting, "kubernetes.openstackmachines", [{"metadata": {"namespace": "fleet", "name": "node-4"}}])
	matches(fixture.add(recorded, "openstack.servers", [fixture.server(4)]), "", "server-4") == {"Machine/machine-4"}
}
