package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect/internal/occm"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect/internal/workload"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/credentials"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
)

// clusterCredentials serves --os-from-cluster.
func clusterCredentials(ctx context.Context, all clusters, capiCluster string, options credentials.Options) (openstack.Config, error) {
	finder := identityFinder{own: cmp.Or(all.own.client, all.management.client), management: all.management.client, capiCluster: capiCluster}
	places := []func(context.Context) (credentials.InCluster, error){finder.ofController, finder.ofClusterAPI, finder.ofUsualSecret}
	if capiCluster != "" {
		// The controller in sight is then the management cluster's, and may be for another project.
		places = places[1:2]
	}
	var reasons []string
	for _, place := range places {
		identity, err := place(ctx)
		if err == nil {
			return credentials.FromCluster(identity, options)
		}
		reasons = append(reasons, stateOf(err).Detail)
	}
	return openstack.Config{}, fmt.Errorf("--os-from-cluster found no credentials (%s); pass your own with --os-cloud, or source your openrc file",
		strings.Join(reasons, "; "))
}

type identityFinder struct {
	own, management *kube.Client
	capiCluster     string
}

func (f identityFinder) ofController(ctx context.Context) (credentials.InCluster, error) {
	controllers, err := newRun(ctx, &Connection{Kube: f.own}).findControllers()
	if err != nil {
		return credentials.InCluster{}, err
	}
	// A cluster that hosts other clusters' control planes runs their controllers too, for other projects.
	if len(controllers) > 1 {
		controllers = slices.DeleteFunc(controllers, func(c occm.Controller) bool { return c.Metadata.Namespace != "kube-system" })
		if len(controllers) != 1 {
			return credentials.InCluster{}, errors.New("several cloud controllers run here")
		}
	}
	if len(controllers) == 0 {
		return credentials.InCluster{}, errors.New("no workload runs " + occm.Program)
	}
	controller := controllers[0]
	text, err := cloudConf(ctx, f.own, controller)
	if err != nil {
		return credentials.InCluster{}, err
	}
	origin := fmt.Sprintf("the cloud.conf of %s/%s", controller.Metadata.Namespace, controller.Metadata.Name)
	return fromCloudConf(text, origin, controller.Container.Variables(), func(path string) ([]byte, error) {
		return mountedFile(ctx, f.own, controller, path)
	})
}

// ofUsualSecret serves a user who may read the Secret and not the workloads, and a controller that runs outside the cluster.
func (f identityFinder) ofUsualSecret(ctx context.Context) (credentials.InCluster, error) {
	failure := errors.New("kube-system has no Secret cloud-config")
	for _, name := range []string{"cloud-config", "external-openstack-cloud-config"} {
		key := func(file string) ([]byte, error) {
			return readKey(ctx, f.own, "kube-system", workload.File{Secret: true, Name: name, Key: path.Base(file)})
		}
		text, err := key("cloud.conf")
		if err == nil {
			return fromCloudConf(text, "Secret kube-system/"+name, nil, key)
		}
		if !httpapi.IsGone(err) {
			failure = err
		}
	}
	return credentials.InCluster{}, failure
}

func fromCloudConf(text []byte, origin string, variables map[string]string, mounted func(string) ([]byte, error)) (credentials.InCluster, error) {
	global, err := occm.ParseGlobal(text)
	if err != nil {
		return credentials.InCluster{}, fmt.Errorf("%s: %w", origin, err)
	}
	identity := credentials.InCluster{Origin: origin, Settings: global.Settings(), Mounted: mounted}
	if global.UseClouds {
		identity.Cloud = cmp.Or(global.Cloud, variables["OS_CLOUD"])
		identity.CloudsYAML, err = mounted(cmp.Or(global.CloudsFile, variables["OS_CLIENT_CONFIG_FILE"], "/etc/openstack/clouds.yaml"))
	}
	if err != nil {
		return identity, fmt.Errorf("%s uses a clouds.yaml: %w", origin, err)
	}
	return identity, nil
}

// identityView has the fields that lead from an OpenStackCluster, perhaps through a cluster-wide identity, to a Secret.
type identityView struct {
	Spec struct {
		CloudName   string `json:"cloudName"`
		IdentityRef struct {
			Type      string `json:"type"`
			Name      string `json:"name"`
			CloudName string `json:"cloudName"`
			Region    string `json:"region"`
		} `json:"identityRef"`
		SecretRef         kubeMetadata          `json:"secretRef"`
		NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
	} `json:"spec"`
}

