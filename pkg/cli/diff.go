package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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
		Short: "Show what changed between two snapshots, and what that broke",
		Long: `Show what changed between two snapshots, and which findings came and went. Without NEW, the cluster and the cloud are read now.
OLD may also be the --state-dir of watch. The last two snapshots in it are then compared, or with --since an earlier one and the last.
With --terraform-plan, the new side is the state after the plan, and OLD may be left out.
The exit code is 3 if a finding at or above --fail-on is new.`,
		Example: `  kubectl openstack diff yesterday.json
  kubectl openstack diff yesterday.json today.json
  kubectl openstack diff /var/lib/kubectl-openstack --since 24h
  kubectl openstack diff --terraform-plan plan.json`,
	}
	rules, whatIf, fleet := addRuleFlags(cmd), addTerraformFlag(app, cmd), addFleetFlags(app, cmd)
	since := cmd.Flags().Duration("since", 0, "when OLD is a directory, start from the state of this long before its last snapshot")
	output := addOutput(cmd, "table", "wide", "json", "yaml", "markdown")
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
		if len(args) == 2 && fleet.given() {
			return errors.New("for a fleet, the fleet's flags name the new side; leave out NEW, or give it as --snapshot DIR")
		}
		ctx := cmd.Context()
		clusters, err := fleet.open(ctx, rulesOnly)
		if err != nil {
			return err
		}
		oldSide := func(member string) (*snapshot.Snapshot, error) { return oldSideOf(member, args, *since) }
		if clusters.alone() {
			earlier, err := app.snapshotsToCompare(args, *since, &clusters.members[0].Target)
			if err != nil {
				return err
			}
			oldSide = func(string) (*snapshot.Snapshot, error) { return earlier, nil }
		}
		diffs, err := forEach(ctx, clusters, request, func(member pipeline.Member, s *pipeline.Session) (document *diff.Diff, _ pipeline.Verdict, _ error) {
			earlier, err := oldSide(member.Name)
			if err == nil {
				document, err = compare(ctx, s, earlier, whatIf, member)
			}
			if err != nil {
				return nil, pipeline.Failed, err
			}
			return document, pipeline.Judge(document.Result(), rules.threshold()), nil
		})
		if err != nil {
			return err
		}
		settle(whatIf, diffs, func(d *diff.Diff) []policy.Skip { return d.Skipped }, func(d *diff.Diff, skips []policy.Skip) { d.Skipped = skips })
		if output.String() == "markdown" {
			return cmp.Or(app.printDiffsInMarkdown(diffs), exitWith(diffs.verdict()))
		}
		return cmp.Or(diffs.printPages(app, output.String(), func(one outcome[*diff.Diff], out io.Writer, style report.Style) error {
			return report.Diff(out, style, one.Result)
		}), exitWith(diffs.verdict()))
	}
	return cmd
}

func (a *app) printDiffsInMarkdown(all *outcomes[*diff.Diff]) error {
	defer all.noteLeftOut(a)
	var diffs []*diff.Diff
	var failures []string
	for _, one := range all.Clusters {
		if one.err != nil {
			failures = append(failures, one.Name+": "+one.Error)
		} else {
			diffs = append(diffs, one.Result)
		}
	}
	return report.DiffMarkdown(a.out, diffs, failures)
}

// oldSideOf finds a member of a fleet in OLD, which `snapshot --out` or `watch --state-dir` wrote.
func oldSideOf(member string, args []string, since time.Duration) (*snapshot.Snapshot, error) {
	if len(args) == 0 {
		return nil, nil
	}
	history, err := diff.History(fileOf(args[0], member, ""), "")
	switch {
	case err != nil:
		return nil, err
	case history == nil:
		return pipeline.ReadSnapshot(fileOf(args[0], member, ".json"))
	}
	return latestBefore(history, since, 1)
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

func compare(ctx context.Context, s *pipeline.Session, earlier *snapshot.Snapshot, whatIf *whatIfFlags, member pipeline.Member) (*diff.Diff, error) {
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
	prediction, err := s.Predict(ctx, whatIf.plan, !member.Alone())
	if err != nil {
		return nil, err
	}
	if earlier == nil {
		before = prediction.Before
	}
	return diff.Compare(before, prediction.After), nil
}
