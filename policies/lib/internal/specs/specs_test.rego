package lib.internal.specs_test

import data.lib.fixture
import data.lib.internal.specs

image(id, name, fields) := object.union({"id": id, "name": name, "tags": [], "visibility": "public", "os_hidden": false}, fields)

lists := {
	"glance_images": [
		image("1", "jammy", {"tags": ["gpu"]}), image("2", "twin", {}), image("3", "twin", {"tags": ["new"]}),
		image("4", "theirs", {"unlisted": true, "visibility": "community"}), image("5", "lent", {"unlisted": true, "visibility": "shared"}),
	],
	"shared_networks": [{"id": "vlan", "name": "provider", "tags": [], "project_id": "admin"}],
	"shared_subnets": [{"id": "v4", "name": "provider-v4", "network_id": "vlan", "tags": []}],
	"nova_zones": [{"id": "az1", "name": "az1", "available": true}, {"id": "az2", "name": "az2", "available": false}],
	"cinder_zones": [{"id": "nova", "name": "nova", "available": true}],
	"cinder_types": [{"id": "t", "name": "fast-ssd"}],
	"nova_keypairs": [{"id": "operator", "name": "operator", "user_id": "us"}],
}

project := object.union(fixture.cluster_api("v1beta1"), {
	"openstack": lists,
	"sources": {$"openstack.{name}": {"state": "complete"} | some name, _ in lists},
})

built_by(user) := fixture.replace_all(project, "openstack.servers", [object.union(fixture.server(1), {"user_id": user})])

said(snapshot, fields) := concat("; ", [cause.text | some cause in found]) if {
	holder := {"spec": {}, "namespace": "fleet", "zone": "", "resolved": null, "said": "", "look_ahead": true, "place": "there"}
	found := specs.causes(object.union(holder, fields)) with input as snapshot
}

named(name) := {"filter": {"name": name}}

test_names_the_reference[want] if {
	some want, fields in {
		"no image named jamy (the nearest is jammy)": {"spec": {"image": named("jamy")}},
		"(one has that name, but not the rest)": {"spec": {"image": {"filter": {"name": "jammy", "tags": ["arm"]}}}},
		"has 2 images named twin": {"spec": {"image": named("twin")}, "resolved": {}},
		"theirs is a community image": {"spec": {"image": named("theirs")}},
		"lent is shared with the project and not accepted": {"spec": {"image": named("lent")}},
		"no network named providr (the nearest is provider)": {"spec": {"ports": [{"network": named("providr")}]}},
		"on another network": {"spec": {"ports": [{"network": {"id": "net"}, "fixedIPs": [{"subnet": named("provider-v4")}]}]}},
		"no server group with the ID g": {"spec": {"serverGroup": {"id": "g"}}},
		"no flavor named smal": {"spec": {"flavor": named("smal")}},
		"no compute zone named az3": {"zone": "az3"},
		"the compute zone az2 is not available": {"zone": "az2"},
		"no volume type named fast (the nearest is fast-ssd)": {"spec": {"additionalBlockDevices": [{"storage": {"volume": {"type": "fast"}}}]}},
		"no volume zone named az1": {
			"spec": {"rootVolume": {"availabilityZone": {"from": "Machine"}}},
			"zone": "az1", "said": "Availability zone 'az1' is invalid",
		},
	}
	contains(said(project, fields), want)
}

test_does_not_guess[name] if {
	some name, fields in {
		"a shared network": {"spec": {"ports": [{"network": named("provider"), "fixedIPs": [{"subnet": named("provider-v4")}]}]}},
		"tags that choose among namesakes": {"spec": {"image": {"filter": {"name": "twin", "tags": ["new"]}}}, "resolved": {}},
		"namesakes that only our credentials may see": {"spec": {"image": named("twin")}},
		"an image that the provider has found": {"spec": {"image": named("private")}, "resolved": {"imageID": "9"}},
		"an ID that Glance was not asked for": {"spec": {"image": {"id": "9"}}},
		"another identity": {"spec": {"image": named("private"), "serverGroup": {"id": "g"}}, "zone": "az3", "look_ahead": false},
		"an unknown field": {"spec": {"image": {"filter": {"name": "x", "regex": true}}}, "resolved": {}},
		"a zone that Cinder may replace": {"spec": {"rootVolume": {"availabilityZone": {"name": "az1"}}}},
		"a type by its ID, and a zone with a host": {"spec": {"rootVolume": {"type": "t"}}, "zone": "az1:host"},
	}
	said(project, fields) == ""
}

test_a_list_that_was_not_read_says_nothing[source] if {
	some source in ["openstack.glance_images", "openstack.shared_networks", "openstack.nova_zones"]
	fields := {
		"openstack.glance_images": {"spec": {"image": named("jammy")}},
		"openstack.shared_networks": {"spec": {"ports": [{"network": named("provider")}]}},
		"openstack.nova_zones": {"zone": "az1"},
	}
	said(fixture.missing(project, source, "forbidden"), fields[source]) == ""
}

test_an_unresolved_image_is_no_cause_while_glance_is_down if {
	unread := fixture.missing(project, "openstack.glance_images", "failed")
	fields := {"spec": {"image": named("jammy")}, "resolved": {}}
	contains(said(unread, fields), "has not found exactly one image")
	said(unread, object.union(fields, {"said": "but got 503 instead"})) == ""
}

refused := {"said": "Invalid key_name provided"}

test_a_key_pair_counts_only_for_its_user if {
	typo := {"spec": {"sshKeyName": "operater"}}
	said(built_by("us"), typo) == "the provider's user has no key pair named operater (the nearest is operator)"
	said(built_by("them"), typo) == ""
	said(built_by("them"), object.union(typo, refused)) == "the provider's user has no key pair named operater"
	contains(said(built_by("them"), object.union({"spec": {"sshKeyName": "operator"}}, refused)), "logs in as user them")
}

orc(fields) := fixture.replace_all(project, "kubernetes.orc_images", [object.union(
	{"metadata": {"namespace": "fleet", "name": "jammy"}},
	fields,
)])

test_names_the_state_of_an_orc_image[want] if {
	some want, [snapshot, name] in {
		"no ORC Image named jamy (the nearest is jammy)": [orc({}), "jamy"],
		"never written the status": [orc({}), "jammy"],
		`available: "full"`: [orc({"status": {"conditions": [{"type": "Available", "status": "False", "message": "full"}]}}), "jammy"],
	}
	contains(said(snapshot, {"spec": {"image": {"imageRef": {"name": name}}}}), want)
}
