package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func TestTheMatrixOf500NodesFitsAScreenAndNamesTheBadNode(t *testing.T) {
	const size, bad = 500, 123
	state, name := snapshot.New(time.Now()), func(i int) string { return fmt.Sprintf("worker-%03d", (i+size)%size) }
	var nodes []json.RawMessage
	var probes []snapshot.Probe
	for i := range size {
		nodes = append(nodes, fmt.Appendf(nil, `{"metadata": {"name": %q, "labels": {"topology.kubernetes.io/zone": "az%d"}}}`, name(i), i%3))
		for _, step := range []int{1, -1, 33, -33} {
			probe := snapshot.Probe{Kind: snapshot.ProbePod, From: name(i), To: name(i + step), Family: 4, Status: snapshot.ProbePassed}
			if probe.To == name(bad) {
				probe.Status = snapshot.ProbeLost
			}
			probes = append(probes, probe)
		}
	}
	state.Set("kubernetes.nodes", nodes)
	state.SetProbes(probes)
	r := New(state, &policy.Result{})
	var rows []string
	for _, row := range r.Probes.Rows {
		rows = append(rows, row.Name)
	}
	if want := []string{"worker-123", "166 nodes in az0", "167 nodes in az1", "166 nodes in az2"}; !slices.Equal(rows, want) {
		t.Errorf("the rows are %q, want %q", rows, want)
	}
	var table strings.Builder
	if err := r.Table(&table, Style{}, nil); err != nil || !strings.Contains(table.String(), "3: 167 nodes in az1  LOST  ok") {
		t.Errorf("%v:\n%s", err, table.String())
	}
}
