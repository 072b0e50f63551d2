package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// cluster is one API server. Its client is nil if it is not used.
type cluster struct {
	context string
	client  *kube.Client
}

type clusters struct {
	own, management cluster
	peers           []cluster
}

// ContextName returns the kubeconfig context that Connect will use. It is empty if there is none, or the kubeconfig cannot be read.
func ContextName(flags *genericclioptions.ConfigFlags) string {
	file, _ := flags.ToRawKubeConfigLoader().RawConfig()
	return cmp.Or(flagValue(flags.Context), file.CurrentContext)
}

// findClusters reads kubeconfigs, and makes no request.
func findClusters(options Options) (clusters, error) {
	finder := clusterFinder{flags: options.Kube, limits: options.Limits}
	if finder.flags == nil {
		finder.flags = genericclioptions.NewConfigFlags(false)
	}
	var all clusters
	var err error
	if !options.CloudOnly {
		if all.own, err = finder.current(); err != nil {
			return all, err
		}
	}
	switch {
	case options.CloudOnly && options.CAPICluster == "" && !options.FromCluster:
	case options.ManagementContext != "" || options.ManagementKubeconfig != "":
		if all.management, err = finder.named(options.ManagementKubeconfig, options.ManagementContext); err != nil {
			return all, fmt.Errorf("management cluster: %w", err)
		}
	case options.CloudOnly:
		if all.management, err = finder.current(); err != nil {
			return all, err
		}
	default:
		all.management = all.own
	}
	all.peers, err = finder.peers(options)
	return all, err
}

type clusterFinder struct {
	flags  *genericclioptions.ConfigFlags
	limits httpapi.Limits
}

func flagValue(flag *string) string {
	if flag == nil {
		return ""
	}
	return *flag
}

func (f clusterFinder) kubeconfig(path string) (clientcmdapi.Config, error) {
	loader := f.flags.ToRawKubeConfigLoader()
	if path != "" {
		loader = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
			&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}, &clientcmd.ConfigOverrides{})
	}
	file, err := loader.RawConfig()
	if err != nil {
		return file, fmt.Errorf("cannot read the kubeconfig: %w; check the path and that kubectl can use it", err)
	}
	return file, nil
}

// current is the cluster that kubectl would use, or the one that this pod runs in.
func (f clusterFinder) current() (cluster, error) {
	file, err := f.kubeconfig("")
	if err != nil {
		return cluster{}, err
	}
	name := ContextName(f.flags)
	if flagValue(f.flags.APIServer) == "" && flagValue(f.flags.ClusterName) == "" {
		// Left alone, client-go falls back on localhost:8080.
		if name == "" && len(file.Contexts) == 0 {
			return f.inCluster()
		}
		if err := checkContext(file, name); err != nil {
			return cluster{}, err
		}
	}
	config, err := f.flags.ToRESTConfig()
	return f.open(name, config, err)
}

func (f clusterFinder) inCluster() (cluster, error) {
	config, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return cluster{}, errors.New("no Kubernetes cluster is configured; set KUBECONFIG or pass --kubeconfig, or try the plugin with --demo")
	}
	if err != nil {
		return cluster{}, fmt.Errorf("there is no kubeconfig, and the pod's service account cannot be used: %w; set automountServiceAccountToken", err)
	}
	config.Impersonate.UserName = flagValue(f.flags.Impersonate)
	if f.flags.ImpersonateGroup != nil {
		config.Impersonate.Groups = *f.flags.ImpersonateGroup
	}
	return f.open("", config, nil)
}

func (f clusterFinder) named(path, name string) (cluster, error) {
	file, err := f.kubeconfig(path)
	if err != nil {
		return cluster{}, err
	}
	name = cmp.Or(name, file.CurrentContext)
	if name == "" && len(file.Contexts) == 1 {
		name = slices.Collect(maps.Keys(file.Contexts))[0]
	}
	if err := checkContext(file, name); err != nil {
		return cluster{}, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(file, name, &clientcmd.ConfigOverrides{Timeout: flagValue(f.flags.Timeout)}, nil).ClientConfig()
	return f.open(name, config, err)
}

func checkContext(file clientcmdapi.Config, name string) error {
	known := cmp.Or(strings.Join(slices.Sorted(maps.Keys(file.Contexts)), ", "), "it has none")
	switch chosen := file.Contexts[name]; {
	case name == "":
		return fmt.Errorf("the kubeconfig has no current context; choose one of its contexts (%s)", known)
	case chosen == nil:
		return fmt.Errorf("the kubeconfig has no context %q; choose one of its contexts (%s)", name, known)
	case file.Clusters[chosen.Cluster] == nil || file.Clusters[chosen.Cluster].Server == "":
		return fmt.Errorf("context %q names no server; add one with kubectl config set-cluster", name)
	}
	return nil
}

func (f clusterFinder) open(name string, config *rest.Config, err error) (cluster, error) {
	var client *kube.Client
	if err == nil {
		client, err = kube.New(config, f.limits)
	}
	if err != nil {
		return cluster{}, fmt.Errorf("cannot use context %q: %w; check that kubectl can", name, err)
	}
	return cluster{context: name, client: client}, nil
}

func (f clusterFinder) peers(options Options) ([]cluster, error) {
	var peers []cluster
	for _, name := range options.PeerContexts {
		peer, err := f.named("", name)
		if err != nil {
			return nil, fmt.Errorf("--peer-context: %w", err)
		}
		peers = append(peers, peer)
	}
	for _, path := range options.PeerKubeconfigs {
		peer, err := f.named(path, "")
		if err != nil {
			return nil, fmt.Errorf("--peer-kubeconfig %s: %w", path, err)
		}
		peers = append(peers, peer)
	}
	return peers, nil
}

// identify proves that the cluster and its management cluster answer. A peer that does not is only unknown.
func (c clusters) identify(ctx context.Context) (snapshot.Cluster, error) {
	var identity snapshot.Cluster
	var err error
	if c.own.client != nil {
		if identity, err = c.own.identify(ctx); err != nil {
			return identity, err
		}
	}
	if c.management.client != nil && c.management != c.own {
		if _, err := c.management.identify(ctx); err != nil {
			return identity, fmt.Errorf("management cluster: %w", err)
		}
	}
	return identity, nil
}

// identify leaves the UID empty for a user who may not read kube-system.
func (c cluster) identify(ctx context.Context) (snapshot.Cluster, error) {
	identity := snapshot.Cluster{Context: c.context}
	namespace, err := c.client.Get(ctx, kube.Namespaces, "", "kube-system")
	where := "the cluster at " + c.client.Server()
	if c.context != "" {
		where += fmt.Sprintf(" (context %q)", c.context)
	}
	refusal, refused := errors.AsType[*httpapi.StatusError](err)
	switch {
	case err == nil:
		metadata := view[kubeObject](namespace).Metadata
		identity.UID, identity.CreatedAt = metadata.UID, metadata.CreationTimestamp
		return identity, nil
	case refused && refusal.Status == http.StatusUnauthorized:
		return identity, fmt.Errorf("%s rejected the credentials; log in again, or get a new kubeconfig", where)
	case refused && refusal.FromService && (refusal.Status == http.StatusForbidden || refusal.Status == http.StatusNotFound):
		return identity, nil
	}
	if lost, ok := errors.AsType[*httpapi.TransportError](err); ok {
		err = lost.Err
	}
	return identity, fmt.Errorf("cannot reach %s: %w; check that `kubectl get nodes` works, or choose another context", where, err)
}
