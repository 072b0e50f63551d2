package plan

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// action is one change, merged from every finding that calls for it.
type action struct {
	id, description string
	change          verbs.Change
	round           int
	relations       verbs.Relations
	repairs         []*repair
	// awaited holds the actions of other findings too that must come first.
	awaited []*action
	// followed holds the additions that may replace this removal.
	followed []*action
	after    map[*action]bool
	hold     *hold
	// because says why the action's effect makes it disruptive, as a clause to append.
	because string
	proof   policy.Proof
	// lastChance marks a held action that will not be called for again.
	lastChance bool
}

// repair is what one finding calls for and is still to do, in the order of the stages.
type repair struct {
	finding policy.Finding
	actions []*action
	hold    *hold
	// replaces is set if only the removals of the same round make the repair necessary.
	replaces bool
}

func (r *repair) runs() bool {
	return r.hold == nil && slices.ContainsFunc(r.actions, func(a *action) bool { return a.hold == nil })
}

// round is what the findings of one evaluation call for. Its actions are in the order of execution.
type round struct {
	repairs []*repair
	actions []*action
	// state is the snapshot after the round, and result is what the rules find there.
	state  *snapshot.Snapshot
	result *policy.Result
}

// gather merges the findings' actions, leaving out those that are done or ran in an earlier round.
func (p *planner) gather(s *simulation, number int, excluded map[string]string, replacements []policy.Finding) (*round, error) {
	r, byID, targets := &round{}, map[string]*action{}, newTargets(s.state)
	causes := map[string]*policy.Finding{}
	findings := p.inScope(s.result).Findings
	for i, finding := range findings {
		if causes[finding.Fingerprint] = &findings[i]; p.repairs(finding) {
			r.repairs = append(r.repairs, &repair{finding: finding})
		}
	}
	for _, finding := range p.quarantine.marking() {
		r.repairs = append(r.repairs, &repair{finding: finding})
	}
	for _, finding := range replacements {
		r.repairs = append(r.repairs, &repair{finding: finding, replaces: true})
	}
	for _, own := range r.repairs {
		finding := own.finding
		for _, asked := range finding.Actions {
			change, err := verbs.Parse(asked)
			if err != nil {
				return nil, err
			}
			id := change.ID()
			merged, seen := byID[id]
			if !seen && s.ranByID[id] == nil {
				if merged, err = newAction(id, change, number, targets); err != nil {
					return nil, err
				}
				if byID[id] = merged; merged != nil {
					r.actions = append(r.actions, merged)
				}
			}
			if merged != nil {
				merged.serve(own, asked.Needs)
			}
		}
		slices.SortFunc(own.actions, inOrder)
		if p.options.Hold != nil {
			if reason := p.options.Hold(finding); reason != "" {
				own.hold = &hold{reason: reason}
			}
		}
		if reason := cmp.Or(finding.Withheld, causeFirst(finding, causes), excluded[finding.Fingerprint], p.quarantine.waitTogether(own)); reason != "" {
			own.hold = &hold{reason: reason}
		}
	}
	slices.SortFunc(r.actions, inOrder)
	r.findAwaited(s.ran)
	return r, nil
}

// causeFirst holds the repair of an effect. Such a repair would hide the cause, or be undone by it.
func causeFirst(effect policy.Finding, findings map[string]*policy.Finding) string {
	for _, fingerprint := range effect.CausedBy {
		if cause := findings[fingerprint]; cause != nil {
			return "this problem is an effect of another one, which must be repaired first: " + tell(*cause)
		}
	}
	return ""
}

// newAction returns nil for a change that is already made.
func newAction(id string, change verbs.Change, round int, targets *targets) (*action, error) {
	target, err := targets.of(change)
	if err != nil || change.Done(target) {
		return nil, err
	}
	a := &action{id: id, change: change, round: round, relations: change.Relations(target), description: change.Describe(targets.state)}
	if reason := change.Refusal(nil, target); reason != "" && !target.Gone() {
		a.hold = &hold{reason: reason}
	}
	return a, nil
}

func (a *action) serve(caller *repair, needs []string) {
	a.change.Needs = verbs.MergeGates(a.change.Needs, needs)
	if len(a.repairs) == 0 || a.repairs[len(a.repairs)-1] != caller {
		a.repairs, caller.actions = append(a.repairs, caller), append(caller.actions, a)
	}
}

func inOrder(a, b *action) int {
	x, y := &a.change, &b.change
	if order := cmp.Compare(x.Stage(), y.Stage()); order != 0 {
		return order
	}
	return cmp.Or(
		strings.Compare(x.Verb, y.Verb), strings.Compare(x.Target.Namespace, y.Target.Namespace),
		strings.Compare(x.Target.Name, y.Target.Name), strings.Compare(x.Target.ID, y.Target.ID),
		strings.Compare(a.description, b.description), strings.Compare(a.id, b.id))
}

func (r *round) findAwaited(earlier []*action) {
	if len(r.actions) == 0 {
		return
	}
	providers := map[string][]*action{}
	for _, action := range slices.Concat(earlier, r.actions) {
		for _, word := range action.relations.Provides {
			providers[word] = append(providers[word], action)
		}
	}
	providersOf := func(later *action, words []string) (found []*action) {
		for _, word := range words {
			for _, provider := range providers[word] {
				if provider.round < later.round || provider.change.Stage() < later.change.Stage() {
					found = append(found, provider)
				}
			}
		}
		return found
	}
	for _, action := range r.actions {
		action.awaited, action.followed = providersOf(action, action.relations.Awaits), providersOf(action, action.relations.Follows)
	}
}

// link puts each running action after those it awaits, and after the previous stage of each of its findings.
func (r *round) link() {
	for _, running := range r.running() {
		running.after = map[*action]bool{}
		for _, provider := range slices.Concat(running.awaited, running.followed) {
			if provider.hold == nil {
				running.after[provider] = true
			}
		}
	}
	for _, repair := range r.repairs {
		var previous, current []*action
		for _, action := range repair.actions {
			if repair.hold != nil || action.hold != nil {
				continue
			}
			if len(current) > 0 && current[0].change.Stage() != action.change.Stage() {
				previous, current = current, nil
			}
			current = append(current, action)
			for _, earlier := range previous {
				action.after[earlier] = true
			}
		}
	}
	r.linkReplacements()
}

func (r *round) running() []*action {
	return slices.DeleteFunc(slices.Clone(r.actions), func(a *action) bool { return a.hold != nil })
}

func (r *round) held() []*action {
	return slices.DeleteFunc(slices.Clone(r.actions), func(a *action) bool { return a.hold == nil })
}

// Batches cuts ordered items into the runs that one write can carry.
func Batches[T any](items []T, change func(T) verbs.Change) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for start, end := 0, 0; start < len(items); start = end {
			for end = start + 1; end < len(items) && change(items[start]).Joins(change(items[end])); {
				end++
			}
			if !yield(items[start:end]) {
				return
			}
		}
	}
}

// targets decodes each target of a snapshot once, however many actions it has.
type targets struct {
	state   *snapshot.Snapshot
	decoded map[string]verbs.Object
}

func newTargets(state *snapshot.Snapshot) *targets {
	return &targets{state: state, decoded: map[string]verbs.Object{}}
}

func (t *targets) of(change verbs.Change) (verbs.Object, error) {
	key := change.Verb + " " + change.Target.Key()
	target, seen := t.decoded[key]
	if seen {
		return target, nil
	}
	target, err := change.Find(t.state)
	t.decoded[key] = target
	return target, err
}
