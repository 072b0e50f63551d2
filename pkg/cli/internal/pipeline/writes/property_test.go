package writes_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func TestRandomFaultsAreRepairedAsPredictedAndUndone(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := start(t, testcloud.Options{NoAtomicRoutes: seed%3 == 0})
			r.addForeignItems()
			r.breakAtRandom(rand.New(rand.NewPCG(seed, 1)))
			r.provePlanAndUndo()
		})
	}
}

// provePlanAndUndo wants a plan that leaves nothing fixable, an outcome as predicted, an empty second plan, and an exact undo.
func (r *rig) provePlanAndUndo() {
	r.t.Helper()
	before, planned := r.items(), r.plan()
	if slices.ContainsFunc(planned.Remaining, func(f policy.Finding) bool { return len(f.Actions) > 0 && r.repair.Engine.Fixes(f) }) {
		r.t.Fatalf("the plan leaves something fixable: %v, held: %+v", findings(planned.Remaining), planned.Held)
	}
	result, err := r.tryReconcile(r.t.Context())
	if err != nil {
		r.t.Fatal(err)
	}
	if diff := cmp.Diff(findings(planned.Remaining), findings(result.After.Before.Findings)); diff != "" {
		r.t.Errorf("findings (-predicted +real):\n%s", diff)
	}
	if len(result.After.Actions) > 0 {
		r.t.Errorf("the second plan is not empty: %v", result.After.Actions)
	}
	if _, err := os.Stat(r.journal); (err == nil) != (len(planned.Actions) > 0) {
		r.t.Fatalf("%d actions, and the journal: %v", len(planned.Actions), err)
	} else if err == nil {
		r.undo()
	}
	r.wantItems("after undo", before)
}
