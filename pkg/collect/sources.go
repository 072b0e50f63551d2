package collect

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect/internal/redact"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
)

type objects = []json.RawMessage

// reader returns a whole list or an error.
type reader func(context.Context, *run) (objects, error)

// timing says when a source is read.
type timing int

const (
	// whenWanted is as soon as a rule is known to need it.
	whenWanted timing = iota
	// atOnce is before the rules are known, since nearly all need it.
	atOnce
	// afterCloud is for what owns OpenStack resources. An owner exists before what is made for it,
	// so when it is read last, nothing that was just made looks abandoned.
	// The opposite race, an owner whose resource is too new to be listed, is settled by the lookups.
	afterCloud
)

// source says how to read one of shapes.Collections.
type source struct {
	name   string
	timing timing
	read   reader
	// resource is set for a plain Kubernetes list.
	resource kube.Resource
}

// The sources that other parts of the package refer to.
const (
	nodes             = "kubernetes.nodes"
	services          = "kubernetes.services"
	ingresses         = "kubernetes.ingresses"
	persistentVolumes = "kubernetes.persistentvolumes"
	cloudControllers  = "kubernetes.cloud_controllers"
	machines          = "kubernetes.machines"
	openShiftMachines = "kubernetes.openshift_machines"

	servers         = "openstack.servers"
	ports           = "openstack.ports"
	networks        = "openstack.networks"
	subnets         = "openstack.subnets"
	routers         = "openstack.routers"
	securityGroups  = "openstack.security_groups"
	addressGroups   = "openstack.address_groups"
	loadBalancers   = "openstack.loadbalancers"
	listeners       = "openstack.listeners"
	pools           = "openstack.pools"
	members         = "openstack.members"
	healthMonitors  = "openstack.healthmonitors"
	volumes         = "openstack.volumes"
	volumeSnapshots = "openstack.volume_snapshots"
)

const (
	clusterAPIGroup = "cluster.x-k8s.io"
	providerGroup   = "infrastructure.cluster.x-k8s.io"
	calicoGroup     = "crd.projectcalico.org"
)

var (
	daemonSets  = kube.Resource{Group: "apps", Version: "v1", Name: "daemonsets"}
	deployments = kube.Resource{Group: "apps", Version: "v1", Name: "deployments"}

	capiClusters      = kube.Resource{Group: clusterAPIGroup, Name: "clusters"}
	capiMachines      = kube.Resource{Group: clusterAPIGroup, Name: "machines"}
	openStackClusters = kube.Resource{Group: providerGroup, Name: "openstackclusters"}
)

