package collect

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const octavia = "healthmonitors listeners loadbalancers members pools"

func TestEveryCollectionIsReadAndReportedOnce(t *testing.T) {
	cloud := start(t, testcloud.Options{Recorded: "occm-healthy"})
	var reported, want []string
	s := take(t, Options{OctaviaQuotas: true, OnSource: func(name string, _ snapshot.Source, _ time.Duration) { reported = append(reported, name) }})
	for _, collection := range shapes.Collections {
		if collection.Is(shapes.OnSymptom) {
			equal(t, collection.Source+" without a symptom", s.Source(collection.Source).State, snapshot.NotCollected)
			continue
		}
		want = append(want, collection.Source)
		if source := s.Source(collection.Source); !source.State.Known() {
			t.Errorf("%s is %+v", collection.Source, source)
		}
	}
	slices.Sort(reported)
	slices.Sort(want)
	equal(t, "reported", reported, want)
	equal(t, "cluster", s.Cluster.UID+" "+s.Cluster.Context, cloud.Expand("{uid:alpha} alpha"))
	if created, err := time.Parse(time.RFC3339, s.Cluster.CreatedAt); err != nil || !created.Before(s.TakenAt) {
		t.Errorf("the cluster was created at %q", s.Cluster.CreatedAt)
	}
	equal(t, "external networks", column(s, externalNetworks, "name"), "public")
	contains(t, "extensions", column(s, "openstack.network_extensions", "id"), "allowed-address-pairs")
	equal(t, "cloud", s.Cloud, snapshot.Cloud{ProjectID: cloud.ProjectID(), ProjectName: "lab", Region: "RegionOne"})
	equal(t, "requests for members", requestsTo(cloud, "/members"), len(s.Items(pools)))
	equal(t, "members' pools", slices.Compact(strings.Fields(column(s, members, "pool_id"))), strings.Fields(column(s, pools, "id")))
	equal(t, "lookups", s.Lookups, "[]")
	equal(t, "writes", cloud.Writes(), "[]")
}

func TestPagesAndLoginsChangeNothing(t *testing.T) {
	cloud := start(t, testcloud.Options{Recorded: "occm-healthy"})
	document := func(options Options) string {
		s := take(t, options)
		s.TakenAt = time.Time{}
		return encode(t, s)
	}
	want := document(Options{})
	for size, login := range map[int]string{1: "lab-reader", 2: "lab-appcred", 3: "lab"} {
		cloud.Configure(func(o *testcloud.Options) { o.PageSize = size })
		if document(Options{Cloud: login}) != want {
			t.Errorf("pages of %d as %s give another snapshot", size, login)
		}
	}
}

func TestPortsAreWholeWhateverPolicyHides(t *testing.T) {
	cloud := start(t, testcloud.Options{Recorded: "occm-healthy"})
	own := len(cloud.List("network/ports?project_id={project}"))
	all := len(cloud.List("network/ports"))
	if all == own {
		t.Fatal("the recording has no foreign ports")
	}
	equal(t, "ports, with the amphorae's", len(take(t, Options{}, ports).Items(ports)), all)
	for size := 2; size <= 6; size++ {
		cloud.Configure(func(o *testcloud.Options) { o.PageSize, o.HideForeignPorts = size, true })
		equal(t, "ports, where a hidden one ends a page", len(take(t, Options{}, ports).Items(ports)), own)
	}
}

func TestAdminSeesOnlyTheProject(t *testing.T) {
	cloud := start(t, testcloud.Options{Recorded: "occm-healthy"})
	s := take(t, Options{Cloud: "admin"})
	for _, source := range []string{servers, routers, loadBalancers, pools} {
		equal(t, source, column(s, source, "id"), "")
	}
	server := cloud.Expand("{server:alpha-1}")
	contains(t, "lookups", s.Lookups, "{Server "+server+" other-project "+cloud.ProjectID()+"}")
}

