package apply_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// Collect, evaluate, plan and apply: what `kubectl openstack reconcile --apply --rule 'routes/*'` does.
func Example() {
	if err := repairRoutes(context.Background(), "repair.jsonl", os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func repairRoutes(ctx context.Context, journalPath string, out io.Writer) error {
	// Compile the policies once. A nil config means the defaults, and the grace period is 15 minutes.
	catalog, err := policy.Load(nil)
	if err != nil {
		return err
	}
	engine, err := catalog.Engine(policy.Options{Rules: []string{"routes/*"}})
	if err != nil {
		return err
	}

	// Empty options mean the current kubeconfig context, and $OS_CLOUD or the OS_* variables.
	connection, err := collect.Connect(ctx, collect.Options{})
	if err != nil {
		return err
	}

	// The proof of a plan asks every rule what the plan would break, so read what all rules read.
	sources := func() ([]string, error) { return slices.Concat(engine.Unfiltered().Sources(), plan.Sources), nil }
	// An apply calls this again: before a removal, and to check the result.
	readAndPlan := func(ctx context.Context, reviewed *plan.Plan) (*plan.Plan, error) {
		state, err := connection.Snapshot(ctx, sources)
		if err != nil {
			return nil, err
		}
		return plan.Build(ctx, engine, state, plan.Options{Command: "reconcile", Applying: true, Reviewed: reviewed})
	}

	first, err := readAndPlan(ctx, nil)
	if err != nil {
		return err
	}
	for _, finding := range first.Before.Findings {
		_, _ = fmt.Fprintln(out, finding.Severity, finding.Rule, finding.Subject)
	}

	// `kubectl openstack undo` can reverse what the journal records.
	journal, err := apply.OpenJournal(journalPath, first.Cluster, first.Cloud)
	if err != nil {
		return err
	}
	defer journal.Close()
	result, err := apply.New(connection, journal).Apply(ctx, first, false, readAndPlan)
	if err != nil {
		return err
	}

	// A rule that was skipped is not a rule that passed.
	after := result.After.Before
	_, err = fmt.Fprintln(out, result.Count(apply.Done), "done; healthy:", !after.Fails(policy.Error) && len(after.Skipped) == 0)
	return err
}
