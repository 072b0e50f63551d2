package policy

import (
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
)

// stepCounter is asked before each expression whether the query is cancelled.
type stepCounter int

func (*stepCounter) Cancel() {}

func (c *stepCounter) Cancelled() bool {
	*c++
	return false
}

// The interpreter's steps are the same on every machine, so they can show a loop over pairs where a time could not.
func TestNoRuleTakesStepsForPairsOfNodes(t *testing.T) {
	e := must(must(LoadRules(nil)).Engine(Options{}))
	steps := func(nodes int) map[string]stepCounter {
		state, _, err := synthetic.Generate(synthetic.Options{Nodes: nodes, Layout: synthetic.GroupPerNode, Health: synthetic.Healthy, Seed: 1})
		input, cache, byRule := must(toTerm(must(state, err))), topdown.NewVirtualCache(), map[string]stepCounter{}
		transaction := must(e.store.NewTransaction(t.Context()))
		defer e.store.Abort(t.Context(), transaction)
		for _, rule := range e.rules {
			var counter stepCounter
			must(topdown.NewQuery(ast.NewBody(ast.NewExpr(ast.NewTerm(child(rule.path, "findings"))))).
				WithCompiler(e.catalog.compiler).WithStore(e.store).WithTransaction(transaction).
				WithInput(input).WithVirtualCache(cache).WithCancel(&counter).Run(t.Context()))
			byRule[rule.Name] = counter
		}
		return byRule
	}
	// Both sizes fill their node pools, so that load balancers have as many members in each.
	few, total := steps(50), stepCounter(0)
	for rule, many := range steps(200) {
		if total += many; many > few[rule]*9/2+1000 {
			t.Errorf("%s takes %d steps for 50 nodes, and %d for four times as many", rule, few[rule], many)
		}
	}
	if total < 100000 {
		t.Errorf("only %d steps were counted", total)
	}
}
