package plan

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// quarantine turns each deletion into two steps. Its keys are those of the targets.
type quarantine struct {
	period time.Duration
	now    time.Time
	since  map[string]time.Time
	// due holds the resources that a plan without a quarantine would delete.
	due map[string]bool
	// findings ask for the marks that must be added and removed.
	findings []policy.Finding
}

// planQuarantine marks exactly what a plan without a quarantine would delete, and unmarks what no finding wants deleted.
func (p *planner) planQuarantine(ctx context.Context) (*quarantine, error) {
	// A reviewed plan has the marks and not the deletions, so the review must not hold the deletions here.
	free := *p
	free.reviewed = nil
	unrestricted, err := free.prove(ctx)
	if err != nil {
		return nil, err
	}
	marker := verbs.Marker(p.state.Cluster.UID + p.options.QuarantineOwner)
	marks, err := marker.Marks(p.state)
	if err != nil {
		return nil, err
	}
	q := &quarantine{period: p.options.Quarantine, now: p.state.TakenAt, since: map[string]time.Time{}, due: map[string]bool{}}
	for _, mark := range marks {
		q.since[mark.Target.Key()] = mark.Since
	}
	for _, action := range unrestricted.ran {
		if !action.change.Deletes() {
			continue
		}
		target := action.change.Target
		q.due[target.Key()] = true
		if _, marked := q.since[target.Key()]; !marked {
			finding := action.repairs[0].finding
			finding.Actions, finding.CausedBy = []verbs.Action{marker.Mark(target)}, nil
			q.findings = append(q.findings, finding)
		}
	}
	// After a failed read, a finding may be missing although the resource is still a leftover.
	if slices.ContainsFunc(p.engine.Sources(), func(name string) bool { return p.state.Source(name).State == snapshot.Failed }) {
		return q, nil
	}
	leftovers := p.leftovers(unrestricted)
	for _, mark := range marks {
		if !leftovers[mark.Target.Key()] && p.concerns(mark.Target) {
			q.findings = append(q.findings, policy.Finding{
				Rule: "--quarantine", Subject: mark.Target, Message: "is marked for deletion, but is no longer known to be unused",
				Actions: []verbs.Action{marker.Unmark(mark.Target)},
			})
		}
	}
	return q, nil
}

// leftovers gives the resources whose deletion any enabled rule asks for, whether or not it may run, unless they are in use.
func (p *planner) leftovers(outcome *simulation) map[string]bool {
	targets := map[string]bool{}
	for _, action := range slices.Concat(outcome.ran, outcome.held) {
		if action.change.Deletes() {
			targets[action.change.Target.Key()] = true
		}
	}
	for _, finding := range p.before.Findings {
		for _, asked := range finding.Actions {
			if change, err := verbs.Parse(asked); err == nil && change.Deletes() {
				targets[change.Target.Key()] = true
			}
		}
	}
	for _, action := range outcome.held {
		if action.change.Deletes() && action.proof.Ground == policy.InUse {
			delete(targets, action.change.Target.Key())
		}
	}
	return targets
}

// wait says why a deletion cannot run yet, or is empty. A nil quarantine holds nothing.
func (q *quarantine) wait(change verbs.Change) string {
	if q == nil || !change.Deletes() {
		return ""
	}
	since, marked := q.since[change.Target.Key()]
	if !marked {
		return fmt.Sprintf("--quarantine deletes %s only after it has been marked for %s", change.Target, q.period)
	}
	if end := since.Add(q.period); q.now.Before(end) {
		return fmt.Sprintf("%s is in quarantine until %s UTC", change.Target, end.UTC().Format(time.DateTime))
	}
	return ""
}

func (q *quarantine) marked(change verbs.Change) bool {
	_, found := q.since[change.Target.Key()]
	return found
}

// waitTogether holds a whole repair until all its deletions may run. A floating IP's mark can be a few
// seconds younger than its load balancer's, and the address cannot be recognised once the load balancer is gone.
func (q *quarantine) waitTogether(r *repair) string {
	for _, action := range r.actions {
		if reason := q.wait(action.change); reason != "" && q.due[action.change.Target.Key()] {
			return reason
		}
	}
	return ""
}

func (q *quarantine) marking() []policy.Finding {
	if q == nil {
		return nil
	}
	return q.findings
}
