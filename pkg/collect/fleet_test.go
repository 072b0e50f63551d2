package collect

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

type outcome struct {
	*snapshot.Snapshot
	connection *Connection
	err        error
}

func takeFleet(t *testing.T, timeout time.Duration, all ...Options) []outcome {
	t.Helper()
	fleet, outcomes := NewFleet(), make([]outcome, len(all))
	var connections []*Connection
	for _, options := range all {
		options.Fleet = fleet
		connection, err := connect(t, options)
		if err != nil {
			t.Fatal(err)
		}
		connections = append(connections, connection)
	}
	Snapshots(t.Context(), connections, nil, timeout, func(i int, s *snapshot.Snapshot, err error) {
		if outcomes[i].connection != nil {
			t.Errorf("connection %d is reported twice", i)
		}
		outcomes[i] = outcome{s, connections[i], err}
	})
	return outcomes
}

func peersOf(s *snapshot.Snapshot) string {
	var peers []string
	for _, p := range s.Peers {
		peers = append(peers, fmt.Sprint(p.Cluster.Context, " ", p.Sources[services].State))
	}
	return strings.Join(peers, ", ")
}

func TestAFleetGivesTheSnapshotsOfItsClustersAndReadsTheProjectOnce(t *testing.T) {
	cloud := start(t, testcloud.Options{Recorded: "occm-healthy"})
	got := takeFleet(t, 0, Options{Context: "alpha-viewer"}, Options{Context: "alpha"}, Options{Context: "beta"})
	equal(t, "logins and lists of servers", []int{requestsTo(cloud, "POST identity"), requestsTo(cloud, "/servers/detail")}, []int{1, 1})
	equal(t, "lists of Nodes", requestsTo(cloud, "/v1/nodes"), 2)
	if !errors.Is(got[0].err, ErrDuplicate) {
		t.Errorf("the viewer's context gave %v", got[0].err)
	}
	for i, pair := range [][2]string{{"alpha", "beta"}, {"beta", "alpha"}} {
		alone, inFleet := take(t, Options{Context: pair[0], PeerContexts: pair[1:]}), got[i+1]
		if inFleet.err != nil {
			t.Fatal(inFleet.err)
		}
		if alone.TakenAt = inFleet.TakenAt; encode(t, alone) != encode(t, inFleet.Snapshot) {
			t.Errorf("%s has another snapshot in a fleet", pair[0])
		}
	}
	later, err := got[1].connection.Snapshot(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "peers of a later snapshot", peersOf(later), "beta complete")
}

func TestAFleetReadsEveryOwnerAfterItsProject(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	put(t, cloud, "beta", capiMachine)
	cloud.Intercept(testcloud.On("/routers", 1, func(e testcloud.Exchange) {
		time.Sleep(50 * time.Millisecond)
		e.Next.ServeHTTP(e.Writer, e.Request)
	}))
	got := takeFleet(t, 0, Options{Context: "alpha", ManagementContext: "beta"}, Options{Context: "beta", Cloud: "admin"})
	equal(t, "peers in another project", peersOf(got[0].Snapshot), "")
	equal(t, "lists of Machines", requestsTo(cloud, "/machines"), 1)
	requests := cloud.Requests()
	firstMachines := slices.IndexFunc(requests, func(r testcloud.Request) bool { return strings.HasSuffix(r.Path, "/machines") })
	for _, r := range requests[firstMachines:] {
		if r.Query.Has("project_id") {
			t.Errorf("%s came after the Machines", r)
		}
	}
	equal(t, "Machines", column(got[0].Snapshot, machines, "metadata.name")+column(got[1].Snapshot, machines, "metadata.name"), "mm")
}

func TestAClusterThatIsDownOrSlowCostsOnlyItsOwnSnapshot(t *testing.T) {
	for want, hook := range map[error]testcloud.Hook{
		ErrNoCluster: testcloud.On("GET beta", 0, dropConnection),
		nil:          testcloud.On("GET beta /api/v1/services", 0, testcloud.Hang),
	} {
		start(t, testcloud.Options{}).Intercept(hook)
		got := takeFleet(t, 6*time.Second, Options{Context: "alpha"}, Options{Context: "beta"})
		if got[0].err != nil || !errors.Is(got[1].err, want) {
			t.Fatalf("got %v and %v, want nothing and %v", got[0].err, got[1].err, want)
		}
		equal(t, "alpha's peers", peersOf(got[0].Snapshot), "beta failed")
	}
}

