package scenario

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// alarms lists the findings of a report that have one of the severities.
func alarms(report object, severities ...string) (found []string) {
	for _, finding := range report.Objects("findings") {
		if slices.Contains(severities, finding.Text("severity")) {
			found = append(found, finding.Text("rule")+": "+finding.Text("message"))
		}
	}
	return found
}

// The differential test proves on the lab which changes drop packets; this keeps its result in make test.
func TestEachChangeIsJudgedByItsEffect(t *testing.T) {
	for i, c := range changes {
		t.Run(c.aspect+" "+c.name, func(t *testing.T) {
			t.Parallel()
			w, p := Fake(t, testcloud.Options{}), place(rand.New(rand.NewPCG(1, uint64(i))), i)
			p.makeIn(w)
			args, want := []string{"check", "-o", "json"}, 3
			if c.harmless {
				args, want = append(args, "--fail-on", "warning"), 0
			}
			if result := w.Run(args...); result.Code != want {
				t.Errorf("%v: exit %d, want %d\n%q\n%s%s", p, result.Code, want, alarms(result.JSON(), "error", "warning"), result.JSON().Text("skipped"), result.Stderr)
			}
		})
	}
}
