package collect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/redact"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

type objects = []json.RawMessage

// source is a collection with the function that reads it.
type source struct {
	shapes.Collection
	read reader
}

// reader returns a whole list or an error.
type reader func(context.Context, *run, source) (objects, error)

// The sources that the package refers to by name.
const (
	nodes             = "kubernetes.nodes"
	services          = "kubernetes.services"
	persistentVolumes = "kubernetes.persistentvolumes"
	events            = "kubernetes.events"
	cloudControllers  = "kubernetes.cloud_controllers"
	clusterObjects    = "kubernetes.clusters"
	machines          = "kubernetes.machines"
	openShiftMachines = "kubernetes.openshift_machines"

	managementDeployments = "kubernetes.management_deployments"

	servers          = "openstack.servers"
	ports            = "openstack.ports"
	networks         = "openstack.networks"
	externalNetworks = "openstack.external_networks"
	subnets          = "openstack.subnets"
	routers          = "openstack.routers"
	securityGroups   = "openstack.security_groups"
	addressGroups    = "openstack.address_groups"
	floatingIPs      = "openstack.floatingips"
	loadBalancers    = "openstack.loadbalancers"
	listeners        = "openstack.listeners"
	pools            = "openstack.pools"
	members          = "openstack.members"
	healthMonitors   = "openstack.healthmonitors"
	volumes          = "openstack.volumes"
	images           = "openstack.glance_images"
)

// readers holds the collections that are more than the plain list that their row in shapes.Collections describes.
var readers = map[string]reader{
	"kubernetes.certificatesigningrequests": eachObject(readList, decodeRequest),
	"kubernetes.daemonsets":                 readWorkloads,
	"kubernetes.deployments":                readWorkloads,
	"kubernetes.statefulsets":               readStatefulSets,
	"kubernetes.cni_configmaps":             readCNIConfigMaps,
	shapes.RestrictionsSource:               readRestrictions,
	cloudControllers:                        readCloudControllers,
	events:                                  readEvents,
	managementDeployments:                   readManagementDeployments,

	servers:                         readServers,
	ports:                           readPorts,
	members:                         readMembers,
	images:                          readImages,
	"openstack.octavia_flavors":     readOffers,
	"openstack.octavia_zones":       readOffers,
	"openstack.nova_zones":          readZones,
	"openstack.cinder_zones":        readZones,
	"openstack.nova_keypairs":       readKeyPairs,
	"openstack.server_groups":       readServerGroups,
	"openstack.network_extensions":  readExtensions,
	"openstack.compute_quotas":      readComputeQuotas,
	"openstack.network_quotas":      readNetworkQuotas,
	"openstack.loadbalancer_quotas": readLoadBalancerQuotas,
	"openstack.volume_quotas":       readVolumeQuotas,
}

var (
	daemonSets  = kube.Resource{Group: "apps", Version: "v1", Name: "daemonsets"}
	deployments = kube.Resource{Group: "apps", Version: "v1", Name: "deployments"}

	capiClusters      = kube.Resource{Group: shapes.ClusterAPIGroup, Name: "clusters"}
	capiMachines      = kube.Resource{Group: shapes.ClusterAPIGroup, Name: "machines"}
	openStackClusters = kube.Resource{Group: shapes.ProviderGroup, Name: "openstackclusters"}
	clusterIdentities = kube.Resource{Group: shapes.ProviderGroup, Name: "openstackclusteridentities"}
)

func (s source) service() openstack.Service { return openstack.Service(s.From.Service).Official() }

func (s source) resource() kube.Resource {
	return kube.Resource{Group: s.From.Group, Version: s.From.Version, Name: s.From.Resource}
}

func (s source) inCloud() bool { return s.From.Service != "" }

func (s source) inManagement() bool {
	return s.Is(shapes.Management) || s.From.Group == shapes.ClusterAPIGroup || strings.HasSuffix(s.From.Group, "."+shapes.ClusterAPIGroup)
}

