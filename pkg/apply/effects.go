package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// effectLimit is 30 seconds, in pauses of 250 ms. A kubelet reports every 10.
const effectLimit = 120

// awaitEffects checks again while a symptom outlasts its repaired cause, as a Node stays unready until its kubelet next reports.
func (r *run) awaitEffects(ctx context.Context, first *plan.Plan, replan Replan) error {
	effects := r.effectsOfRepairs(first)
	for polls, start := 1, time.Now(); ; polls++ {
		latest := r.result.After
		i := slices.IndexFunc(latest.Before.Findings, func(finding policy.Finding) bool {
			// With a cause or a repair of its own, it will not clear by itself.
			return effects[finding.Fingerprint] && len(finding.CausedBy)+len(finding.Actions) == 0 && finding.Severity != policy.Info
		})
		switch {
		case i < 0:
			return nil
		case time.Since(start) > effectLimit*cmp.Or(r.Pause, defaultPause):
			latest.Warnings = append(latest.Warnings, fmt.Sprintf("the repair was made, but its effect on %s has not cleared yet. "+
				"Check again in a few minutes before you look for another cause", latest.Before.Findings[i].Subject))
			return nil
		case polls == 1:
			r.note(fmt.Sprintf("The cause is repaired. Waiting for %s to recover.", latest.Before.Findings[i].Subject))
		}
		if r.sleep(ctx, polls+3, nil); ctx.Err() != nil {
			return errInterrupted
		}
		fresh, err := replan(ctx, nil)
		if err != nil {
			return err
		}
		r.result.After = fresh
	}
}

// effectsOfRepairs gives the fingerprints of the findings that followed from what this apply has repaired, however indirectly.
func (r *run) effectsOfRepairs(first *plan.Plan) map[string]bool {
	if first.Before == nil {
		return nil
	}
	var causes []string
	for _, outcome := range r.result.Outcomes {
		// awaitControllers has already waited for the others.
		if outcome.Status == Done && outcome.NotProven == "" {
			causes = append(causes, outcome.Findings...)
		}
	}
	explains, effects := map[string][]string{}, map[string]bool{}
	for _, finding := range first.Before.Findings {
		for _, cause := range finding.CausedBy {
			explains[cause] = append(explains[cause], finding.Fingerprint)
		}
	}
	for ; len(causes) > 0; causes = causes[1:] {
		for _, effect := range explains[causes[0]] {
			if !effects[effect] {
				effects[effect], causes = true, append(causes, effect)
			}
		}
	}
	return effects
}
