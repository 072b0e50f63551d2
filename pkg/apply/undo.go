package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// record is all that a journal says of one action.
type record struct {
	begin    Entry
	change   verbs.Change
	inverse  *verbs.Change
	changed  Certainty
	created  string
	reversed bool
}

// records validates the entries, and joins them by number. An action with no end may or may not have been made.
func (j *Journal) records() ([]*record, error) {
	var records []*record
	byNumber := map[int]*record{}
	for i, entry := range j.entries {
		known, err := byNumber[entry.Number], error(nil)
		switch {
		case entry.Event == begins && known == nil && entry.Number > 0:
			known, err = newRecord(entry)
			records, byNumber[entry.Number] = append(records, known), known
		case entry.Event == ends && known != nil && slices.Contains([]Certainty{yes, no, maybe}, entry.Changed):
			known.changed, known.created = entry.Changed, entry.Created
		case entry.Event == reversed && known != nil:
			known.reversed = true
		default:
			err = fmt.Errorf("its event %q for number %d does not follow from the entries before it", entry.Event, entry.Number)
		}
		if err != nil {
			return nil, fmt.Errorf("entry %d is not valid: %w", i+1, err)
		}
	}
	return records, nil
}

func newRecord(begin Entry) (*record, error) {
	if begin.Action == nil {
		return nil, errors.New("it has no action")
	}
	change, err := verbs.Parse(*begin.Action)
	r := &record{begin: begin, change: change, changed: maybe}
	if err != nil || begin.Inverse == nil {
		return r, err
	}
	inverse, err := change.ParseInverse(*begin.Inverse)
	r.inverse = &inverse
	return r, err
}

func (r *record) stands() bool { return r.changed != no && !r.reversed && r.begin.Reverses == 0 }

func (r *record) id() string { return strconv.Itoa(r.begin.Number) }

// Reversal is the plan of an undo.
type Reversal struct {
	*plan.Plan
	records map[string]*record
}

// Reversal plans, last first, the reverse of each change that still stands. It holds those that have none.
func (j *Journal) Reversal() (*Reversal, error) {
	records, err := j.records()
	if err != nil {
		return nil, err
	}
	return j.reversalOf(records), nil
}

func (j *Journal) reversalOf(records []*record) *Reversal {
	var steps []plan.Step
	var held []plan.Held
	names := createdNames(records)
	byID, followers, deleted := map[string]*record{}, map[int][]string{}, map[string]snapshot.Ref{}
	hold := func(r *record, reason string) {
		step := plan.NewStep(r.id(), r.change, nil)
		step.Description = cmp.Or(r.begin.Description, step.Description)
		held = append(held, plan.Held{Step: step, Reason: "this change cannot be reversed: " + reason})
	}
	for _, r := range slices.Backward(records) {
		switch gone := r.needsOneOf(deleted); {
		case !r.stands():
		case gone != "":
			hold(r, gone+" was deleted afterwards")
		case r.inverse != nil:
			step := r.step()
			step.Description = names.Replace(step.Description)
			step.After = append(step.After, followers[r.begin.Number]...)
			for _, number := range r.begin.After {
				followers[number] = append(followers[number], step.ID)
			}
			steps, byID[step.ID] = append(steps, step), r
		case r.change.Irreversible() != "":
			if hold(r, r.change.Irreversible()); r.change.Deletes() && r.changed == yes {
				deleted[r.change.Target.Key()] = r.change.Target
			}
		}
	}
	return &Reversal{Plan: plan.New("undo", j.Cluster, j.Cloud, time.Now().UTC().Truncate(time.Second), steps, held), records: byID}
}

// needsOneOf names a deleted resource that the inverse cannot do without, or is empty.
func (r *record) needsOneOf(deleted map[string]snapshot.Ref) string {
	if r.inverse == nil {
		return ""
	}
	for key := range r.inverse.Relations(verbs.Object{}).Sets {
		if ref, isDeleted := deleted[key]; isDeleted {
			return ref.String()
		}
	}
	return ""
}

// createdNames puts names in place of the IDs of what was created.
func createdNames(records []*record) *strings.Replacer {
	var pairs []string
	for _, r := range records {
		if r.created != "" {
			pairs = append(pairs, r.created, r.change.Target.Name)
		}
	}
	return strings.NewReplacer(pairs...)
}

func (r *record) step() plan.Step {
	step := plan.NewStep(r.id(), *r.inverse, nil)
	step.Needs, step.Irreversible = []string{}, ""
	if r.created != "" {
		step.Target.ID = r.created
	}
	step.Why = fmt.Sprintf("reverses %q of %s UTC", r.begin.Description, r.begin.Time.UTC().Format(time.DateTime))
	if r.changed == maybe {
		step.Why += ", which may or may not have been made"
	}
	return step
}

// InKubernetes reports whether the undo needs the cluster.
func (v *Reversal) InKubernetes() bool {
	return slices.ContainsFunc(v.Actions, func(step plan.Step) bool { return v.records[step.ID].inverse.InKubernetes() })
}

// Veto holds the actions that have a reason, by ID, and those that must follow them.
func (v *Reversal) Veto(reasons map[string]string) {
	var steps []plan.Step
	held, isHeld := v.Held, map[string]bool{}
	for _, step := range v.Actions {
		switch {
		case reasons[step.ID] != "":
			held, isHeld[step.ID] = append(held, plan.Held{Step: step, Reason: plan.Vetoed(reasons[step.ID])}), true
		case slices.ContainsFunc(step.After, func(id string) bool { return isHeld[id] }):
			held, isHeld[step.ID] = append(held, plan.Held{Step: step, Reason: "it must follow an action that is held"}), true
		default:
			steps = append(steps, step)
		}
	}
	v.Plan = plan.New(v.Command, v.Cluster, v.Cloud, v.TakenAt, steps, held)
}

// Undo runs a reversal of the applier's own journal, which records it: no change is reversed twice.
func (a *Applier) Undo(ctx context.Context, reversal *Reversal) (*Result, error) {
	r := a.newRun()
	for _, held := range reversal.Held {
		r.report(held.Step, Held, held.Reason)
	}
	tasks, err := tasksOf(reversal.Actions)
	if err != nil || len(tasks) == 0 {
		return r.result, err
	}
	entries := len(a.Journal.entries)
	if _, err := r.lock(ctx); err != nil {
		return r.result, err
	}
	if len(a.Journal.entries) != entries {
		return r.result, errors.New("another apply or undo has added to the journal, so nothing was changed; run the command again")
	}
	for _, t := range tasks {
		original := reversal.records[t.step.ID]
		t.reverses = original.begin.Number
		if verbs.IsNew(t.change.Target.ID) && original.change.Creates() {
			// The apply died before it learnt the ID. If nothing was created, the reverse finds nothing, and is done.
			created, err := original.change.Read(ctx, a.Clients)
			if err != nil {
				return r.result, err
			}
			if !created.Gone() {
				r.created[t.change.Target.ID] = created.ID()
			}
		}
	}
	if err := r.execute(ctx, tasks); err != nil {
		return r.result, err
	}
	if ctx.Err() != nil {
		return r.result, errInterrupted
	}
	return r.result, r.failure()
}

// Findings returns the fingerprints of the findings whose repairs the undo reverses.
func (v *Reversal) Findings() (fingerprints []string) {
	for _, step := range v.Actions {
		fingerprints = append(fingerprints, v.records[step.ID].begin.Findings...)
	}
	return fingerprints
}
