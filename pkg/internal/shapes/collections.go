// Package shapes lists the collections of a snapshot, and gives the shape of their objects.
// The collector, the snapshot's JSON Schema and the policies' type checks all come from this package.
// A snapshot holds the raw objects, so a field that is not named here is still kept.
package shapes

import (
	"slices"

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
	Shape  any
	From   Origin
	Traits Trait
}

// Origin says where an API lists a collection. It is either a Kubernetes resource or an OpenStack list.
type Origin struct {
	// An empty Version means the version that the server prefers.
	Group, Version, Resource string
	// Path starts below the service's version, and may end in a query. Key holds the list in the reply.
	Service, Path, Key string
}

// Trait is a set of properties of a collection.
type Trait int

const (
	// Owner objects own OpenStack resources, and are read after OpenStack's lists.
	// An owner exists before its resources do, so in that order a new resource never looks abandoned.
	Owner Trait = 1 << iota
	// Early lists are read before the rules are compiled, because nearly every rule needs them.
	Early
	// OfPeers lists are also read from every peer cluster.
	OfPeers
	// Extension lists are absent if the service answers 404.
	Extension
	// Public lists hold objects of other projects, so they are not filtered by project.
	Public
	// Optional lists are missing from snapshots and roles of the first release. Their loss alone never changes an exit code.
	Optional
	// OnRequest lists are read only if the user asks, because the request can harm the service.
	// Octavia 2025.1 keeps a database connection after each request for quotas, until it has none left for anyone.
	OnRequest
	// OnSymptom lists are read last, and only if the other lists call for them. A snapshot that has no need of one lacks it.
	OnSymptom
	// Management lists are read from the management cluster, as those of Cluster API's own groups are.
	Management
)

// Is reports whether the collection has a trait.
func (c Collection) Is(trait Trait) bool { return c.Traits&trait != 0 }

// IsOptional reports whether a source is a built-in one with the trait Optional.
func IsOptional(source string) bool { return has(source, Optional) }

// IsOnRequest reports whether a source is a built-in one with the trait OnRequest.
func IsOnRequest(source string) bool { return has(source, OnRequest) }

// IsOnSymptom reports whether a source is a built-in one with the trait OnSymptom.
func IsOnSymptom(source string) bool { return has(source, OnSymptom) }

func has(source string, trait Trait) bool {
	return slices.ContainsFunc(Collections, func(c Collection) bool { return c.Source == source && c.Is(trait) })
}

func kube(group, version, resource string) Origin {
	return Origin{Group: group, Version: version, Resource: resource}
}

func nova(path, key string) Origin    { return Origin{Service: "compute", Path: path, Key: key} }
func neutron(path, key string) Origin { return Origin{Service: "network", Path: path, Key: key} }
func cinder(path, key string) Origin  { return Origin{Service: "block-storage", Path: path, Key: key} }
func glance(path, key string) Origin  { return Origin{Service: "image", Path: path, Key: key} }
func octavia(path, key string) Origin {
	return Origin{Service: "load-balancer", Path: "lbaas/" + path, Key: key}
}

// API groups that hold several collections.
const (
	ClusterAPIGroup = "cluster.x-k8s.io"
	ProviderGroup   = "infrastructure." + ClusterAPIGroup
	calicoGroup     = "crd.projectcalico.org"
	storageGroup    = "storage.k8s.io"
)

