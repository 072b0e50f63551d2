package report

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
)

func TestAGridShortensNamesOnlyForANarrowTerminal(t *testing.T) {
	rows := [][]Cell{
		VolumeCells(views.Volume{
			PersistentVolumes: []string{"pvc-0b1c2d3e-4f50-6172-8394-a5b6c7d8e9f0"}, Claims: []string{"shop/data-postgres-0"},
			Status: new("in-use"), AttachedInCinder: []string{"worker-1"}, Owner: new("ours"),
			Judged: views.Judged{Checked: true, Problems: []views.Problem{{Rule: "volumes/stuck"}, {Rule: "acme/other"}}},
		}),
		VolumeCells(views.Volume{ID: "unnamed", Claims: []string{}}),
	}
	for width, want := range map[int]string{
		86: `
NAME              CLAIM              STATUS     ATTACHED   OWNER      PROBLEMS
pvc-0…b6c7d8e9f0  shop/…-postgres-0  in-use     worker-1   ours       stuck and 1 more
unnamed           <none>             <unknown>  <unknown>  <unknown>  <unknown>
`,
		0: `
NAME                                      CLAIM                 STATUS     ATTACHED   OWNER      PROBLEMS
pvc-0b1c2d3e-4f50-6172-8394-a5b6c7d8e9f0  shop/data-postgres-0  in-use     worker-1   ours       stuck and 1 more
unnamed                                   <none>                <unknown>  <unknown>  <unknown>  <unknown>
`,
	} {
		var out strings.Builder
		if err := Grid(&out, Style{Width: width}, rows, true); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want[1:], out.String()); diff != "" {
			t.Errorf("width %d:\n%s", width, diff)
		}
	}
}
