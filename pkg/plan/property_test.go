package plan_test

import (
	"slices"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func TestGeneratedClustersNeedOnePlanInAnOrderThatWorks(t *testing.T) {
	builtIn, err := policy.Load(&config.Config{})
	if err != nil {
		t.Fatal(err)
	}
	engine, err := builtIn.Engine(policy.Options{})
	if err != nil {
		t.Fatal(err)
	}
	options := plan.Options{Allow: verbs.Gates, MaxDeletes: 100}
	for i, health := range []synthetic.Health{synthetic.AllBlocked, synthetic.AllUnrouted, synthetic.FewFaults, synthetic.AllBlocked} {
		cluster := synthetic.Options{Nodes: 50, Layout: synthetic.Layouts[i%len(synthetic.Layouts)], Health: health, Seed: uint64(i)}
		state, _, err := synthetic.Generate(cluster)
		if err != nil {
			t.Fatal(err)
		}
		first, err := plan.Build(t.Context(), engine, state, options)
		if err != nil {
			t.Fatal(err)
		}
		second, err := plan.Build(t.Context(), engine, first.Predicted, options)
		if err != nil {
			t.Fatal(err)
		}
		// What another controller must finish stays called for.
		proven := slices.DeleteFunc(second.Actions, func(step plan.Step) bool { return step.NotProven != "" })
		if len(first.Actions) == 0 || len(first.Held) > 0 || len(proven) > 0 {
			t.Errorf("%s: %d actions, held %v, and then %v", cluster, len(first.Actions), first.Held, proven)
		}
		earlier := map[string]bool{}
		for _, step := range first.Actions {
			if earlier[step.ID] || slices.ContainsFunc(step.After, func(id string) bool { return !earlier[id] }) {
				t.Errorf("%s: %s is repeated or out of order", cluster, step)
			}
			earlier[step.ID] = true
		}
	}
}
