// Package shapes gives the shape of every object in a snapshot. Go reads fields
// through these types, and the snapshot's JSON Schema is generated from them.
// A snapshot itself holds the raw objects, so fields that are not named here survive.
package shapes

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// Collection is one list in a snapshot.
type Collection struct {
	// Source is the key in the snapshot's `sources`, and the path of the list.
	Source string
	// Kind is what subjects and targets call one of its objects.
	Kind string
	// Shape is a nil pointer to the type of one object.
	Shape any
}

// Collections lists every built-in source.
var Collections = []Collection{
	{"kubernetes.nodes", "Node", (*corev1.Node)(nil)},
	{"kubernetes.services", "Service", (*corev1.Service)(nil)},
	{"kubernetes.ingresses", "Ingress", (*networkingv1.Ingress)(nil)},
	{"kubernetes.persistentvolumes", "PersistentVolume", (*corev1.PersistentVolume)(nil)},
	{"kubernetes.volumeattachments", "VolumeAttachment", (*storagev1.VolumeAttachment)(nil)},
	{"kubernetes.volumesnapshotcontents", "VolumeSnapshotContent", (*CustomResource)(nil)},
	{"kubernetes.certificatesigningrequests", "CertificateSigningRequest", (*CertificateSigningRequest)(nil)},
	{"kubernetes.cloud_controllers", "CloudController", (*CloudController)(nil)},

	{"kubernetes.daemonsets", "DaemonSet", (*Workload)(nil)},
	{"kubernetes.deployments", "Deployment", (*Workload)(nil)},
	{"kubernetes.cni_configmaps", "ConfigMap", (*corev1.ConfigMap)(nil)},
	{"kubernetes.calico_ippools", "IPPool", (*CustomResource)(nil)},
	{"kubernetes.calico_blockaffinities", "BlockAffinity", (*CustomResource)(nil)},
	{"kubernetes.calico_felixconfigurations", "FelixConfiguration", (*CustomResource)(nil)},
	{"kubernetes.ciliumnodes", "CiliumNode", (*CustomResource)(nil)},

	{"kubernetes.clusters", "Cluster", (*CustomResource)(nil)},
	{"kubernetes.machines", "Machine", (*CustomResource)(nil)},
	{"kubernetes.openstackclusters", "OpenStackCluster", (*CustomResource)(nil)},
	{"kubernetes.openstackmachines", "OpenStackMachine", (*CustomResource)(nil)},
	{"kubernetes.openstackservers", "OpenStackServer", (*CustomResource)(nil)},
	{"kubernetes.openshift_machines", "Machine", (*CustomResource)(nil)},

	{"openstack.servers", "Server", (*Server)(nil)},

	{"openstack.ports", "Port", (*Port)(nil)},
	{"openstack.networks", "Network", (*Network)(nil)},
	{"openstack.rbac_policies", "RBACPolicy", (*RBACPolicy)(nil)},
	{"openstack.subnets", "Subnet", (*Subnet)(nil)},
	{"openstack.routers", "Router", (*Router)(nil)},
	{"openstack.security_groups", "SecurityGroup", (*SecurityGroup)(nil)},
	{"openstack.address_groups", "AddressGroup", (*AddressGroup)(nil)},
	{"openstack.floatingips", "FloatingIP", (*FloatingIP)(nil)},
	{"openstack.network_quotas", "Quota", (*Quota)(nil)},
	{"openstack.compute_quotas", "Quota", (*Quota)(nil)},

	{"openstack.loadbalancers", "LoadBalancer", (*LoadBalancer)(nil)},
	{"openstack.listeners", "Listener", (*Listener)(nil)},
	{"openstack.pools", "Pool", (*Pool)(nil)},
	{"openstack.members", "Member", (*Member)(nil)},
	{"openstack.healthmonitors", "HealthMonitor", (*HealthMonitor)(nil)},

	{"openstack.volumes", "Volume", (*Volume)(nil)},
	{"openstack.volume_snapshots", "VolumeSnapshot", (*VolumeSnapshot)(nil)},
}
