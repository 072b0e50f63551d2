package lib.installers_test

import data.lib.fixture
import data.lib.installers

node(fields) := fixture.change(fixture.healthy, "kubernetes.nodes", "node-1", fields)

labelled(key) := node({"metadata": {"labels": {key: "x"}}})

in_group(snapshot, name) := fixture.change(snapshot, "openstack.security_groups", "nodes", {"name": name})

cluster_api := in_group(fixture.healthy, "k8s-cluster-default-prod-secgroup-worker")

examples := {
	"cluster-api": cluster_api,
	"magnum-cluster-api": fixture.add(cluster_api, "kubernetes.cloud_controllers", [{"flags": {"cluster-name": cluster_uuid}}]),
	"magnum-heat": labelled("magnum.openstack.org/role"),
	"gardener": labelled("worker.gardener.cloud/pool"),
	"kubespray": fixture.change(fixture.healthy, "openstack.servers", "server-1", {"metadata": {"kubespray_groups": "kube_node"}}),
	"openshift": node({"metadata": {"annotations": {"machine.openshift.io/machine": "a/b"}}}),
	"rke2": node({"status": {"nodeInfo": {"kubeletVersion": "v1.33.1+rke2r1"}}}),
	"k3s": node({"spec": {"providerID": "k3s://node-1"}}),
	"kops": labelled("kops.k8s.io/instancegroup"),
	"talos": node({"status": {"nodeInfo": {"osImage": "Talos (v1.10.0)"}}}),
}

cluster_uuid := "7c1f0b7e-5d0a-4a55-9d58-0d2f3c7a9b11"

test_recognises_each_installer_and_gives_its_own_fix[name] if {
	some name, _ in installers.table
	[found, fix] := [installers.name, installers.lasting_fix("rule")] with input as examples[name]
	found == name
	fix != installers.lasting_fix("rule") with input as fixture.healthy
}

test_a_uuid_as_the_cluster_name_alone_is_not_magnum if {
	not installers.name with input as fixture.add(fixture.healthy, "kubernetes.cloud_controllers", [{"flags": {"cluster-name": cluster_uuid}}])
}

test_a_distribution_under_cluster_api_keeps_its_ports if {
	snapshot := in_group(examples.rke2, "k8s-cluster-default-prod-secgroup-worker")
	[installers.name, {entry.port | some entry in installers.traffic}] == ["cluster-api", {9345}] with input as snapshot
}

test_the_user_overrules_the_signs if {
	installers.name == "kops" with input as examples.rke2 with data.user as fixture.flags({"installer": "kops"})
	installers.traffic == set() with input as examples.rke2 with data.user as fixture.flags({"installer": "none"})
}

test_an_organisation_adds_an_installer_and_overrides_a_field if {
	own := {"acme": {"signs": {"node_labels": [`^acme\.example/`]}, "fixes": {"rule": "Edit acme.tf."}}, "k3s": {"api_server_port": 7443}}
	[installers.name, installers.lasting_fix("rule"), installers.mistakes] == ["acme", "Edit acme.tf.", set()] with data.installers as own
		with input as labelled("acme.example/pool")
	[installers.current.title, installers.current.api_server_port] == ["k3s", 7443] with data.installers as own with input as examples.k3s
}

test_a_mistake_in_the_table_is_named[field] if {
	some field, entry in {
		"sings": {"sings": {}},
		"api_server_port": {"api_server_port": "443"},
		"etcd_peer_ports": {"etcd_peer_ports": [2380]},
		"signs.labels": {"signs": {"labels": ["a"]}},
		"signs.groups": {"signs": {"groups": ["("]}},
		"fixes.rules": {"fixes": {"rules": "text"}},
		"traffic[0]": {"traffic": [{"name": "a", "protocol": "tcp", "to": "masters"}]},
	}
	found := installers.mistakes with data.installers as {"acme": entry} with input as fixture.healthy
	[startswith(message, $"installers.acme.{field} ") | some message in found] == [true]
}

test_tells_the_maker_of_a_resource[name] if {
	not installers.maker({"name": "default"})
	some name, resource in {
		"openshift": {"name": "x7k2p-master", "description": null, "tags": ["openshiftClusterID=x7k2p"]},
		"kops": {"name": "nodes-1", "metadata": {"KubernetesCluster": "a.k8s.local"}},
		"cluster-api": {"name": "k8s-cluster-default-a-secgroup-worker"},
		"magnum-cluster-api": {"name": "k8s-cluster-magnum-system-kube-a-secgroup-worker"},
	}
	installers.maker(resource) == name
}
