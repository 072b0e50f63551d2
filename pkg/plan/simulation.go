package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// maxRounds bounds how often fixes may uncover more fixes.
const maxRounds = 5

// simulation is a plan run on a copy of the snapshot.
type simulation struct {
	state  *snapshot.Snapshot
	result *policy.Result
	// ran is in order, and held is what the last round could not run.
	ran, held []*action
	ranByID   map[string]*action
	// repaired holds each finding for which something ran.
	repaired []policy.Finding
	// unfinished is set if the rounds ran out.
	unfinished bool
}

// simulate holds the repairs of the findings in excluded, for the reasons given there.
func (p *planner) simulate(ctx context.Context, excluded map[string]string) (*simulation, error) {
	s := &simulation{state: p.state, result: p.before, ranByID: map[string]*action{}}
	repaired := map[string]bool{}
	for number := 1; ; number++ {
		r, err := p.rehearse(ctx, s, number, excluded)
		if errors.Is(err, errReversal) {
			return p.simulate(ctx, excluded)
		}
		if err != nil {
			return nil, err
		}
		running := r.running()
		s.held = append(r.held(), r.lostChances(s)...)
		if len(running) == 0 || number > maxRounds {
			s.unfinished = len(running) > 0
			return s, nil
		}
		r.link()
		for _, action := range running {
			s.ran, s.ranByID[action.id] = append(s.ran, action), action
		}
		for _, repair := range r.repairs {
			if repair.runs() && !repaired[repair.finding.Fingerprint] {
				s.repaired, repaired[repair.finding.Fingerprint] = append(s.repaired, repair.finding), true
			}
		}
		s.state, s.result = r.state, r.result
	}
}

// errReversal starts a simulation again, because an action that has already run in it must be held.
var errReversal = errors.New("a later round reverses an earlier one")

// rehearse plans one round and evaluates its outcome. If the round's removals need replacements, it plans the round again with those.
func (p *planner) rehearse(ctx context.Context, s *simulation, number int, excluded map[string]string) (*round, error) {
	var replacements []policy.Finding
	for tries := 1; ; tries++ {
		r, err := p.gather(s, number, excluded, replacements)
		if err != nil {
			return nil, err
		}
		if p.noteReversals(s, r) {
			return nil, errReversal
		}
		if err := p.gate(ctx, s.state, r); err != nil {
			return nil, err
		}
		if err := p.restrain(ctx, s.state, r); err != nil {
			return nil, err
		}
		if r.state, err = r.settle(s.state); err != nil || len(r.running()) == 0 || number > maxRounds {
			return r, err
		}
		dropped, err := p.dropNeedless(ctx, s, r)
		if err == nil && dropped {
			r.state, err = r.settle(s.state)
		}
		if err != nil {
			return nil, err
		}
		if r.result, err = p.engine.Evaluate(ctx, r.state); err != nil {
			return nil, err
		}
		p.keepProbed(r.result)
		more, err := p.replacements(ctx, s, r, r.result)
		if err != nil || len(more) == 0 || tries == maxRounds {
			return r, err
		}
		replacements = append(replacements, more...)
	}
}

// lostChances returns the held actions that their findings went ahead without, and that nothing asks for any more.
// A floating IP, for one, can no longer be told to be ours once its load balancer is gone.
func (r *round) lostChances(s *simulation) []*action {
	asked := map[string]bool{}
	for _, action := range r.actions {
		asked[action.id] = true
	}
	var lost []*action
	for _, action := range s.held {
		if action.change.WhenHeld() == verbs.HoldsNone && !asked[action.id] {
			action.lastChance, lost = true, append(lost, action)
		}
	}
	return lost
}

// noteReversals finds rules that take turns undoing each other. It reports whether an action that already ran must be held.
func (p *planner) noteReversals(s *simulation, r *round) (found bool) {
	if len(r.actions) == 0 {
		return false
	}
	earlier := map[string]*action{}
	for _, action := range s.ran {
		for part := range action.relations.Sets {
			earlier[part] = action
		}
	}
	for _, action := range r.actions {
		for part, value := range action.relations.Sets {
			if other := earlier[part]; other != nil && other.relations.Sets[part] != value {
				p.conflicts[other.id], p.conflicts[action.id], found = conflictWith(action), conflictWith(other), true
			}
		}
	}
	return found
}

// settle holds what cannot run, and returns the snapshot after the rest. A refusal shows only at its
// action's turn, and takes the actions that go with it out of the round, which then starts over.
func (r *round) settle(state *snapshot.Snapshot) (*snapshot.Snapshot, error) {
	for {
		r.spreadHolds()
		if next, refused, err := predict(state, r.running()); err != nil || !refused {
			return next, err
		}
	}
}

// predict makes the actions on a copy of a snapshot. It holds each action that its verb refuses, and reports whether there was one.
func predict(state *snapshot.Snapshot, actions []*action) (next *snapshot.Snapshot, refused bool, err error) {
	next = state.Clone()
	for batch := range Batches(actions, func(a *action) verbs.Change { return a.change }) {
		target, err := batch[0].change.Find(next)
		if err != nil {
			return nil, false, err
		}
		var changes []verbs.Change
		for _, action := range batch {
			if action.change.Done(target) {
				continue
			}
			if reason := action.change.Refusal(next, target); reason != "" {
				action.hold, refused = &hold{reason: reason}, true
				continue
			}
			changes = append(changes, action.change)
		}
		if len(changes) > 0 {
			if err := verbs.Predict(next, target, changes); err != nil {
				return nil, false, err
			}
		}
	}
	return next, refused, nil
}

func (s *simulation) steps() []Step {
	steps := make([]Step, len(s.ran))
	for i, action := range s.ran {
		steps[i] = action.step()
	}
	return steps
}

func (s *simulation) holds() []Held {
	// What only waits for its cause comes last, so that the reason which matters is read first.
	isEffect := func(a *action) bool { return len(a.repairs[0].finding.CausedBy) > 0 }
	effects := slices.DeleteFunc(slices.Clone(s.held), func(a *action) bool { return !isEffect(a) })
	held := make([]Held, len(s.held))
	for i, action := range append(slices.DeleteFunc(slices.Clone(s.held), isEffect), effects...) {
		held[i] = Held{Step: action.step(), Reason: action.hold.reason, Allow: action.hold.allow, notable: action.lastChance}
		if action.lastChance {
			held[i].Reason += "; once the rest of this plan has run, no later plan will offer it"
		}
	}
	return held
}

func (a *action) step() Step {
	step := NewStep(a.id, a.change, nil)
	step.Description, step.Round, step.Why = a.description, a.round, tell(a.repairs[0].finding)
	step.Proof = a.proof.Sentences
	for other := range a.after {
		step.After = append(step.After, other.id)
	}
	for _, repair := range a.repairs {
		if repair.finding.Fingerprint != "" {
			step.Findings = append(step.Findings, repair.finding.Fingerprint)
		}
	}
	slices.Sort(step.After)
	slices.Sort(step.Findings)
	step.Findings = slices.Compact(step.Findings)
	return step
}
