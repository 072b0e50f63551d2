package writes_test

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

var notASource = regexp.MustCompile(`^/apis?$|/kube-system$`)

// With every rule on, each read of a broken cluster fails in turn. The plan may shrink, but must not change otherwise.
func TestAnyOneSourceFailingNeverAddsAnActionOrPassesForClean(t *testing.T) {
	r := brokenCloud(t)
	r.runner, r.target.Facts = pipeline.NewRunner(pipeline.Options{RulesOnly: true}), config.Cluster{}
	whole := r.plan()
	reads := map[string]bool{}
	for _, request := range r.Requests() {
		// The cluster's identity and its discovery documents are no sources.
		if request.Method == http.MethodGet && !notASource.MatchString(request.Path) {
			reads[request.Method+" "+request.Service+" "+request.Path] = true
		}
	}
	for i, read := range slices.Sorted(maps.Keys(reads)) {
		fault := []testcloud.Fault{testcloud.Forbidden, testcloud.ServerError}[i%2]
		// Without the details of Neutron's quotas, the collector reads the plain limits. So those fail too.
		r.Intercept(testcloud.On("^"+regexp.QuoteMeta(strings.TrimSuffix(read, "/details"))+`(/details)?(\?|$)`, 0, fault))
		r.connection = nil
		if err := r.tryPlan(t.Context()); err != nil {
			t.Fatalf("without %s: %v", read, err)
		}
		partial := r.repair.Plan
		for _, step := range partial.Actions {
			if !slices.ContainsFunc(whole.Actions, func(other plan.Step) bool { return other.ID == step.ID }) {
				t.Errorf("without %s it plans %s", read, step)
			}
		}
		for _, finding := range whole.Before.Findings {
			skipped := slices.ContainsFunc(partial.Skipped, func(skip policy.Skip) bool { return skip.Rule == finding.Rule })
			if !skipped && !slices.ContainsFunc(partial.Before.Findings, func(f policy.Finding) bool { return f.Fingerprint == finding.Fingerprint }) {
				t.Errorf("without %s, %s on %s is gone and its rule is not skipped", read, finding.Rule, finding.Subject)
			}
		}
		said := strings.Join(partial.Warnings, "\n")
		lostOptional := slices.ContainsFunc(shapes.Collections, func(c shapes.Collection) bool {
			return c.Is(shapes.Optional) && strings.Contains(said, "made without "+c.Source+",")
		})
		if len(partial.Skipped)+len(partial.Unread) == 0 && !lostOptional {
			t.Errorf("without %s, a plan with nothing to do would exit 0", read)
		}
	}
	if len(r.Writes()) > 0 || len(reads) < 15 {
		t.Errorf("%d reads, writes: %v", len(reads), r.Writes())
	}
}
