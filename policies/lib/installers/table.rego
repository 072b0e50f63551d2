# The built-in installers. docs/installers.md describes the fields, and `data.installers` adds to them.
# `order` settles which installer counts when several are recognised: the one that makes the OpenStack resources comes first.
package lib.installers

_built_in := {
	"openshift": {
		"title": "OpenShift",
		"order": 10,
		"signs": {
			"node_annotations": [`^machine(configuration)?\.openshift\.io/`],
			"node_labels": [`^node\.openshift\.io/os_id$`],
		},
		"marks": [`^openshiftClusterID=`, `^Created By OpenShift Installer$`],
		"traffic": [_to_control_plane("machine config server", 22623, "warning")],
		"reverts": "OpenShift makes its security groups once, and keeps a rule that you add.",
		"fixes": {
			"rule": "Add the rule to the groups INFRA-ID-master and INFRA-ID-worker, which every new Machine gets.",
			"address_pair": "List the range in the MachineSet, under providerSpec.value.ports[].allowedAddressPairs.",
			"mtu": "Change the MTU with spec.migration.mtu of the object Network.operator.openshift.io/cluster.",
			"provider_id": "Delete the node's Machine, so that its MachineSet replaces it.",
		},
	},
	"gardener": {
		"title": "Gardener",
		"order": 20,
		"signs": {
			"node_labels": [`^worker\.gardener\.cloud/`],
			"workload_labels": [`^gardener\.cloud/role=system-component$`],
		},
		"marks": [`^shoot--`, `^kubernetes\.io-cluster-shoot--`],
		"cloud_controller": true,
		"keeps_routes": true,
		"reverts": "Gardener restores its own rules, and keeps a rule that you add.",
		"fixes": {
			"rule": "Add the rule to the shoot's group shoot--PROJECT--NAME, which every new machine gets. The Shoot has no field for it.",
			"address_pair": "Gardener gives new ports a pair for the Shoot's spec.networking.pods. Check that field.",
			"route": "The cloud controller in the seed keeps these routes. Ask the seed's operator to read its log.",
			"mtu": "Set the MTU in the Shoot's spec.networking.providerConfig.",
			"provider_id": "Ask the seed's operator to read the log of the shoot's cloud controller.",
		},
	},
	"magnum-cluster-api": {
		"title": "Magnum (Cluster API driver)",
		"order": 30,
		"builds_on": "cluster-api",
		"signs": {"groups": [`^k8s-cluster-magnum-`], "cluster_names": [_uuid]},
		"marks": [`^k8s-cluster(api-cluster)?-magnum-`],
		"removes_rules": true,
		"reverts": "Cluster API deletes a rule that you add to its groups, and Magnum restores the Cluster API objects.",
		"fixes": {
			"rule": "Magnum's driver writes the OpenStackCluster. Ask the cloud's operator to add the rule to its spec.managedSecurityGroups.",
			"address_pair": "Ask the cloud's operator to add the range to ports[].allowedAddressPairs of Magnum's OpenStackMachineTemplate.",
			"provider_id": "Replace the node: resize the Magnum cluster, and give the server's ID to --nodes-to-remove.",
		},
	},
	"magnum-heat": {
		"title": "Magnum (Heat driver)",
		"order": 40,
		"signs": {"node_labels": [`^magnum\.openstack\.org/`], "groups": [_heat_group]},
		"marks": [_heat_group],
		"reverts": "An update of the Heat stack can restore the stack's groups and ports.",
		"fixes": {
			"rule": "Add the rule to the stack's groups secgroup_kube_master and secgroup_kube_minion, and again after a stack update.",
			"address_pair": "Heat gives new ports a pair for the label flannel_network_cidr or calico_ipv4pool. Check the cluster's labels.",
			"provider_id": "Make the cluster with the label cloud_provider_enabled=true.",
		},
	},
	"kops": {
		"title": "kOps",
		"order": 50,
		"signs": {
			"node_labels": [`^kops\.k8s\.io/`],
			"workload_labels": [`^app\.kubernetes\.io/managed-by=kops$`],
			"server_metadata": [`^KopsInstanceGroup=`],
		},
		"marks": [`^(KubernetesCluster|KopsInstanceGroup|KopsRole)=`, `^(masters|nodes|bastions)\.[^.]+\.`],
		"api_server_port": 443,
		"etcd_client_ports": [4001, 4002],
		"etcd_peer_ports": [2380, 2381],
		"traffic": [_to_control_plane("kops-controller", 3988, "warning")],
		"reverts": "`kops update cluster` restores its own rules, and removes yours only on ports 22, 443 and 10250.",
		"fixes": {
			"rule": "Run `kops update cluster --yes`. Or name a group that has the rule in each InstanceGroup's spec.additionalSecurityGroups.",
			"address_pair": "Put the range in each InstanceGroup's annotation openstack.kops.io/allowedAddressPair/0.",
			"mtu": "Set the MTU under spec.networking with `kops edit cluster`.",
			"provider_id": "Replace the node: kops delete instance NODE --yes",
		},
	},
	"cluster-api": {
		"title": "Cluster API",
		"order": 60,
		"signs": {"node_annotations": [`^cluster\.x-k8s\.io/machine$`], "groups": [_cluster_api_group], "machines": [`^cluster-api$`]},
		"marks": [_cluster_api_group, `^k8s-clusterapi-cluster-`, `^Created by cluster-api-provider-openstack cluster `],
		"removes_rules": true,
		"reverts": "Cluster API deletes a rule that you add to its groups.",
		"fixes": {
			"rule": "For new machines, add the rule to the OpenStackCluster's spec.managedSecurityGroups; --management-context prints the lines.",
			"address_pair": "List the range in the OpenStackMachineTemplate, under spec.template.spec.ports[].allowedAddressPairs.",
			"provider_id": "Set provider-id under kubeletExtraArgs in the KubeadmConfigTemplate, then replace the Machine.",
		},
	},
	"rke2": {
		"title": "RKE2",
		"order": 70,
		"signs": {"provider_ids": [`^rke2://`], "kubelet_versions": [`\+rke2`], "node_annotations": [`^rke2\.io/`], "workloads": [`^rke2-`]},
		"traffic": [_to_control_plane("RKE2 supervisor", 9345, "error")],
		"reverts": "RKE2 makes no OpenStack resources. The tool that made the servers may restore their groups and ports.",
		"fixes": {
			"rule": $"RKE2 makes no security groups. {_own_tool.rule}",
			"address_pair": $"RKE2 makes no ports. {_own_tool.address_pair}",
			"mtu": "Set the MTU in a HelmChartConfig for the CNI's chart, such as calico.vethuMTU for rke2-canal.",
			"provider_id": "Set `cloud-provider-name: external` in /etc/rancher/rke2/config.yaml, then register the node again.",
		},
	},
	"k3s": {
		"title": "k3s",
		"order": 80,
		"signs": {"provider_ids": [`^k3s://`], "kubelet_versions": [`\+k3s`], "node_annotations": [`^k3s\.io/`]},
		# Without the role etcd, k3s keeps its data in SQLite or an external database.
		"etcd_on_control_plane": false,
		"reverts": "k3s makes no OpenStack resources. The tool that made the servers may restore their groups and ports.",
		"fixes": {
			"rule": $"k3s makes no security groups. {_own_tool.rule}",
			"address_pair": $"k3s makes no ports. {_own_tool.address_pair}",
			"provider_id": concat(" ", [
				"Set `disable-cloud-controller: true` and `kubelet-arg: [cloud-provider=external]`",
				"in /etc/rancher/k3s/config.yaml, then register the node again.",
			]),
		},
	},
	"talos": {
		"title": "Talos",
		"order": 90,
		"signs": {"os_images": [`^Talos`], "node_annotations": [`(^|\.)talos\.dev/`]},
		"traffic": [
			_to_control_plane("Talos trustd", 50001, "warning"),
			{"name": "Talos API", "protocol": "tcp", "port": 50000, "from": "control-plane", "to": "nodes", "severity": "warning"},
		],
		"reverts": "Talos makes no OpenStack resources. The tool that made the servers may restore their groups and ports.",
		"fixes": {
			"rule": $"Talos makes no security groups. {_own_tool.rule}",
			"address_pair": $"Talos makes no ports. {_own_tool.address_pair}",
			"provider_id": "Set cluster.externalCloudProvider.enabled in the machine configuration, then register the node again.",
		},
	},
	"kubespray": {
		"title": "Kubespray",
		"order": 100,
		"signs": {"server_metadata": [`^kubespray_groups=`], "groups": [`-k8s-(master|worker)$`]},
		"marks": [`^kubespray_groups=`, `-k8s(-master|-worker)?$`],
		"reverts": "`terraform apply` restores the groups of each port. It leaves address pairs alone.",
		"fixes": {
			"rule": "Add the rule to master_allowed_ports and worker_allowed_ports in Kubespray's cluster.tfvars, then run `terraform apply`.",
			"address_pair": "Kubespray sets no pairs. Repair each new node, or set calico_vxlan_mode: Always in the inventory's group_vars.",
			"mtu": "Set the MTU in the inventory's group_vars/k8s_cluster, such as calico_veth_mtu, then run cluster.yml.",
			"provider_id": "Set `cloud_provider: external` and `external_cloud_provider: openstack` in the inventory's group_vars/all/all.yml.",
		},
	},
}