// identityCredentials serves --capi-clusters.
func identityCredentials(ctx context.Context, management *kube.Client, capiCluster string, options credentials.Options) (openstack.Config, error) {
	found, err := identityFinder{management: management, capiCluster: capiCluster}.ofClusterAPI(ctx)
	if err != nil {
		return openstack.Config{}, fmt.Errorf("cannot read the OpenStack credentials of %s (%s); pass your own with --os-cloud", capiCluster, stateOf(err).Detail)
	}
	return credentials.FromCluster(found, options)
}

func (f identityFinder) ofClusterAPI(ctx context.Context) (credentials.InCluster, error) {
	var none credentials.InCluster
	chosen, err := f.chooseCluster(ctx)
	if err != nil {
		return none, err
	}
	namespace, name, _ := strings.Cut(chosen, "/")
	// In a deletion the Cluster may be gone, and its OpenStackCluster usually has the same name.
	owner, err := f.management.Get(ctx, capiClusters, namespace, name)
	if err != nil && !httpapi.IsGone(err) && !errors.Is(err, kube.ErrNotServed) {
		return none, err
	}
	infrastructure, err := f.management.Get(ctx, openStackClusters, namespace, cmp.Or(view[clusterView](owner).Spec.InfrastructureRef.Name, name))
	if err != nil {
		return none, err
	}
	spec := view[identityView](infrastructure).Spec
	secret := kubeMetadata{Namespace: namespace, Name: spec.IdentityRef.Name}
	if spec.IdentityRef.Type == "ClusterIdentity" {
		if secret, err = f.secretOfSharedIdentity(ctx, secret.Name, namespace); err != nil {
			return none, err
		}
	}
	if secret.Name == "" {
		return none, fmt.Errorf("the OpenStackCluster of %s has no identityRef", chosen)
	}
	object, err := f.management.Get(ctx, kube.Secrets, secret.Namespace, secret.Name)
	if err != nil {
		return none, err
	}
	data, origin := view[secretView](object).Data, fmt.Sprintf("Secret %s/%s", secret.Namespace, secret.Name)
	if data["clouds.yaml"] == nil {
		return none, errors.New(origin + " has no key clouds.yaml")
	}
	return credentials.InCluster{
		Origin: origin, CloudsYAML: data["clouds.yaml"], Cloud: cmp.Or(spec.IdentityRef.CloudName, spec.CloudName), CA: data["cacert"],
		Settings: map[string]string{"region_name": spec.IdentityRef.Region},
	}, nil
}

// secretOfSharedIdentity honours the identity's namespace selector as the provider does.
// Otherwise a Cluster in any namespace could have the plugin act in another team's project.
func (f identityFinder) secretOfSharedIdentity(ctx context.Context, name, namespace string) (kubeMetadata, error) {
	shared, err := f.management.Get(ctx, clusterIdentities, "", name)
	spec := view[identityView](shared).Spec
	if err != nil || spec.NamespaceSelector == nil {
		return spec.SecretRef, err
	}
	object, err := f.management.Get(ctx, kube.Namespaces, "", namespace)
	if err != nil {
		return kubeMetadata{}, err
	}
	selector, err := metav1.LabelSelectorAsSelector(spec.NamespaceSelector)
	if err != nil || !selector.Matches(labels.Set(view[kubeObject](object).Metadata.Labels)) {
		return kubeMetadata{}, fmt.Errorf("the OpenStackClusterIdentity %s does not allow the namespace %s", name, namespace)
	}
	return spec.SecretRef, nil
}

// chooseCluster returns, as NAMESPACE/NAME, the one Cluster whose Machines are our Nodes.
func (f identityFinder) chooseCluster(ctx context.Context) (string, error) {
	if f.capiCluster != "" {
		return f.capiCluster, nil
	}
	all, err := f.management.List(ctx, capiMachines, nil)
	if err != nil {
		return "", err
	}
	ours, err := f.own.List(ctx, kube.Nodes, nil)
	if err != nil {
		return "", err
	}
	// Without the Clusters, a paused copy only counts as one more match.
	owners, _ := f.management.List(ctx, capiClusters, nil)
	matching := ourClusters(views[clusterView](owners), views[machineView](all), serverIDs(ours))
	if len(matching) != 1 {
		return "", fmt.Errorf("%d Cluster API clusters have these Nodes as Machines", len(matching))
	}
	return matching[0], nil
}