func readList(ctx context.Context, r *run, src source) (objects, error) {
	if src.inCloud() {
		listing, err := r.cloudList(ctx, src, openstack.WithIDs)
		return listing.Objects, err
	}
	list, err := r.clientFor(src).List(ctx, src.resource(), nil)
	if native := src.resource(); errors.Is(err, kube.ErrNotServed) && native.Group == "crd.projectcalico.org" {
		// With its native v3 CRDs, Calico serves the same kinds only under its public group.
		native.Group = "projectcalico.org"
		return r.Kube.List(ctx, native, nil)
	}
	return list, err
}

// eachObject passes every object that read returns through change.
func eachObject(read reader, change func(json.RawMessage) (json.RawMessage, error)) reader {
	return func(ctx context.Context, r *run, src source) (objects, error) {
		list, err := read(ctx, r, src)
		if err != nil {
			return nil, err
		}
		return mapObjects(list, change)
	}
}

// sourceTable returns the built-in sources and those that the user adds.
func sourceTable(options Options) ([]source, error) {
	var table []source
	for _, collection := range shapes.Collections {
		if collection.Source == shapes.LogsSource {
			continue
		}
		src := source{collection, readList}
		if read, special := readers[collection.Source]; special {
			src.read = read
		}
		if options.OctaviaQuotas {
			src.Traits &^= shapes.OnRequest
		}
		table = append(table, src)
	}
	for _, kind := range options.Kinds {
		added, err := kind.source()
		if err != nil {
			return nil, err
		}
		switch taken := slices.IndexFunc(table, func(s source) bool { return s.Source == added.Source }); {
		case taken < 0:
			table = append(table, added)
		case table[taken].Is(shapes.Optional):
			// A config from before the built-in source existed still gets all that it asked for.
			added.Traits = table[taken].Traits & shapes.Owner
			table[taken] = added
		case table[taken].From.Group != kind.Group:
			return nil, fmt.Errorf("collect: %s would be the source %s, which is already %s; remove that entry",
				added.resource(), added.Source, table[taken].resource())
		}
	}
	for _, list := range options.Lists {
		added, err := list.source()
		if err == nil && slices.ContainsFunc(table, func(s source) bool { return s.Source == added.Source }) {
			err = fmt.Errorf("%s is named twice; give one of the lists another name with `name:`", added.Source)
		}
		if err != nil {
			return nil, fmt.Errorf("collect: %w", err)
		}
		table = append(table, added)
	}
	return table, nil
}

func (l List) source() (source, error) {
	added := source{
		shapes.Collection{Source: shapes.ListSource(l.Key, l.Name), From: shapes.Origin{Service: l.Service, Path: l.Path, Key: l.Key}},
		readAddedList,
	}
	// A path with its own filters is sent as it is.
	if strings.Contains(l.Path, "?") {
		added.Traits = shapes.Public
	}
	return added, shapes.CheckList(l.Service, l.Path, l.Key, l.Name)
}

func (k Kind) source() (source, error) {
	added := source{
		shapes.Collection{Source: "kubernetes." + k.Resource, From: shapes.Origin{Group: k.Group, Resource: k.Resource}},
		eachObject(readList, func(object json.RawMessage) (json.RawMessage, error) { return redact.Apply(object, redact.Unfamiliar) }),
	}
	switch {
	case strings.EqualFold(k.Resource, kube.Secrets.Name), k.Group == "oauth.openshift.io":
		return added, fmt.Errorf("collect: %s are never collected, since no secret may reach a snapshot; remove that entry", added.resource())
	case k.Resource == "" || strings.Trim(k.Resource, "abcdefghijklmnopqrstuvwxyz0123456789-") != "":
		return added, fmt.Errorf("collect: %q is not a resource; use the lower-case plural that `kubectl api-resources` shows", k.Resource)
	}
	return added, nil
}