func TestUnknownIsNotEmpty(t *testing.T) {
	for name, tt := range map[string]struct {
		options         testcloud.Options
		pattern         string
		fault           testcloud.Fault
		state           snapshot.State
		sources, detail string
	}{
		"403 from Octavia":  {pattern: "GET load-balancer", fault: testcloud.Forbidden, state: snapshot.Forbidden, sources: octavia, detail: "role load-balancer_observer"},
		"one pool fails":    {pattern: "1fbe0026.*/members", fault: testcloud.ServerError, state: snapshot.Failed, sources: "members", detail: "500"},
		"members not found": {pattern: "/members", fault: reply(404, `{"faultstring": "x"}`), state: snapshot.Failed, sources: "members", detail: "404"},
		"proxy's page":      {pattern: "/routers", fault: testcloud.Unavailable, state: snapshot.Failed, sources: "routers", detail: "503 Service Unavailable"},
		"404 from Neutron":  {pattern: "/security-groups", fault: reply(404, ""), state: snapshot.Failed, sources: "security_groups", detail: "404"},
		"204":               {pattern: "/floatingips", fault: reply(204, ""), state: snapshot.Failed, sources: "floatingips", detail: "is empty"},
		"foreign ports":     {pattern: "/ports.*network_id", fault: testcloud.ServerError, state: snapshot.Failed, sources: "ports", detail: "other projects' ports"},
		"second page":       {options: testcloud.Options{PageSize: 2}, pattern: "/servers.*marker", fault: testcloud.ServerError, state: snapshot.Failed, sources: "servers", detail: "500"},
		"cell that is down": {pattern: "/servers/detail", fault: reply(200, `{"servers": [{"id": "a", "status": "UNKNOWN"}]}`), state: snapshot.Failed, sources: "servers", detail: "cell"},
		"Octavia is hidden": {options: testcloud.Options{NoOctavia: true}, state: snapshot.Failed, sources: octavia, detail: "a Service holds the ID"},
		"discovery fails": {
			pattern: "alpha /apis$", fault: testcloud.Unavailable, state: snapshot.Failed, detail: "503",
			sources: "calico_bgpconfigurations calico_blockaffinities calico_felixconfigurations calico_ippools ciliumnodes clusters machines " +
				"openshift_machines openstackclusters openstackmachines openstackservers volumesnapshotcontents",
		},
	} {
		t.Run(name, func(t *testing.T) {
			tt.options.Recorded = "occm-healthy"
			if cloud := start(t, tt.options); tt.fault != nil {
				cloud.Intercept(testcloud.On(tt.pattern, 0, tt.fault))
			}
			s := take(t, Options{})
			equal(t, string(tt.state), inState(s, tt.state), tt.sources)
			for name, source := range s.Sources {
				if source.State == tt.state {
					contains(t, name, source.Detail, tt.detail)
				}
			}
		})
	}
}

func TestWhatACloudLacksIsAbsent(t *testing.T) {
	cloud := start(t, testcloud.Options{NoOctavia: true, NoCinder: true})
	cloud.Intercept(testcloud.On("/address-groups", 0, reply(http.StatusNotFound, "")))
	s := take(t, Options{}, addressGroups, loadBalancers, members, volumes, machines)
	equal(t, "absent", inState(s, snapshot.Absent), "address_groups loadbalancers machines members pools volumes")
	equal(t, "complete", inState(s, snapshot.Complete), "networks nodes persistentvolumes ports restrictions servers services")
	equal(t, "requests for what no rule needs", requestsTo(cloud, "routers")+requestsTo(cloud, "daemonsets"), 0)
}

func TestPassingTroubleIsRiddenOut(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	for _, fault := range []testcloud.Fault{testcloud.Throttled, testcloud.Unavailable, testcloud.LostReply, testcloud.ExpiredToken} {
		cloud.Intercept(testcloud.On("/routers", 1, fault))
		equal(t, "routers", column(take(t, Options{}, routers), routers, "name"), "alpha beta")
	}
	cloud.Intercept(testcloud.On("/servers/detail", 1, reply(http.StatusNotAcceptable, "")))
	equal(t, "servers of an old Nova", len(take(t, Options{}, servers).Items(servers)), 5)
}

func TestViewer(t *testing.T) {
	start(t, testcloud.Options{})
	s := take(t, Options{Kube: inContext("alpha-viewer")})
	equal(t, "cluster", s.Cluster, snapshot.Cluster{Context: "alpha-viewer"})
	equal(t, "forbidden", inState(s, snapshot.Forbidden),
		"certificatesigningrequests cloud_controllers cni_configmaps csinodes daemonsets deployments events ingresses "+
			"persistentvolumeclaims persistentvolumes restrictions storageclasses volumeattachments")
	equal(t, "a kind that is not served", s.Source(machines).State, snapshot.Absent)
}

func TestOwnersAreReadAfterTheCloud(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	cloud.Intercept(func(r testcloud.Request) testcloud.Fault {
		if !strings.HasSuffix(r.Path, "/loadbalancers") {
			return nil
		}
		return func(e testcloud.Exchange) {
			time.Sleep(30 * time.Millisecond)
			cloud.PutKubernetes("alpha", object{"apiVersion": "v1", "kind": "Service", "metadata": object{"namespace": "default", "name": "new"}})
			e.Next.ServeHTTP(e.Writer, e.Request)
		}
	})
	contains(t, "services", column(take(t, Options{}), services, "metadata.name"), "new")
}

func TestListsStartBeforeTheRulesAreKnown(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	connection, err := connect(t, Options{})
	if err != nil {
		t.Fatal(err)
	}
	broken := errors.New("a broken policy")
	_, err = connection.Snapshot(t.Context(), func() ([]string, error) {
		cloud.Await("the list of servers", func() bool { return requestsTo(cloud, "/servers/detail") > 0 })
		return nil, broken
	})
	equal(t, "error", err, broken)
}