# What holds where the installer is not known, or its entry does not say.
_defaults := {
	"order": 0,
	"signs": {},
	"marks": [],
	"cloud_controller": false,
	"keeps_routes": false,
	"removes_rules": false,
	"api_server_port": 6443,
	"etcd_on_control_plane": true,
	"etcd_client_ports": [2379, 2379],
	"etcd_peer_ports": [2380, 2380],
	"traffic": [],
	"reverts": "",
	"fixes": object.union(_own_tool, {
		"route": "For new nodes to get routes, give the cloud controller [Route] router-id and --cluster-cidr.",
		"mtu": "Change the MTU where the CNI is installed from, or its next upgrade restores the old value.",
		"provider_id": "Start kubelet with --cloud-provider=external or --provider-id=openstack:///SERVER-ID.",
	}),
}

_own_tool := {
	"rule": "For new nodes, add the rule in the tool that makes the servers; reconcile -o terraform prints the code.",
	"address_pair": "For new nodes, add the pair in the tool that makes the ports.",
}

_to_control_plane(name, port, severity) := {
	"name": name, "protocol": "tcp", "port": port,
	"from": "nodes", "to": "control-plane", "severity": severity,
}

_uuid := `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`

_heat_group := `secgroup_kube_(master|minion)`

_cluster_api_group := `^k8s-cluster-.+-secgroup-(controlplane|worker|bastion)$`
