package watch

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// repair applies what this check and the one before it have both found. It returns how many resources it deleted.
func (c *cluster) repair(ctx context.Context, otherDeletes int) (deleted int) {
	if c.session == nil || c.previous == nil {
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
		return len(finding.Actions) > 0 && c.session.Engine.Fixes(finding) && options.Plan.Hold(finding) == ""
	}
	// A quarantine has work without a finding: it removes the marks from what is in use again.
	if options.Plan.Quarantine == 0 && !slices.ContainsFunc(c.result.Findings, isDue) {
		return 0
	}
	ctx, cancel := c.lease.whileHeld(ctx)
	defer cancel()
	if ctx.Err() != nil {
		return 0
	}

	repair, err := c.session.Reconcile(ctx, options)
	var result *apply.Result
	if err == nil && len(repair.Plan.Actions) > 0 {
		var path string
		if path, err = c.journalPath(); err == nil {
			result, err = repair.ApplyWithJournal(ctx, path, c.note)
		}
	}
	if err != nil {
		err = fmt.Errorf("the repair did not finish: %w", err)
	}
	if c.warn("repair", err); result == nil {
		return 0
	}
	return c.account(result)
}

func (c *cluster) journalPath() (string, error) {
	if options := c.watcher.options; options.KeepJournals {
		return apply.NewJournalPath(filepath.Join(options.Directory(c.name), "journals"))
	}
	return apply.NewJournalPath("")
}

// account remembers and counts an apply, and shows the check that followed it.
func (c *cluster) account(result *apply.Result) (deleted int) {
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
		c.accept(acted)
	}
	return deleted
}