// builtIn has a line for each of shapes.Collections.
var builtIn = []source{
	kubeList(nodes, afterCloud, kube.Nodes),
	kubeList(services, afterCloud, kube.Services),
	kubeList(ingresses, afterCloud, kube.Resource{Group: "networking.k8s.io", Version: "v1", Name: "ingresses"}),
	kubeList(persistentVolumes, afterCloud, kube.Resource{Version: "v1", Name: "persistentvolumes"}),
	kubeList("kubernetes.volumeattachments", afterCloud, kube.Resource{Group: "storage.k8s.io", Version: "v1", Name: "volumeattachments"}),
	kubeList("kubernetes.volumesnapshotcontents", afterCloud, kube.Resource{Group: "snapshot.storage.k8s.io", Name: "volumesnapshotcontents"}),
	kubeList("kubernetes.certificatesigningrequests", whenWanted,
		kube.Resource{Group: "certificates.k8s.io", Version: "v1", Name: "certificatesigningrequests"}).then(decodeRequest),
	{name: cloudControllers, read: readCloudControllers},

	{name: "kubernetes.daemonsets", read: readWorkloads(daemonSets, "DaemonSet"), resource: daemonSets},
	{name: "kubernetes.deployments", read: readWorkloads(deployments, "Deployment"), resource: deployments},
	{name: "kubernetes.cni_configmaps", read: readCNIConfigMaps},
	kubeList("kubernetes.calico_ippools", whenWanted, kube.Resource{Group: calicoGroup, Name: "ippools"}),
	kubeList("kubernetes.calico_blockaffinities", afterCloud, kube.Resource{Group: calicoGroup, Name: "blockaffinities"}),
	kubeList("kubernetes.calico_felixconfigurations", whenWanted, kube.Resource{Group: calicoGroup, Name: "felixconfigurations"}),
	kubeList("kubernetes.ciliumnodes", afterCloud, kube.Resource{Group: "cilium.io", Name: "ciliumnodes"}),

	kubeList("kubernetes.clusters", afterCloud, capiClusters),
	kubeList(machines, afterCloud, capiMachines),
	kubeList("kubernetes.openstackclusters", afterCloud, openStackClusters),
	kubeList("kubernetes.openstackmachines", afterCloud, kube.Resource{Group: providerGroup, Name: "openstackmachines"}),
	kubeList("kubernetes.openstackservers", afterCloud, kube.Resource{Group: providerGroup, Name: "openstackservers"}),
	kubeList(openShiftMachines, afterCloud, kube.Resource{Group: "machine.openshift.io", Name: "machines"}),

	{name: servers, timing: atOnce, read: readServers},
	{name: ports, timing: atOnce, read: readPorts},
	{name: networks, timing: atOnce, read: cloudList(openstack.Network, "networks", "networks")},
	{name: "openstack.rbac_policies", read: extension(cloudList(openstack.Network, "rbac-policies", "rbac_policies"))},
	{name: subnets, read: cloudList(openstack.Network, "subnets", "subnets")},
	{name: routers, read: cloudList(openstack.Network, "routers", "routers")},
	{name: securityGroups, read: cloudList(openstack.Network, "security-groups", "security_groups")},
	{name: addressGroups, read: extension(cloudList(openstack.Network, "address-groups", "address_groups"))},
	{name: "openstack.floatingips", read: cloudList(openstack.Network, "floatingips", "floatingips")},
	{name: "openstack.network_quotas", read: extension(readNetworkQuotas)},
	{name: "openstack.compute_quotas", read: readComputeQuotas},

	{name: loadBalancers, read: cloudList(openstack.LoadBalancer, "lbaas/loadbalancers", "loadbalancers")},
	{name: listeners, read: cloudList(openstack.LoadBalancer, "lbaas/listeners", "listeners")},
	{name: pools, read: cloudList(openstack.LoadBalancer, "lbaas/pools", "pools")},
	{name: members, read: readMembers},
	{name: healthMonitors, read: cloudList(openstack.LoadBalancer, "lbaas/healthmonitors", "healthmonitors")},

	{name: volumes, read: cloudList(openstack.Volume, "volumes/detail", "volumes")},
	{name: volumeSnapshots, read: cloudList(openstack.Volume, "snapshots/detail", "snapshots")},
}

var (
	octaviaSources = []string{loadBalancers, listeners, pools, members, healthMonitors}
	cinderSources  = []string{volumes, volumeSnapshots}
	peerSources    = []string{nodes, services, ingresses, persistentVolumes}
)

func (s source) inCloud() bool { return strings.HasPrefix(s.name, "openstack.") }

func inManagement(resource kube.Resource) bool {
	return resource.Group == clusterAPIGroup || strings.HasSuffix(resource.Group, "."+clusterAPIGroup)
}

func kubeList(name string, when timing, resource kube.Resource) source {
	return source{name: name, timing: when, resource: resource, read: func(ctx context.Context, r *run) (objects, error) {
		return r.clientFor(resource).List(ctx, resource, nil)
	}}
}

// then passes each object through change.
func (s source) then(change func(json.RawMessage) (json.RawMessage, error)) source {
	read := s.read
	s.read = func(ctx context.Context, r *run) (objects, error) {
		list, err := read(ctx, r)
		if err != nil {
			return nil, err
		}
		return mapObjects(list, change)
	}
	return s
}

// withKinds returns the built-in sources and the user's.
func withKinds(kinds []Kind) ([]source, error) {
	table := slices.Clone(builtIn)
	for _, kind := range kinds {
		resource := kube.Resource{Group: kind.Group, Name: kind.Resource}
		name := "kubernetes." + kind.Resource
		taken := slices.IndexFunc(table, func(s source) bool { return s.name == name })
		switch {
		case strings.EqualFold(kind.Resource, kube.Secrets.Name), kind.Group == "oauth.openshift.io":
			return nil, fmt.Errorf("collect: %s are never collected, since no secret may reach a snapshot; remove that entry", resource)
		case kind.Resource == "" || strings.Trim(kind.Resource, "abcdefghijklmnopqrstuvwxyz0123456789-") != "":
			return nil, fmt.Errorf("collect: %q is not a resource; use the lower-case plural that `kubectl api-resources` shows", kind.Resource)
		case taken < 0:
			table = append(table, kubeList(name, whenWanted, resource).then(func(object json.RawMessage) (json.RawMessage, error) {
				return redact.Apply(object, redact.Unfamiliar)
			}))
		case table[taken].resource.Group != kind.Group:
			return nil, fmt.Errorf("collect: %s would be the source %s, which is already %s; remove that entry", resource, name, table[taken].resource)
		}
	}
	return table, nil
}
