package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

type undoFlags struct {
	apply, last bool
	stateDir    string
	output      *choice
}

func newUndoCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [JOURNAL]",
		Short: "Plan the reverse of an apply, and with --apply run it",
		Long: `Reverse exactly the changes that a journal records, and keep what others have changed since.
Without a journal, list the journals. With --last, take the latest journal of this cluster.

Undo needs no --allow and does not check again. The exit code is 0 once everything is reversed,
and 3 while something is not, such as a deletion.`,
		Example: `  kubectl openstack undo
  kubectl openstack undo --last
  kubectl openstack undo repair.jsonl --apply`,
		Args: takes(0, 1),
	}
	flags := &undoFlags{output: addOutput(cmd, "table", "wide", "json", "yaml")}
	cmd.Flags().BoolVar(&flags.apply, "apply", false, "run the plan")
	cmd.Flags().BoolVar(&flags.last, "last", false, "take the latest journal of this cluster")
	cmd.Flags().StringVar(&flags.stateDir, "state-dir", "", "look for journals in `DIR`, the --state-dir of watch (default: your state directory)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case app.flags.offline():
			return errors.New("undo goes by its journal and the APIs; leave out --snapshot and --demo")
		case len(args) == 1 && flags.last:
			return errors.New("give a journal or --last, and not both")
		case len(args) == 1 && args[0] == "":
			return fmt.Errorf("the journal's path is empty; to list the journals, run: %w", pipeline.ListJournals)
		case len(args) == 1:
			return app.undo(cmd.Context(), args[0], flags)
		case flags.last:
			return app.undo(cmd.Context(), "", flags)
		case flags.apply:
			return fmt.Errorf("--apply needs a journal; give its path or --last. To list the journals, run: %w", pipeline.ListJournals)
		}
		return app.printJournals(flags)
	}
	return cmd
}

func (f *undoFlags) journals() (directory string, journals []apply.JournalSummary, err error) {
	if directory = f.stateDir; directory == "" {
		if directory, err = apply.JournalDirectory(); err != nil {
			return "", nil, err
		}
	}
	if journals, err = apply.ListJournals(directory); err != nil {
		err = fmt.Errorf("cannot list the journals in %s: %w", directory, err)
	}
	return directory, journals, err
}

func (a *app) printJournals(flags *undoFlags) error {
	directory, journals, err := flags.journals()
	if err != nil {
		return err
	}
	document := report.NewJournalList(directory, journals)
	document.Flags = a.sameFlags()
	return a.print(flags.output.String(), document, document.Table)
}

// undo reverses the journal at a path, or without a path the latest one.
func (a *app) undo(ctx context.Context, path string, flags *undoFlags) error {
	runner, target, err := a.prepare(rulesOnly)
	if err != nil {
		return err
	}
	if path == "" {
		_, journals, err := flags.journals()
		if err == nil {
			path, err = runner.LastJournal(ctx, target, journals)
		}
		if err != nil {
			return err
		}
		a.note("The latest journal of this cluster is %s.", path)
	}
	undo, err := runner.Undo(ctx, target, path, flags.apply)
	if err != nil {
		return err
	}
	if !flags.apply {
		return cmp.Or(a.printPlan(undo.Plan, flags.output.String(), "Nothing was changed. To run the plan, add --apply."), exitWith(undo.Verdict(false)))
	}
	ctx, stop := a.interruptible(ctx)
	defer stop()
	result, failure := undo.Apply(a.noteOrStop(ctx))
	return cmp.Or(a.printOutcomes(result, flags.output.String()), failure, exitWith(undo.Verdict(true)))
}
