package collect

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const capiMachine = `{apiVersion: cluster.x-k8s.io/v1beta1, kind: Machine, metadata: {namespace: ns, name: m}, spec: {clusterName: c, providerID: "openstack:///{server:alpha-1}"}}`

func dropConnection(testcloud.Exchange) { panic(http.ErrAbortHandler) }

func noKubeconfig(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
}

func TestConnectNamesTheCause(t *testing.T) {
	for want, tt := range map[string]struct {
		options Options
		hook    testcloud.Hook
	}{
		`no context "x"; choose one of its contexts (alpha, alpha-viewer, beta)`: {options: Options{Kube: inContext("x")}},
		`management cluster: the kubeconfig has no context "x"`:                  {options: Options{ManagementContext: "x"}},
		`--peer-context: the kubeconfig has no context "x"`:                      {options: Options{PeerContexts: []string{"x"}}},
		"--peer-kubeconfig none: cannot read the kubeconfig":                     {options: Options{PeerKubeconfigs: []string{"none"}}},
		"secrets are never collected":                                            {options: Options{Kinds: []Kind{{Resource: "secrets"}}}},
		`"namespaces/a/secrets" is not a resource`:                               {options: Options{Kinds: []Kind{{Resource: "namespaces/a/secrets"}}}},
		"which is already clusters.cluster.x-k8s.io":                             {options: Options{Kinds: []Kind{{"other.example", "clusters"}}}},
		"--os-from-cluster found no credentials (no workload runs":               {options: Options{FromCluster: true}},
		`(context "alpha") rejected the credentials; log in again`:               {hook: testcloud.On("alpha", 0, testcloud.ExpiredToken)},
		"check that `kubectl get nodes` works":                                   {hook: testcloud.On("alpha", 0, dropConnection)},
		"management cluster: cannot reach":                                       {Options{ManagementContext: "beta"}, testcloud.On("beta", 0, dropConnection)},
		"cannot reach OpenStack at":                                              {hook: testcloud.On("identity", 0, dropConnection)},
		"Keystone is not working":                                                {hook: testcloud.On("identity", 0, testcloud.Unavailable)},
	} {
		start(t, testcloud.Options{}).Intercept(tt.hook)
		_, err := connect(t, tt.options)
		contains(t, "error", err, want)
	}
	noKubeconfig(t)
	_, err := connect(t, Options{})
	contains(t, "error", err, "no Kubernetes cluster is configured")
}

func TestClusterAPIComesFromTheManagementCluster(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	put(t, cloud, "beta", capiMachine)
	equal(t, "without it", take(t, Options{}).Source(machines).State, snapshot.Absent)
	s := take(t, Options{ManagementContext: "beta", ManagementKubeconfig: cloud.Kubeconfig})
	equal(t, "machines", column(s, machines, "metadata.name"), "m")
	equal(t, "nodes", column(s, nodes, "metadata.name"), "alpha-1 alpha-2 alpha-3")
}

func TestCloudOnly(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	put(t, cloud, "alpha", capiMachine)
	s := take(t, Options{CloudOnly: true, CAPICluster: "ns/c"})
	equal(t, "machines", column(s, machines, "metadata.name"), "m")
	equal(t, "nodes", s.Source(nodes).State, snapshot.NotCollected)
	equal(t, "cluster", s.Cluster, snapshot.Cluster{})

	noKubeconfig(t)
	s = take(t, Options{CloudOnly: true})
	equal(t, "Kubernetes lists", len(s.Kubernetes), 0)
	equal(t, "routers", column(s, routers, "name"), "alpha beta")
}

func TestPeers(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	options := Options{PeerContexts: []string{"beta", "beta"}, PeerKubeconfigs: []string{cloud.Kubeconfig}}
	peers := take(t, options).Peers
	if len(peers) != 1 {
		t.Fatalf("%d peers, want beta alone", len(peers))
	}
	equal(t, "peer", peers[0].Cluster.UID+" "+peers[0].Cluster.Context, cloud.Expand("{uid:beta} beta"))
	equal(t, "its sources and nodes", []int{len(peers[0].Kubernetes), len(peers[0].Kubernetes["nodes"])}, []int{4, 2})

	cloud.Intercept(testcloud.On("beta", 0, dropConnection))
	peer := take(t, options).Peers[0]
	equal(t, "lists of a peer that is down", len(peer.Kubernetes), 0)
	contains(t, "its services", peer.Sources[services], "{failed cannot reach the cluster")
}

