//go:build e2e

package collect

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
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
