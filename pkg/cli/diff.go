package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/diff"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func newDiffCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD [NEW]",
		Short: "Show what changed between two snapshots, and which findings came and went",
		Long: `Show what changed between two snapshots, and which findings came and went. Without NEW, the cluster and the cloud are read now.
OLD may also be the --state-dir of watch. The last two snapshots in it are then compared, or with --since an earlier one and the last.
With --terraform-plan, the new side is the state after the plan, and OLD may be left out.
The exit code is 3 if a finding at or above --fail-on is new.`,
		Example: `  kubectl openstack diff yesterday.json
  kubectl openstack diff yesterday.json today.json
  kubectl openstack diff /var/lib/kubectl-openstack --since 24h
  kubectl openstack diff --terraform-plan plan.json`,
	}
	rules, whatIf := addRuleFlags(cmd), addTerraformFlag(app, cmd)
	since := cmd.Flags().Duration("since", 0, "when OLD is a directory, start from the state of this long before its last snapshot")
	output := addOutput(cmd, "table", "wide", "json", "yaml")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("terraform-plan") {
			return takes(0, 2)(cmd, args)
		}
		return takes(1, 2)(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request := pipeline.Request{Rules: policy.Options{Rules: rules.rules}, Sources: pipeline.Everything}
		if err := whatIf.load(&request); err != nil {
			return err
		}
		if len(args) == 2 && app.flags.offline() {
			return errors.New("NEW and --snapshot or --demo each name the new side; give one of them")
		}
		runner, target, err := app.prepare(rulesOnly)
		if err != nil {
			return err
		}
		earlier, err := app.snapshotsToCompare(args, *since, &target)
		if err != nil {
			return err
		}
		s, err := runner.Open(cmd.Context(), target, request)
		if err != nil {
			return err
		}
		document, err := compare(cmd.Context(), s, earlier, whatIf)
		if err != nil {
			return err
		}
		err = whatIf.print(func() error {
			if format := output.String(); format == "json" || format == "yaml" {
				return report.Document(app.out, format, document)
			}
			return report.Diff(app.out, app.style(output.String()), document)
		})
		if err != nil {
			return err
		}
		return exitWith(pipeline.Judge(document.Result(), rules.threshold()))
	}
	return cmd
}

// snapshotsToCompare returns the old side, and sets the target's snapshot if a file is the new side.
func (a *app) snapshotsToCompare(args []string, since time.Duration, target *pipeline.Target) (earlier *snapshot.Snapshot, err error) {
	if len(args) == 0 {
		return nil, nil
	}
	history, err := diff.History(args[0], *a.flags.kube.Context)
	switch {
	case err != nil:
		return nil, err
	case history == nil && since != 0:
		return nil, errors.New("--since chooses from a directory of snapshots, and OLD is not a directory; leave out --since")
	case since < 0:
		return nil, errors.New("--since cannot be negative; give a duration such as 24h")
	case history == nil:
		earlier, err = pipeline.ReadSnapshot(args[0])
	case len(args) == 2 || target.Snapshot != nil:
		earlier, err = latestBefore(history, since, 1)
	default:
		if target.Snapshot, err = pipeline.ReadSnapshot(history[len(history)-1]); err == nil {
			earlier, err = latestBefore(history, since, 2)
		}
	}
	if err == nil && len(args) == 2 {
		target.Snapshot, err = pipeline.ReadSnapshot(args[1])
	}
	return earlier, err
}

// latestBefore returns the last snapshot that is at least so much older than the newest, and at least so many places from the end.
// Where the history does not reach that far, it returns the oldest.
func latestBefore(history []string, since time.Duration, places int) (state *snapshot.Snapshot, err error) {
	var newest time.Time
	for i := len(history) - 1; i >= 0; i-- {
		if state, err = pipeline.ReadSnapshot(history[i]); err != nil {
			return nil, err
		}
		if newest.IsZero() {
			newest = state.TakenAt
		}
		if len(history)-i >= places && newest.Sub(state.TakenAt) >= since {
			break
		}
	}
	return state, nil
}

func compare(ctx context.Context, s *pipeline.Session, earlier *snapshot.Snapshot, whatIf *whatIfFlags) (*diff.Diff, error) {
	before, after := diff.Judged{State: earlier}, diff.Judged{State: s.State}
	var err error
	if earlier != nil {
		if before.Result, err = s.With(earlier).Check(ctx); err != nil {
			return nil, fmt.Errorf("in the old snapshot: %w", err)
		}
	}
	if whatIf.plan == nil {
		if after.Result, err = s.Check(ctx); err != nil {
			return nil, err
		}
		return diff.Compare(before, after), nil
	}
	prediction, err := s.Predict(ctx, whatIf.plan)
	if err != nil {
		return nil, err
	}
	if earlier == nil {
		before = prediction.Before
	}
	return diff.Compare(before, prediction.After), nil
}
