//go:build e2e

package collect

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func TestLabShortPagesLoseNoPort(t *testing.T) {
	lab := scenario.Lab(t)
	lab.Setenv()
	network := lab.Create("network", object{"name": "short-pages"})
	for i := range 6 {
		spec := testcloud.Spec{Method: http.MethodPost, Path: "network/ports", User: "admin", Body: object{"port": object{"name": fmt.Sprint("foreign-", i), "network_id": network["id"]}}}
		if response := lab.Call(spec); response.Status != http.StatusCreated {
			t.Fatalf("%s", response.Raw)
		}
	}
	contains(t, "ports under the stock policy", column(take(t, Options{}, ports), ports, "name"), "foreign-5")
	own := lab.List("network/ports?project_id={project}")

	// The subtest ends the first switch, so that the lab's restart after this test has neither.
	t.Run("restart", func(t *testing.T) {
		t.Setenv("LAB_NEW_POLICY", "true")
		lab.RestartLab("LAB_PAGE_SIZE=2", "neutron")
	})
	t.Logf("a plain paged list gives %d of %d ports", len(lab.List("network/ports")), len(own))
	s := take(t, Options{})
	equal(t, "unknown sources", inState(s, "failed")+inState(s, "forbidden"), "")
	listed := column(s, ports, "id")
	for _, port := range own {
		contains(t, "ports", listed, port.Text("id"))
	}
}

func TestLabListsOfALegacyRoleAreWholeOrForbidden(t *testing.T) {
	lab := scenario.Lab(t)
	lab.Setenv()
	asAdmin := func(method, path string, body any) object {
		response := lab.Call(testcloud.Spec{Method: method, Path: "identity/" + path, User: "admin", Body: body})
		if response.Status >= http.StatusMultipleChoices {
			t.Fatalf("%s %s: %s", method, path, response.Raw)
		}
		return response.Body
	}
	create := func(kind string, fields object) string {
		path := kind + "s/" + asAdmin(http.MethodPost, kind+"s", object{kind: fields}).Text(kind+".id")
		t.Cleanup(func() { asAdmin(http.MethodDelete, path, nil) })
		return path
	}
	user := create("user", object{"name": "legacy", "password": "lab-password", "domain_id": "default"})
	asAdmin(http.MethodPut, "projects/"+lab.ProjectID()+"/"+user+"/"+create("role", object{"name": "legacy-member"}), nil)

	clouds := strings.ReplaceAll(readFile(t, lab.CloudsYAML), "username: lab\n", "username: legacy\n")
	s, whole := take(t, Options{CloudsYAML: []byte(clouds), Cloud: "lab"}), take(t, Options{})
	for _, name := range []string{ports, networks, subnets, routers, securityGroups} {
		t.Log(name, s.Source(name))
		if s.Source(name).State != snapshot.Forbidden {
			equal(t, name, column(s, name, "id"), column(whole, name, "id"))
		}
	}
}

func TestLabGivesEverySourceAndTheListsThatTheUserAdds(t *testing.T) {
	lab := scenario.Lab(t)
	lab.Setenv()
	lab.Apply("alpha", event("collected", "Service", "SyncLoadBalancerFailed", nil))
	lab.Apply("alpha", event("left-out", "Service", "UpdatedLoadBalancer", object{"type": "Normal"}))
	s := take(t, Options{Cloud: "lab-reader", Lists: []List{
		{Service: "image", Path: "images?limit=1", Key: "images"},
		{Service: "compute", Path: "os-availability-zone", Key: "availabilityZoneInfo", Name: "zones"},
		{Service: "network", Path: "security-group-rules", Key: "security_group_rules"},
		{Service: "load-balancer", Path: "lbaas/providers", Key: "providers"},
	}})
	equal(t, "unknown sources", inState(s, snapshot.Failed)+inState(s, snapshot.Forbidden), "")
	for _, name := range []string{"images", "zones", "security_group_rules", "providers", "flavors", "volume_quotas"} {
		equal(t, name+" has objects", len(s.OpenStack[name]) > 0, true)
	}
	names := column(s, events, "metadata.name")
	equal(t, "Events", []bool{strings.Contains(names, "collected"), strings.Contains(names, "left-out")}, "[true false]")
}
