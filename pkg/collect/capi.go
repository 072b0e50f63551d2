package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect/internal/workload"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
)

// clusterView is a Cluster of Cluster API.
type clusterView struct {
	Metadata kubeMetadata `json:"metadata"`
	Spec     struct {
		Paused            bool `json:"paused"`
		InfrastructureRef struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"infrastructureRef"`
		Endpoint struct {
			Host string `json:"host"`
			Port int    `json:"port"`
		} `json:"controlPlaneEndpoint"`
	} `json:"spec"`
	Status struct {
		Conditions []condition `json:"conditions"`
	} `json:"status"`
}

type condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

func (c clusterView) key() string { return c.Metadata.Namespace + "/" + c.Metadata.Name }

func (c clusterView) paused() bool {
	_, annotated := c.Metadata.Annotations[shapes.ClusterAPIGroup+"/paused"]
	return c.Spec.Paused || annotated || slices.Contains(c.Status.Conditions, condition{"Paused", "True"})
}

// withoutPausedCopies prefers the Clusters that are running, since a move or a restored backup leaves a paused copy.
func withoutPausedCopies(keys []string, all []clusterView) []string {
	running := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		return slices.ContainsFunc(all, func(c clusterView) bool { return c.key() == key && c.paused() })
	})
	if len(running) == 0 {
		return keys
	}
	return running
}

// ourClusters returns the Clusters, as NAMESPACE/NAME, that have the most Machines on the Nodes' servers.
// More than one means that it is not clear which is ours. In Rego, lib.machines chooses in the same way.
func ourClusters(all []clusterView, allMachines []machineView, nodeServers []string) []string {
	isOurs, matches, most := setOf(nodeServers), map[string]int{}, 0
	for _, machine := range allMachines {
		if isOurs[machine.serverID()] {
			matches[machine.cluster()]++
			most = max(most, matches[machine.cluster()])
		}
	}
	maps.DeleteFunc(matches, func(_ string, count int) bool { return count < most })
	return withoutPausedCopies(slices.Sorted(maps.Keys(matches)), all)
}

// clusterAt returns the one Cluster whose API endpoint is this address, or "".
func clusterAt(ctx context.Context, management *kube.Client, server string) string {
	address, parseErr := url.Parse(server)
	list, err := management.List(ctx, capiClusters, nil)
	if parseErr != nil || err != nil {
		return ""
	}
	all := views[clusterView](list)
	var keys []string
	for _, c := range all {
		if strings.EqualFold(c.Spec.Endpoint.Host, address.Hostname()) && strconv.Itoa(c.Spec.Endpoint.Port) == cmp.Or(address.Port(), "443") {
			keys = append(keys, c.key())
		}
	}
	if keys = withoutPausedCopies(keys, all); len(keys) != 1 {
		return ""
	}
	return keys[0]
}

// CAPIClusters returns a copy of options for each Cluster on OpenStack whose NAMESPACE/NAME matches. CAPICluster and Context hold that name.
// The Clusters are those of the management cluster, which by default is the current context.
// Connect reads each cluster's kubeconfig Secret, and its identity Secret unless Cloud or CloudsYAML is set.
func CAPIClusters(ctx context.Context, options Options, match func(name string) bool) ([]Options, error) {
	management, err := newClusterFinder(options).management()
	if err != nil {
		return nil, err
	}
	if _, err := management.identify(ctx); err != nil {
		return nil, fmt.Errorf("management cluster: %w", err)
	}
	management.client.ForgetDiscovery()
	list, err := management.client.List(ctx, capiClusters, nil)
	switch {
	case errors.Is(err, kube.ErrNotServed):
		return nil, fmt.Errorf("%s does not run Cluster API; choose the management cluster with --management-context", management)
	case err != nil:
		return nil, fmt.Errorf("cannot list the Clusters of %s: %s", management, stateOf(err).Detail)
	}
	var found []Options
	for _, c := range views[clusterView](sorted(clusterObjects, list)) {
		if cmp.Or(c.Spec.InfrastructureRef.Kind, "OpenStackCluster") == "OpenStackCluster" && match(c.key()) {
			member := options
			member.CAPICluster, member.Context, member.fromSecret = c.key(), c.key(), true
			if options.ManagementContext == "" && options.ManagementKubeconfig == "" {
				member.ManagementContext = options.Context
			}
			found = append(found, member)
		}
	}
	return found, nil
}

// kubeconfigOf reads the kubeconfig that Cluster API keeps for a cluster.
func kubeconfigOf(ctx context.Context, management *kube.Client, capiCluster string) (*rest.Config, error) {
	namespace, name, _ := strings.Cut(capiCluster, "/")
	secret := workload.File{Secret: true, Name: name + "-kubeconfig", Key: "value"}
	content, err := readKey(ctx, management, namespace, secret)
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig of %s: %s", capiCluster, stateOf(err).Detail)
	}
	config, err := untrustedKubeconfig(content)
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig in Secret %s/%s is not used, because %w", namespace, secret.Name, err)
	}
	return config, nil
}

// untrustedKubeconfig copies only the values that the kubeconfig itself holds.
// Whoever can edit the Secret must not be able to run a program on this machine, or have one of its files sent to a server.
func untrustedKubeconfig(content []byte) (*rest.Config, error) {
	// The parsers' errors are left out, because they may quote a key or a token.
	invalid := errors.New("it is not a valid kubeconfig")
	var document json.RawMessage
	text, err := textfile.Decode(content)
	if err == nil {
		document, err = textfile.ToJSON(text)
	}
	if err != nil {
		return nil, invalid
	}
	file, err := clientcmd.Load(document)
	if err != nil {
		return nil, invalid
	}
	name := defaultContext(*file)
	if err := checkContext(*file, name); err != nil {
		return nil, invalid
	}
	server, user := file.Clusters[file.Contexts[name].Cluster], file.AuthInfos[file.Contexts[name].AuthInfo]
	const instead = ". If you trust that kubeconfig, save it with `clusterctl get kubeconfig` and pass it with --kubeconfig"
	switch {
	case user == nil:
		return nil, errors.New("it has no user")
	case user.Exec != nil || user.AuthProvider != nil:
		return nil, errors.New("it would run a credential plugin" + instead)
	case server.CertificateAuthority != "" || user.ClientCertificate != "" || user.ClientKey != "" || user.TokenFile != "":
		return nil, errors.New("it names a file on this machine" + instead)
	case !strings.HasPrefix(server.Server, "https://"):
		return nil, errors.New("its server is not an https:// address" + instead)
	}
	return &rest.Config{Host: server.Server, BearerToken: user.Token, TLSClientConfig: rest.TLSClientConfig{
		ServerName: server.TLSServerName, Insecure: server.InsecureSkipTLSVerify,
		CAData: server.CertificateAuthorityData, CertData: user.ClientCertificateData, KeyData: user.ClientKeyData,
	}}, nil
}
