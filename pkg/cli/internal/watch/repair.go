package watch

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// repair applies what this check and the one before it have both found. It returns how many resources it deleted.
func (c *cluster) repair(ctx context.Context, otherDeletes int) (deleted int) {
	if c.session == nil || c.previous == nil || !c.repairs.isCurrent {
		return 0
	}
	options, now, unconfirmed := c.watcher.options.Repair, time.Now(), map[string]bool{}
	for _, finding := range c.result.Findings {
		unconfirmed[finding.Fingerprint] = len(finding.Actions) > 0 && !c.previous[signature(finding)]
	}
	options.Plan.Applying, options.Plan.OtherDeletes = true, otherDeletes
	options.Plan.Hold = func(finding policy.Finding) string {
		if unconfirmed[finding.Fingerprint] {
			return "only one check has found it so far"
		}
		return c.repairs.hold(finding, now)
	}
	isDue := func(finding policy.Finding) bool {
		return len(finding.Actions) > 0 && c.session.Engine.Fixes(finding) && !unconfirmed[finding.Fingerprint]
	}
	ctx, cancel := c.lease.WhileHeld(ctx)
	defer cancel()
	// A quarantine has work without a finding: it removes the marks from what is in use again.
	if ctx.Err() != nil || options.Plan.Quarantine == 0 && !slices.ContainsFunc(c.result.Findings, isDue) {
		c.showHeld(nil, now)
		return 0
	}

	repair, err := c.session.Reconcile(ctx, options)
	if err != nil {
		c.warn("repair", ownErrorf("no repair could be planned: %w", err))
		return 0
	}
	c.showHeld(slices.DeleteFunc(slices.Clone(repair.Plan.Held), func(held plan.Held) bool {
		return slices.ContainsFunc(held.Findings, func(fingerprint string) bool { return unconfirmed[fingerprint] })
	}), now)
	if len(repair.Plan.Actions) == 0 {
		c.warn("repair", nil)
		return 0
	}
	result, err := c.apply(ctx, repair)
	if err != nil && ctx.Err() == nil && result.Count(apply.Failed) == 0 {
		// What stopped the whole apply, such as a full disk, is a failure of the actions that it did not start.
		for i, outcome := range result.Outcomes {
			if outcome.Status == apply.Skipped {
				result.Outcomes[i].Status = apply.Failed
			}
		}
	}
	c.warn("repair", whyUnfinished(err, result))
	return c.account(ctx, result)
}

// showHeld counts what waits for a person, and so leaves out what time alone releases.
func (c *cluster) showHeld(actions []plan.Held, now time.Time) {
	c.logHeld(actions)
	waiting := slices.DeleteFunc(actions, func(held plan.Held) bool {
		return strings.Contains(held.Reason, "quarantine") ||
			slices.ContainsFunc(held.Findings, func(fingerprint string) bool { return c.repairs.failedLately(fingerprint, now) })
	})
	c.update(func(s *status) { s.waiting = len(waiting) })
}

// apply always returns a result.
func (c *cluster) apply(ctx context.Context, repair *pipeline.Repair) (*apply.Result, error) {
	options, directory := c.watcher.options, ""
	if options.KeepJournals {
		directory = filepath.Join(options.Directory(c.name), "journals")
	}
	path, err := apply.NewJournalPath(directory)
	var journal *apply.Journal
	if err == nil {
		journal, err = apply.OpenJournal(path, repair.State.Cluster, repair.State.Cloud)
	}
	if err != nil {
		result := &apply.Result{}
		for _, step := range repair.Plan.Actions {
			result.Outcomes = append(result.Outcomes, apply.Outcome{Step: step, Status: apply.Skipped})
		}
		return result, ownErrorf("nothing is changed without a journal: %w", err)
	}
	defer journal.Close()
	journal.LeaseNamespace = options.LeaseNamespace
	applier := apply.New(repair.Connection, journal)
	applier.User, applier.Note, applier.Ended, applier.Commands = "watch", c.note, c.logOutcome, repair.Engine.Run()
	return repair.Apply(ctx, applier)
}

func whyUnfinished(err error, result *apply.Result) error {
	if err == nil {
		return nil
	}
	if _, ofThisMachine := errors.AsType[syscall.Errno](err); ofThisMachine && httpapi.Brief(err) == "" {
		err = ownError{err}
	}
	if slices.ContainsFunc(result.Outcomes, func(outcome apply.Outcome) bool { return outcome.Err != nil }) && result.Journal != "" {
		return ownErrorf("the repair did not finish; the API's answer is in %s", result.Journal)
	}
	return ownErrorf("the repair did not finish: %s", ownWords(err))
}

// account remembers and counts an apply, and shows the check that followed it.
func (c *cluster) account(ctx context.Context, result *apply.Result) (deleted int) {
	acted, counts := c.repairs.record(result, time.Now()), map[apply.Status]int{}
	c.warn("memory", c.repairs.write())
	maps.Copy(counts, c.status.actions)
	for _, outcome := range result.Outcomes {
		if counts[outcome.Status]++; outcome.Deletes && outcome.Status == apply.Done {
			deleted++
		}
	}
	c.update(func(s *status) { s.actions = counts })
	// Whatever is found next must again be found twice.
	if c.current = nil; result.After != nil {
		c.result = result.After.Before
		c.accept(ctx, acted)
	}
	return deleted
}