// Collections lists every built-in source. One row is enough for a plain list.
// A list that needs more than its row also has a reader in pkg/collect/sources.go.
var Collections = []Collection{
	{"kubernetes.nodes", "Node", (*corev1.Node)(nil), kube("", "v1", "nodes"), Owner | OfPeers},
	{"kubernetes.services", "Service", (*corev1.Service)(nil), kube("", "v1", "services"), Owner | OfPeers},
	{"kubernetes.ingresses", "Ingress", (*networkingv1.Ingress)(nil), kube("networking.k8s.io", "v1", "ingresses"), Owner | OfPeers},
	{"kubernetes.persistentvolumes", "PersistentVolume", (*corev1.PersistentVolume)(nil), kube("", "v1", "persistentvolumes"), Owner | OfPeers},
	{"kubernetes.persistentvolumeclaims", "PersistentVolumeClaim", (*corev1.PersistentVolumeClaim)(nil), kube("", "v1", "persistentvolumeclaims"), Owner | Optional},
	{"kubernetes.storageclasses", "StorageClass", (*storagev1.StorageClass)(nil), kube(storageGroup, "v1", "storageclasses"), Optional},
	{"kubernetes.csinodes", "CSINode", (*storagev1.CSINode)(nil), kube(storageGroup, "v1", "csinodes"), Optional},
	{"kubernetes.volumeattachments", "VolumeAttachment", (*storagev1.VolumeAttachment)(nil), kube(storageGroup, "v1", "volumeattachments"), Owner},
	{"kubernetes.volumesnapshotcontents", "VolumeSnapshotContent", (*CustomResource)(nil), kube("snapshot.storage.k8s.io", "", "volumesnapshotcontents"), Owner | OfPeers},
	{"kubernetes.certificatesigningrequests", "CertificateSigningRequest", (*CertificateSigningRequest)(nil), kube("certificates.k8s.io", "v1", "certificatesigningrequests"), 0},
	{"kubernetes.events", "Event", (*corev1.Event)(nil), kube("", "v1", "events"), Optional},
	{RestrictionsSource, "Restrictions", (*Restrictions)(nil), kube("", "v1", "configmaps"), Early | Optional},
	{"kubernetes.cloud_controllers", "CloudController", (*CloudController)(nil), Origin{}, 0},
	{LogsSource, "Pod", (*ControllerLog)(nil), Origin{}, Optional | OnSymptom},

	{"kubernetes.daemonsets", "DaemonSet", (*Workload)(nil), kube("apps", "v1", "daemonsets"), 0},
	{"kubernetes.deployments", "Deployment", (*Workload)(nil), kube("apps", "v1", "deployments"), 0},
	{"kubernetes.statefulsets", "StatefulSet", (*Workload)(nil), kube("apps", "v1", "statefulsets"), Optional | OnSymptom},
	{"kubernetes.cni_configmaps", "ConfigMap", (*corev1.ConfigMap)(nil), kube("", "v1", "configmaps"), 0},
	{"kubernetes.calico_ippools", "IPPool", (*CustomResource)(nil), kube(calicoGroup, "", "ippools"), 0},
	{"kubernetes.calico_blockaffinities", "BlockAffinity", (*CustomResource)(nil), kube(calicoGroup, "", "blockaffinities"), Owner},
	{"kubernetes.calico_felixconfigurations", "FelixConfiguration", (*CustomResource)(nil), kube(calicoGroup, "", "felixconfigurations"), 0},
	{"kubernetes.calico_bgpconfigurations", "BGPConfiguration", (*CustomResource)(nil), kube(calicoGroup, "", "bgpconfigurations"), 0},
	{"kubernetes.ciliumnodes", "CiliumNode", (*CustomResource)(nil), kube("cilium.io", "", "ciliumnodes"), Owner},

	{"kubernetes.clusters", "Cluster", (*CustomResource)(nil), kube(ClusterAPIGroup, "", "clusters"), Owner},
	{"kubernetes.machines", "Machine", (*CustomResource)(nil), kube(ClusterAPIGroup, "", "machines"), Owner},
	{"kubernetes.openstackclusters", "OpenStackCluster", (*CustomResource)(nil), kube(ProviderGroup, "", "openstackclusters"), Owner},
	{"kubernetes.openstackmachines", "OpenStackMachine", (*CustomResource)(nil), kube(ProviderGroup, "", "openstackmachines"), Owner},
	{"kubernetes.openstackservers", "OpenStackServer", (*CustomResource)(nil), kube(ProviderGroup, "", "openstackservers"), Owner},
	{"kubernetes.machinedeployments", "MachineDeployment", (*CustomResource)(nil), kube(ClusterAPIGroup, "", "machinedeployments"), Optional | OnSymptom},
	{"kubernetes.openstackmachinetemplates", "OpenStackMachineTemplate", (*CustomResource)(nil), kube(ProviderGroup, "", "openstackmachinetemplates"), Optional | OnSymptom},
	{"kubernetes.orc_images", "ORCImage", (*CustomResource)(nil), kube("openstack.k-orc.cloud", "", "images"), Optional | OnSymptom | Management},
	{"kubernetes.management_deployments", "ManagementDeployment", (*Workload)(nil), kube("apps", "v1", "deployments"), Optional | OnSymptom | Management},
	{"kubernetes.openshift_machines", "Machine", (*CustomResource)(nil), kube("machine.openshift.io", "", "machines"), Owner},

	{"openstack.servers", "Server", (*Server)(nil), nova("servers/detail", "servers"), Early},
	{"openstack.server_groups", "ServerGroup", (*ServerGroup)(nil), nova("os-server-groups", "server_groups"), Optional},
	{"openstack.flavors", "Flavor", (*Flavor)(nil), nova("flavors/detail", "flavors"), Optional},
	{"openstack.nova_zones", "ComputeZone", (*Zone)(nil), nova("os-availability-zone", "availabilityZoneInfo"), Optional | OnSymptom},
	{"openstack.nova_keypairs", "KeyPair", (*KeyPair)(nil), nova("os-keypairs", "keypairs"), Optional | OnSymptom},
	{"openstack.glance_images", "Image", (*Image)(nil), glance("images?limit=1000", "images"), Optional | OnSymptom},
	{"openstack.compute_quotas", "Quota", (*Quota)(nil), nova("os-quota-sets", "quota_set"), 0},

	{"openstack.ports", "Port", (*Port)(nil), neutron("ports", "ports"), Early},
	{"openstack.networks", "Network", (*Network)(nil), neutron("networks", "networks"), Early},
	{"openstack.external_networks", "ExternalNetwork", (*Network)(nil), neutron("networks?router:external=true", "networks"), Public | Optional},
	{"openstack.shared_networks", "SharedNetwork", (*Network)(nil), neutron("networks?shared=true", "networks"), Public | Optional | OnSymptom},
	{"openstack.shared_subnets", "SharedSubnet", (*Subnet)(nil), neutron("subnets?shared=true", "subnets"), Public | Optional | OnSymptom},
	{"openstack.rbac_policies", "RBACPolicy", (*RBACPolicy)(nil), neutron("rbac-policies", "rbac_policies"), Extension},
	{"openstack.subnets", "Subnet", (*Subnet)(nil), neutron("subnets", "subnets"), 0},
	{"openstack.routers", "Router", (*Router)(nil), neutron("routers", "routers"), 0},
	{"openstack.security_groups", "SecurityGroup", (*SecurityGroup)(nil), neutron("security-groups", "security_groups"), 0},
	{"openstack.address_groups", "AddressGroup", (*AddressGroup)(nil), neutron("address-groups", "address_groups"), Extension},
	{"openstack.floatingips", "FloatingIP", (*FloatingIP)(nil), neutron("floatingips", "floatingips"), 0},
	{"openstack.network_extensions", "NetworkExtension", (*NetworkExtension)(nil), neutron("extensions", "extensions"), Public | Optional},
	{"openstack.network_quotas", "Quota", (*Quota)(nil), neutron("quotas", "quota"), Extension},

	{"openstack.loadbalancers", "LoadBalancer", (*LoadBalancer)(nil), octavia("loadbalancers", "loadbalancers"), 0},
	{"openstack.listeners", "Listener", (*Listener)(nil), octavia("listeners", "listeners"), 0},
	{"openstack.pools", "Pool", (*Pool)(nil), octavia("pools", "pools"), 0},
	{"openstack.members", "Member", (*Member)(nil), octavia("pools", "members"), 0},
	{"openstack.healthmonitors", "HealthMonitor", (*HealthMonitor)(nil), octavia("healthmonitors", "healthmonitors"), 0},
	{"openstack.loadbalancer_quotas", "Quota", (*Quota)(nil), octavia("quotas", "quota"), Optional | OnRequest},
	{"openstack.octavia_flavors", "LoadBalancerFlavor", (*Offer)(nil), octavia("flavors", "flavors"), Public | Optional | OnSymptom},
	{"openstack.octavia_zones", "LoadBalancerZone", (*Offer)(nil), octavia("availabilityzones", "availability_zones"), Public | Optional | OnSymptom},

	{"openstack.volumes", "Volume", (*Volume)(nil), cinder("volumes/detail", "volumes"), 0},
	{"openstack.volume_snapshots", "VolumeSnapshot", (*VolumeSnapshot)(nil), cinder("snapshots/detail", "snapshots"), 0},
	{"openstack.cinder_zones", "VolumeZone", (*Zone)(nil), cinder("os-availability-zone", "availabilityZoneInfo"), Optional | OnSymptom},
	{"openstack.cinder_types", "VolumeType", (*VolumeType)(nil), cinder("types", "volume_types"), Optional | OnSymptom},
	{"openstack.volume_quotas", "Quota", (*Quota)(nil), cinder("os-quota-sets", "quota_set"), Optional},
}