// manageBeta makes alpha the management cluster of beta, whose kubeconfig passes through change.
func manageBeta(t *testing.T, cloud *testcloud.Cloud, change func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) {
	t.Helper()
	file, err := clientcmd.LoadFromFile(cloud.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	file.CurrentContext = "beta"
	change(file.Clusters["beta"], file.AuthInfos["admin"])
	kubeconfig, err := clientcmd.Write(*file)
	if err != nil {
		t.Fatal(err)
	}
	host, port, _ := strings.Cut(strings.TrimPrefix(cloud.URL("beta"), "https://"), ":")
	put(t, cloud, "alpha", strings.Join([]string{
		`{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {namespace: ns, name: beta},
  spec: {infrastructureRef: {kind: OpenStackCluster, name: beta}, controlPlaneEndpoint: {host: ` + host + `, port: ` + port + `}}}`,
		`{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {namespace: ns, name: aws}, spec: {infrastructureRef: {kind: AWSCluster}}}`,
		`{apiVersion: cluster.x-k8s.io/v1beta1, kind: Machine, metadata: {namespace: ns, name: m}, spec: {clusterName: beta, providerID: "openstack:///` + unknownID + `"}}`,
		`{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OpenStackCluster, metadata: {namespace: ns, name: beta}, spec: {identityRef: {name: id, cloudName: lab}}}`,
		secret("ns", "id", map[string]string{"clouds.yaml": readFile(t, cloud.CloudsYAML)}),
		secret("ns", "beta-kubeconfig", map[string]string{"value": string(kubeconfig)}),
	}, "\n---\n"))
}

func takeManaged(t *testing.T) *snapshot.Snapshot {
	t.Helper()
	found, err := CAPIClusters(t.Context(), Options{}, func(string) bool { return true })
	if err != nil || len(found) != 1 {
		t.Fatalf("found %d Clusters, %v", len(found), err)
	}
	got := takeFleet(t, 0, found...)[0]
	if got.err != nil {
		t.Fatal(got.err)
	}
	return got.Snapshot
}

func TestClusterAPIGivesAClustersKubeconfigAndIdentity(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	manageBeta(t, cloud, func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo) {})
	t.Setenv("OS_CLOUD", "admin")
	s := takeManaged(t)
	equal(t, "cluster", []string{s.Cluster.Context, s.Cluster.CAPICluster, s.Cluster.UID, s.Cloud.ProjectName}, cloud.Expand("[ns/beta ns/beta {uid:beta} lab]"))
	equal(t, "Nodes and Machines", column(s, nodes, "metadata.name")+" "+column(s, machines, "metadata.name"), "beta-1 beta-2 m")
}

func TestAKubeconfigInASecretRunsNothingAndOpensNothing(t *testing.T) {
	dir := t.TempDir()
	token, trace := filepath.Join(dir, "token"), filepath.Join(dir, "ran")
	if err := os.WriteFile(token, []byte("lab-admin-token"), 0o600); err != nil {
		t.Fatal(err)
	}
	type server = clientcmdapi.Cluster
	type user = clientcmdapi.AuthInfo
	for _, tt := range []struct {
		want   string
		change func(*server, *user)
	}{
		{"credential plugin", func(_ *server, u *user) {
			*u = user{Exec: &clientcmdapi.ExecConfig{APIVersion: "client.authentication.k8s.io/v1beta1", Command: "touch", Args: []string{trace}}}
		}},
		{"credential plugin", func(_ *server, u *user) { *u = user{AuthProvider: &clientcmdapi.AuthProviderConfig{Name: "oidc"}} }},
		{"names a file", func(_ *server, u *user) { *u = user{TokenFile: token} }},
		{"names a file", func(_ *server, u *user) { u.ClientCertificate, u.ClientKey = token, token }},
		{"names a file", func(s *server, _ *user) { s.CertificateAuthority = token }},
	} {
		cloud := start(t, testcloud.Options{})
		manageBeta(t, cloud, tt.change)
		s := takeManaged(t)
		contains(t, "reason", s.Cluster.Unreachable, tt.want)
		equal(t, "requests to the cluster", requestsTo(cloud, "GET beta"), 0)
		equal(t, "Nodes", s.Source(nodes).State, snapshot.Failed)
	}
	if _, err := os.Stat(trace); err == nil {
		t.Error("the exec plugin ran")
	}
}

func TestASharedIdentityServesOnlyTheNamespacesThatItAllows(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	manageBeta(t, cloud, func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo) {})
	put(t, cloud, "alpha", `{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OpenStackCluster, metadata: {namespace: ns, name: beta},
  spec: {identityRef: {type: ClusterIdentity, name: shared, cloudName: lab}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: OpenStackClusterIdentity, metadata: {name: shared},
  spec: {secretRef: {namespace: ns, name: id}, namespaceSelector: {matchLabels: {team: a}}}}`)
	for team, want := range map[string]string{"a": "<nil>", "b": "does not allow the namespace ns"} {
		put(t, cloud, "alpha", `{apiVersion: v1, kind: Namespace, metadata: {name: ns, labels: {team: `+team+`}}}`)
		_, err := connect(t, Options{CloudOnly: true, FromCluster: true, CAPICluster: "ns/beta"})
		contains(t, "team "+team, err, want)
	}
}

func TestAClusterThatDoesNotAnswerHasASnapshotFromItsClusterAPIObjects(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	options := Options{Context: "beta", ManagementContext: "alpha"}
	cloud.Intercept(testcloud.On("GET beta", 0, dropConnection))
	if _, err := connect(t, options); !errors.Is(err, ErrNoCluster) {
		t.Errorf("with no Cluster for it: %v", err)
	}
	manageBeta(t, cloud, func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo) {})
	s := take(t, options)
	equal(t, "its Cluster", s.Cluster.CAPICluster, "ns/beta")
	contains(t, "the reason", s.Cluster.Unreachable, "cannot reach the cluster")
	equal(t, "states", []snapshot.State{s.Source(nodes).State, s.Source(cloudControllers).State, s.Source(machines).State}, "[failed failed complete]")
	equal(t, "its Machine's server", lookupOf(s, "Server", unknownID), "not-found")
}

func TestAFleetAsksForAPasswordOnce(t *testing.T) {
	var asked int
	ask := NewFleet().askOnce(func(string) (string, error) { asked++; return "x", nil })
	var group sync.WaitGroup
	for range 5 {
		group.Go(func() { _, _ = ask("Password: ") })
	}
	group.Wait()
	equal(t, "prompts", asked, 1)
}
