package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
)

// ContextName returns the kubeconfig context that Connect will use. It is empty if there is none, or the kubeconfig cannot be read.
func ContextName(flags *genericclioptions.ConfigFlags) string {
	file, _ := flags.ToRawKubeConfigLoader().RawConfig()
	return cmp.Or(flagValue(flags.Context), file.CurrentContext)
}

// Contexts returns the names of the kubeconfig's contexts, sorted.
func Contexts(flags *genericclioptions.ConfigFlags) ([]string, error) {
	file, err := newClusterFinder(Options{Kube: flags}).kubeconfig("")
	return slices.Sorted(maps.Keys(file.Contexts)), err
}

// findClusters makes a request only for a kubeconfig that is in a Secret.
func findClusters(ctx context.Context, options Options) (all clusters, err error) {
	finder := newClusterFinder(options)
	hasOwn := !options.CloudOnly && !options.fromSecret
	if hasOwn {
		if all.own, err = finder.own(); err != nil {
			return all, err
		}
	}
	switch {
	case options.CloudOnly && options.CAPICluster == "" && !options.FromCluster && !finder.namesManagement():
	case hasOwn && !finder.namesManagement():
		all.management = all.own
	default:
		if all.management, err = finder.management(); err != nil {
			return all, err
		}
	}
	if options.fromSecret && !options.CloudOnly {
		all.own, all.capiCluster = finder.ofSecret(ctx, all.management), options.CAPICluster
	}
	all.peers, err = finder.peers()
	return all, err
}

type clusterFinder struct {
	Options
	flags *genericclioptions.ConfigFlags
}

func newClusterFinder(options Options) clusterFinder {
	if options.Kube == nil {
		return clusterFinder{options, genericclioptions.NewConfigFlags(false)}
	}
	return clusterFinder{options, options.Kube}
}

func (f clusterFinder) own() (cluster, error) {
	switch {
	case f.RESTConfig != nil:
		return f.open(f.Context, f.RESTConfig, nil)
	case f.Context == "" || f.fromSecret:
		return f.current()
	}
	return f.named("", f.Context, f.impersonation())
}

func (f clusterFinder) namesManagement() bool {
	return f.ManagementContext != "" || f.ManagementKubeconfig != ""
}

// management is the cluster that the options name as such, or else the one that they name at all.
func (f clusterFinder) management() (cluster, error) {
	find := func() (cluster, error) {
		if !f.namesManagement() {
			return f.own()
		}
		found, err := f.named(f.ManagementKubeconfig, f.ManagementContext, clientcmdapi.AuthInfo{})
		if err != nil {
			return found, fmt.Errorf("management cluster: %w", err)
		}
		return found, nil
	}
	if f.Fleet == nil || !f.namesManagement() && !f.fromSecret {
		return find()
	}
	return f.Fleet.management.get(fmt.Sprintf("%p %p %q %q", f.Kube, f.RESTConfig, f.ManagementKubeconfig, f.ManagementContext), find)
}

// ofSecret never fails: a cluster whose kubeconfig cannot be used is still judged by its Cluster API objects.
func (f clusterFinder) ofSecret(ctx context.Context, management cluster) cluster {
	found := cluster{context: f.CAPICluster}
	var config *rest.Config
	if config, found.unusable = kubeconfigOf(ctx, management.client, f.CAPICluster); found.unusable != nil {
		return found
	}
	config.Timeout, _ = clientcmd.ParseTimeout(cmp.Or(flagValue(f.flags.Timeout), "0"))
	var err error
	if found.client, err = kube.New(config, f.Limits); err != nil {
		found.unusable = fmt.Errorf("the kubeconfig of %s cannot be used: %w", f.CAPICluster, err)
	}
	return found
}

func (f clusterFinder) impersonation() clientcmdapi.AuthInfo {
	user := clientcmdapi.AuthInfo{Impersonate: flagValue(f.flags.Impersonate), ImpersonateUID: flagValue(f.flags.ImpersonateUID)}
	if f.flags.ImpersonateGroup != nil {
		user.ImpersonateGroups = *f.flags.ImpersonateGroup
	}
	return user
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
		return cluster{}, noClusterError{errors.New("no Kubernetes cluster is configured; set KUBECONFIG or pass --kubeconfig, or try the plugin with --demo")}
	}
	if err != nil {
		return cluster{}, fmt.Errorf("there is no kubeconfig, and the pod's service account cannot be used: %w; set automountServiceAccountToken", err)
	}
	user := f.impersonation()
	config.Impersonate = rest.ImpersonationConfig{UserName: user.Impersonate, UID: user.ImpersonateUID, Groups: user.ImpersonateGroups}
	return f.open("", config, nil)
}

func (f clusterFinder) named(path, name string, user clientcmdapi.AuthInfo) (cluster, error) {
	file, err := f.kubeconfig(path)
	if err != nil {
		return cluster{}, err
	}
	name = cmp.Or(name, defaultContext(file))
	if err := checkContext(file, name); err != nil {
		return cluster{}, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(file, name, &clientcmd.ConfigOverrides{AuthInfo: user, Timeout: flagValue(f.flags.Timeout)}, nil).ClientConfig()
	return f.open(name, config, err)
}

func defaultContext(file clientcmdapi.Config) string {
	if file.CurrentContext == "" && len(file.Contexts) == 1 {
		return slices.Collect(maps.Keys(file.Contexts))[0]
	}
	return file.CurrentContext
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
		client, err = kube.New(config, f.Limits)
	}
	if err != nil {
		return cluster{}, fmt.Errorf("cannot use context %q: %w; check that kubectl can", name, err)
	}
	return cluster{context: name, client: client}, nil
}

func (f clusterFinder) peers() ([]cluster, error) {
	var peers []cluster
	for _, name := range f.PeerContexts {
		peer, err := f.named("", name, clientcmdapi.AuthInfo{})
		if err != nil {
			return nil, fmt.Errorf("--peer-context: %w", err)
		}
		peers = append(peers, peer)
	}
	for _, path := range f.PeerKubeconfigs {
		peer, err := f.named(path, "", clientcmdapi.AuthInfo{})
		if err != nil {
			return nil, fmt.Errorf("--peer-kubeconfig %s: %w", path, err)
		}
		peers = append(peers, peer)
	}
	return peers, nil
}