func TestAServiceThatHangsCostsOnlyItsOwnSources(t *testing.T) {
	cloud := start(t, testcloud.Options{Recorded: "occm-healthy"})
	connection, err := connect(t, Options{})
	if err != nil {
		t.Fatal(err)
	}
	cloud.Intercept(testcloud.On("^GET (load-balancer|alpha .*/ingresses)", 0, testcloud.Hang))
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	s, err := connection.Snapshot(ctx, nil)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "failed", inState(s, snapshot.Failed), "healthmonitors ingresses listeners loadbalancers members pools")
	contains(t, "the reason", s.Source(pools).Detail, "raise --timeout")
}

func TestListsThatNeutronHidesAreForbidden(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	s := take(t, Options{Cloud: "lab-legacy"}, ports, subnets, routers, securityGroups)
	equal(t, "forbidden", inState(s, snapshot.Forbidden), "networks ports routers security_groups subnets")
	contains(t, "the reason", s.Source(ports).Detail, "needs the role reader (these credentials have: _member_)")

	cloud.Intercept(testcloud.On("/security-groups", 0, reply(http.StatusOK, `{"security_groups": [{"id": "default"}]}`)))
	equal(t, "under a policy that shows that role the project", take(t, Options{Cloud: "lab-legacy"}, routers).Source(routers).State, snapshot.Complete)
}

func TestNothingIsKeptFromAnEarlierSnapshot(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	connection, err := connect(t, Options{})
	if err != nil {
		t.Fatal(err)
	}
	stateOf := func(source string) any {
		s, err := connection.Snapshot(t.Context(), func() ([]string, error) { return []string{source}, nil })
		if err != nil {
			return err
		}
		return s.Source(source).State
	}
	equal(t, "Machines before their kind is installed", stateOf(machines), snapshot.Absent)
	put(t, cloud, "alpha", capiMachine)
	equal(t, "Machines after that", stateOf(machines), snapshot.Complete)

	cloud.ExpireTokens()
	cloud.Intercept(testcloud.On("POST identity", 0, testcloud.ExpiredToken))
	equal(t, "while Keystone refuses", stateOf(routers), snapshot.Failed)
	cloud.Intercept(nil)
	equal(t, "when Keystone accepts again", stateOf(routers), snapshot.Complete)

	put(t, cloud, "alpha", `{apiVersion: v1, kind: Namespace, metadata: {name: kube-system, uid: rebuilt}}`)
	contains(t, "after the cluster was rebuilt", stateOf(routers), "was replaced by another cluster")
}

func TestADeeplyNestedReplyIsRefused(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	cloud.Intercept(testcloud.On("/routers", 0, reply(http.StatusOK, `{"routers": [{"id": "a", "b": `+strings.Repeat("[", 9000)+strings.Repeat("]", 9000)+`}]}`)))
	contains(t, "routers", take(t, Options{}, routers).Source(routers), "{failed an object of the reply is nested deeper")
}

func TestListsThatTheUserAdds(t *testing.T) {
	cloud := start(t, testcloud.Options{PageSize: 1})
	for _, name := range []string{"a", "b"} {
		cloud.Put("trunks", object{"name": name, "project_id": cloud.ProjectID(), "psk": "hunter2", "note": "password=hunter2"})
	}
	s := take(t, Options{Lists: []List{
		{Service: "network", Path: "trunks", Key: "trunks"},
		{Service: "sharev2", Path: "shares/detail", Key: "shares"},
		{Service: "shaer", Path: "shares/detail", Key: "shares", Name: "misspelt"},
		{Service: "compute", Path: "flavors/detail", Key: "flavours"},
	}})
	equal(t, "trunks", column(s, "openstack.trunks", "name"), "a b")
	equal(t, "holds a secret", strings.Contains(encode(t, s), "hunter2"), false)
	equal(t, "a service that the cloud lacks", s.Source("openstack.shares").State, snapshot.Absent)
	contains(t, "a misspelt service", s.Source("openstack.misspelt"), "{failed the cloud's catalog has no shaer service")
	contains(t, "a misspelt key", s.Source("openstack.flavours"), `the reply has no "flavours", only: flavors`)

	for want, list := range map[string]List{
		"never collects from the identity":    {Service: "identity", Path: "credentials", Key: "credentials"},
		"never collects from the key-manager": {Service: "key-manager", Path: "secrets", Key: "secrets"},
		"is not the path of a list":           {Service: "network", Path: "../identity/v3/users", Key: "users"},
		"collected already":                   {Service: "network", Path: "ports", Key: "ports"},
		"add `name:`":                         {Service: "compute", Path: "os-availability-zone", Key: "availabilityZoneInfo"},
	} {
		_, err := connect(t, Options{Lists: []List{list}})
		contains(t, "error", err, want)
	}
}