func secret(namespace, name string, data map[string]string) string {
	var entries []string
	for key, value := range data {
		entries = append(entries, fmt.Sprintf("%s: %q", key, base64.StdEncoding.EncodeToString([]byte(value))))
	}
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: %s}, data: {%s}}", namespace, name, strings.Join(entries, ", "))
}

const controller = `
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: cloud, name: ccm, annotations: {note: hunter2}}
spec:
  template:
    spec:
      containers:
      - name: ccm
        args: [/bin/openstack-cloud-controller-manager, --cloud-config=$(CONFIG), --cluster-name=$(NAME), --cluster-cidr=$(HIDDEN), --token=hunter2]
        env: [{name: CONFIG, value: /etc/config/cloud.conf}, {name: NAME, value: prod}, {name: OS_PASSWORD, value: hunter2}]
        volumeMounts: [{name: config, mountPath: /etc/config}]
      volumes: [{name: config, secret: {secretName: settings}}]
---
`

func TestCredentialsFromTheCluster(t *testing.T) {
	const infrastructure = "\n---\n{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OpenStackCluster, metadata: {namespace: ns, name: %s}, spec: {identityRef: %s}}\n---\n"
	for name, build := range map[string]func(conf, clouds string) (Options, string){
		"controller's Secret": func(conf, _ string) (Options, string) {
			return Options{}, controller + secret("cloud", "settings", map[string]string{"cloud.conf": conf})
		},
		"controller's clouds.yaml": func(_, clouds string) (Options, string) {
			conf := "[Global]\nuse-clouds = true\nclouds-file = /etc/config/c.yaml\ncloud = lab-appcred"
			return Options{}, controller + secret("cloud", "settings", map[string]string{"cloud.conf": conf, "c.yaml": clouds})
		},
		"usual Secret": func(conf, _ string) (Options, string) {
			return Options{}, secret("kube-system", "cloud-config", map[string]string{"cloud.conf": conf})
		},
		"OpenStackCluster": func(_, clouds string) (Options, string) {
			return Options{}, capiMachine + fmt.Sprintf(infrastructure, "infra", "{name: id, cloudName: lab}") +
				"{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {namespace: ns, name: c}, spec: {infrastructureRef: {name: infra}}}\n---\n" +
				secret("ns", "id", map[string]string{"clouds.yaml": clouds})
		},
		"deleted cluster with a shared identity": func(conf, clouds string) (Options, string) {
			ofManagement := secret("cloud", "settings", map[string]string{"cloud.conf": strings.ReplaceAll(conf, "=lab\n", "=admin\n")})
			return Options{CloudOnly: true, CAPICluster: "ns/c"}, controller + ofManagement +
				fmt.Sprintf(infrastructure, "c", "{type: ClusterIdentity, name: shared, cloudName: lab}") +
				"{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: OpenStackClusterIdentity, metadata: {name: shared}, spec: {secretRef: {namespace: x, name: id}}}\n---\n" +
				secret("x", "id", map[string]string{"clouds.yaml": clouds})
		},
	} {
		t.Run(name, func(t *testing.T) {
			cloud := start(t, testcloud.Options{})
			// The CA's path exists on this machine and is no certificate, so opening it would fail.
			options, objects := build("[Global]\nauth-url="+cloud.URL(testcloud.Identity)+
				"\nusername=lab\npassword=lab-password\ntenant-name=lab\ndomain-name=Default\nca-file="+cloud.Kubeconfig, readFile(t, cloud.CloudsYAML))
			put(t, cloud, "alpha", objects)
			t.Setenv("OS_CLOUD", "admin")
			equal(t, "project when not asked", take(t, options, servers).Cloud.ProjectName, "admin")
			equal(t, "Secrets read when not asked", requestsTo(cloud, "/secrets"), 0)
			options.FromCluster = true
			equal(t, "project", take(t, options, servers).Cloud.ProjectName, "lab")
		})
	}
}

func TestCredentialsAsArguments(t *testing.T) {
	cloud := testcloud.Start(t, testcloud.Options{})
	noKubeconfig(t)
	t.Setenv("OS_CLOUD", "not-used")
	config, err := clientcmd.BuildConfigFromFlags("", cloud.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	for name, options := range map[string]Options{
		"an environment": {Environ: cloud.Env()},
		"a clouds.yaml":  {Environ: []string{}, CloudsYAML: []byte(readFile(t, cloud.CloudsYAML)), Cloud: "lab"},
	} {
		options.RESTConfig, options.Context = config, "mine"
		s := take(t, options, servers)
		equal(t, name, []any{s.Cluster.Context, s.Cloud.ProjectName, len(s.Items(nodes))}, "[mine lab 3]")
	}
}
