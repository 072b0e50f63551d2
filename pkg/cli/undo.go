package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func newUndoCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo JOURNAL",
		Short: "Plan the reverse of an apply, and with --apply run it",
		Long: `Reverse exactly the changes that a journal records, and keep what others have changed since.
It needs no --allow and does not check again. The exit code is 0 once everything is reversed,
and 3 while something is not, such as a deletion.`,
		Example: `  kubectl openstack undo repair.jsonl
  kubectl openstack undo repair.jsonl --apply`,
		Args: takes(1, 1),
	}
	applying := cmd.Flags().Bool("apply", false, "run the plan")
	output := addOutput(cmd, "table", "wide", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		u, err := app.planUndo(cmd.Context(), args[0], *applying)
		if err != nil {
			return err
		}
		defer u.journal.Close()
		pending := len(u.reversal.Held)
		if *applying {
			err = u.apply(cmd.Context(), output.String())
		} else {
			pending += len(u.reversal.Actions)
			err = app.printPlan(u.reversal.Plan, output.String(), "Nothing was changed. To run it, add --apply.")
		}
		if err == nil && pending > 0 {
			return exitFindings
		}
		return err
	}
	return cmd
}

type undo struct {
	*session
	journal    *apply.Journal
	reversal   *apply.Reversal
	connection *collect.Connection
}

// planUndo connects only to write or to ask guards, and to the cluster only if it must: what is being undone may have cut it off.
func (a *app) planUndo(ctx context.Context, path string, applying bool) (*undo, error) {
	if a.flags.offline() {
		return nil, errors.New("undo goes by its journal and the APIs; leave out --snapshot and --demo")
	}
	u, err := &undo{session: &session{app: a}, connection: &collect.Connection{}}, a.flags.validate()
	if err != nil {
		return nil, err
	}
	if u.journal, err = apply.ReadJournal(path); err == nil {
		u.reversal, err = u.journal.Reversal()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the journal %s: %w; give the file whose path the apply printed", path, err)
	}
	if u.config, err = config.Load(a.flags.config); err != nil {
		return nil, err
	}
	catalog, err := policy.Load(u.config, a.flags.policies...)
	if err != nil {
		return nil, err
	}
	sources, guarded := catalog.GuardSources()
	if len(u.reversal.Actions) == 0 || !applying && !guarded {
		return u, nil
	}
	return u, a.limited(ctx, func(ctx context.Context) error {
		needsCluster := u.reversal.InKubernetes() || a.flags.fromCluster ||
			slices.ContainsFunc(sources, func(source string) bool { return strings.HasPrefix(source, "kubernetes.") })
		if err := u.connect(ctx, needsCluster); err != nil || !guarded {
			return err
		}
		return u.askGuards(ctx, catalog, sources)
	})
}

func (u *undo) connect(ctx context.Context, needsCluster bool) error {
	cluster := u.journal.Cluster
	needsCluster = needsCluster && cluster.UID+cluster.Context != ""
	options, err := u.collectOptions(request{cloudOnly: !needsCluster}, cluster.Context)
	if err != nil {
		return err
	}
	if u.connection, err = collect.Connect(ctx, options); err != nil {
		return err
	}
	if needsCluster {
		cluster = u.connection.Cluster()
	}
	return plan.SameTarget("journal", u.journal.Cluster, u.journal.Cloud, cluster, u.connection.Cloud())
}

func (u *undo) askGuards(ctx context.Context, catalog *policy.Catalog, sources []string) error {
	actions, kinds := map[string]verbs.Action{}, map[string]bool{}
	for _, step := range u.reversal.Actions {
		actions[step.ID], kinds[step.Target.Kind] = step.Action, true
	}
	// Guards are shown each action's target.
	for _, collection := range shapes.Collections {
		if kinds[collection.Kind] {
			sources = append(sources, collection.Source)
		}
	}
	state, err := u.connection.Snapshot(ctx, func() ([]string, error) { return sources, nil })
	if err != nil {
		return err
	}
	for _, collection := range shapes.Collections {
		if source := state.Source(collection.Source); kinds[collection.Kind] && !source.State.Known() {
			return fmt.Errorf("the guards cannot judge the undo, since %s is %s: %s", collection.Source, source.State, source.Detail)
		}
	}
	state.Cluster = u.journal.Cluster
	engine, err := catalog.Engine(u.app.engineOptions(policy.Options{}, u.config.For(state.Cluster.Context)))
	if err != nil {
		return err
	}
	vetoes, err := engine.Vetoes(ctx, state, actions)
	u.reversal.Veto(vetoes)
	return err
}

func (u *undo) apply(ctx context.Context, format string) error {
	ctx, stop := u.app.interruptible(ctx)
	defer stop()
	result, failure := u.app.applier(u.connection, u.journal).Undo(ctx, u.reversal)
	return cmp.Or(u.app.printOutcomes(result, format), failure)
}
