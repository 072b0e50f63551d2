package testcloud

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// fetch makes a request as the code under test would: logged, and open to faults.
func fetch(t *testing.T, c *Cloud, method, path, body string) (int, Object, error) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, c.URL(Network)+"/v2.0/"+c.Expand(path), strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("X-Auth-Token", c.login("lab").token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	decoded, _ := decode(data)
	return response.StatusCode, decoded, err
}

func TestEveryRecordedStateIsServedAtAnyPageSize(t *testing.T) {
	for state, want := range map[string][3]int{
		"seeded": {5, 0, 3}, "occm-healthy": {5, 3, 3}, "occm-stolen": {5, 3, 3}, "occm-stolen-deleted": {5, 2, 3}, "occm-orphaned": {2, 3, 0},
	} {
		for _, size := range []int{0, 1, 2} {
			c := Start(t, Options{Recorded: state, PageSize: size})
			got := [3]int{len(c.List("compute/servers/detail")), len(c.List("load-balancer/loadbalancers")), len(c.List("alpha/nodes"))}
			if got != want {
				t.Errorf("%s, pages of %d: servers, load balancers and nodes = %v, want %v", state, size, got, want)
			}
		}
	}
}

func TestLostReplyStillWrites(t *testing.T) {
	c := Start(t, Options{})
	c.Intercept(On("^PUT network", 1, LostReply))
	if _, _, err := fetch(t, c, http.MethodPut, "ports/{port:alpha-1}", `{"port": {"description": "x"}}`); err == nil {
		t.Error("the reply arrived")
	}
	if got := c.Find("port", "alpha-1")["description"]; got != "x" || len(c.Writes()) != 1 || len(c.Requests()) != 1 {
		t.Errorf("description = %q after %v", got, c.Requests())
	}
}

func TestFaultsAnswerOnce(t *testing.T) {
	for status, fault := range map[int]Fault{429: Throttled, 503: Unavailable, 401: ExpiredToken, 403: Forbidden, 500: ServerError} {
		c := Start(t, Options{})
		c.Intercept(On("/ports", 1, fault))
		for _, want := range []int{status, http.StatusOK} {
			if got, _, err := fetch(t, c, http.MethodGet, "ports", ""); got != want {
				t.Errorf("status = %d (%v), want %d", got, err, want)
			}
		}
	}
}

func TestShortPageLooksComplete(t *testing.T) {
	c := Start(t, Options{})
	c.Intercept(On("/ports", 0, ShortPage))
	if _, body, _ := fetch(t, c, http.MethodGet, "ports", ""); len(body.Objects("ports")) != 5 || body.has("ports_links") {
		t.Errorf("got %s", text(body))
	}
}

func TestHiddenPortsEndAPagedListEarly(t *testing.T) {
	c := Start(t, Options{Recorded: "occm-healthy", HideForeignPorts: true})
	if paged, whole, scoped := len(c.List("network/ports?limit=5")), len(c.List("network/ports")), len(c.List("network/ports?limit=5&project_id={project}")); paged >= whole || scoped != whole {
		t.Errorf("paged %d, whole %d, scoped %d", paged, whole, scoped)
	}
}

func TestCascadeFreesTheNetworkAndKeepsTheFloatingIP(t *testing.T) {
	c := Start(t, Options{Recorded: "occm-orphaned"})
	network := c.Find("network", "alpha").id()
	for _, lb := range c.List("load-balancer/loadbalancers?vip_network_id=" + network) {
		path := "load-balancer/loadbalancers/" + lb.id()
		c.Do(http.MethodDelete, path+"?cascade=true", nil)
		c.Await("the deletion", func() bool { return c.Call(Spec{Method: http.MethodGet, Path: path}).Status == http.StatusNotFound })
	}
	owners := pluck(c.List("network/ports?network_id="+network), "device_owner")
	if slices.ContainsFunc(owners, func(owner string) bool { return !strings.HasPrefix(owner, "network:") }) {
		t.Errorf("ports left: %v", owners)
	}
	if got := len(c.List("network/floatingips?status=DOWN")); got != 1 {
		t.Errorf("%d unattached floating IPs, want 1", got)
	}
}

func TestSnapshotIsServed(t *testing.T) {
	c := Start(t, Options{Snapshot: []byte(`{"kind": "Snapshot", "cluster": {"uid": "u"}, "cloud": {"project_id": "p"},
		"kubernetes": {"nodes": [{"metadata": {"name": "n"}}],
			"machines": [{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Machine", "metadata": {"name": "m", "namespace": "default"}}]},
		"openstack": {"pools": [{"id": "a"}], "members": [{"id": "b", "pool_id": "a"}], "network_quotas": [{"id": "port", "limit": 7}]}}`)})
	got := []string{
		c.Expand("{uid:alpha} {project}"), c.List("alpha/nodes")[0].Text("metadata.name"), c.List("alpha/apis/cluster.x-k8s.io/v1beta2/machines")[0].Text("metadata.name"),
		c.List("load-balancer/pools/a/members")[0].id(), c.Get("network/quotas/p/details").Text("quota.port.limit"),
	}
	if want := []string{"u p", "n", "m", "b", "7"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
