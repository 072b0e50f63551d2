package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
)

// maxBatch keeps one write short: Neutron takes a tenth of a second for each route.
const maxBatch = 50

// task is a step of the plan, with what has been written and recorded for it so far.
type task struct {
	step   plan.Step
	change verbs.Change
	// reverses is the journal entry that the task undoes, or 0.
	reverses int
	// entry is the task's own number in the journal, once it has one.
	entry int
	// written is set once a write of ours may have reached the target, and accepted once one surely has.
	written, accepted bool
	// partial is set once a write may have changed another object than the target, and then failed.
	partial bool
	status  Status
}

func tasksOf(steps []plan.Step) ([]*task, error) {
	tasks := make([]*task, len(steps))
	for i, step := range steps {
		change, err := verbs.Parse(step.Action)
		if err != nil {
			return nil, err
		}
		tasks[i] = &task{step: step, change: change}
	}
	return tasks, nil
}

// run is one apply or undo.
type run struct {
	*Applier
	result *Result
	tasks  map[string]*task
	// firstEntry is the journal's number of the first action that this run recorded.
	firstEntry int
	// created gives the real ID of each new:<name>.
	created map[string]string
	// exhausted holds, by verb and target, the limit that further writes would only hit again.
	exhausted map[string]error
	// reread reads both sides, and gives a plan with no actions. It is nil in an undo, whose proof is its journal.
	reread func(context.Context) (*plan.Plan, error)
}

func (a *Applier) newRun() *run {
	return &run{
		Applier: a, result: &Result{Outcomes: []Outcome{}},
		tasks: map[string]*task{}, created: map[string]string{}, exhausted: map[string]error{},
	}
}

// execute runs tasks in order. Its error is the journal's, after which nothing more is written.
func (r *run) execute(ctx context.Context, tasks []*task) error {
	for _, t := range tasks {
		r.tasks[t.step.ID] = t
	}
	defer func() {
		for _, t := range tasks {
			if t.status == "" {
				r.abandon(ctx, []plan.Step{t.step})
			}
		}
	}()
	for joined := range plan.Batches(tasks, func(t *task) verbs.Change { return t.change }) {
		for batch := range slices.Chunk(joined, maxBatch) {
			if ctx.Err() != nil {
				return nil
			}
			ready, err := r.ready(batch)
			if err == nil {
				err = r.converge(ctx, ready)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// ready skips the tasks that depend on one that did not succeed, and returns the others with real IDs.
func (r *run) ready(batch []*task) ([]*task, error) {
	var ready []*task
	for _, t := range batch {
		if missing := r.unmet(t); missing != nil {
			t.status = Skipped
			r.report(t.step, Skipped, fmt.Sprintf("it must follow %q", missing.step))
			continue
		}
		var err error
		if t.change, err = t.change.Resolve(r.created); err != nil {
			return nil, err
		}
		ready = append(ready, t)
	}
	return ready, nil
}

func (r *run) unmet(t *task) *task {
	for _, id := range t.step.After {
		if earlier := r.tasks[id]; earlier != nil && earlier.status != "" && earlier.status != Done && earlier.status != Already {
			return earlier
		}
	}
	return nil
}

func (r *run) report(step plan.Step, status Status, detail string) {
	r.add(Outcome{Step: step, Status: status, Detail: detail})
}

func (r *run) add(outcome Outcome) {
	if r.result.Outcomes = append(r.result.Outcomes, outcome); r.Ended != nil {
		r.Ended(outcome)
	} else {
		r.note(outcome.Line())
	}
}

// Line is the outcome as a line of progress.
func (o Outcome) Line() string {
	line := fmt.Sprintf("%-12s %s %s", o.Status, o.Sign, o.Step)
	if o.Detail != "" {
		line += ": " + o.Detail
	}
	return line
}

// processUser falls back on the number, since an image may have no list of users.
func processUser() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return fmt.Sprint("uid ", os.Getuid())
}

// begin records, durably, the tasks that are about to be written for the first time.
func (r *run) begin(batch []*task, before verbs.Object) error {
	var entries []Entry
	host, _ := os.Hostname()
	for _, t := range batch {
		if t.entry != 0 {
			continue
		}
		inverse, err := t.change.Inverse(before)
		if err != nil {
			return err
		}
		t.entry = r.Journal.nextNumber()
		r.firstEntry = cmp.Or(r.firstEntry, t.entry)
		entry := Entry{
			Event: begins, Number: t.entry, Action: &t.change.Action, Description: t.step.Description,
			Inverse: inverse, Reverses: t.reverses, User: cmp.Or(r.User, processUser()), Host: host, Findings: t.step.Findings, Why: t.step.Why,
		}
		for _, id := range t.step.After {
			if earlier := r.tasks[id]; earlier != nil && earlier.entry != 0 {
				entry.After = append(entry.After, earlier.entry)
			}
		}
		entries = append(entries, entry)
	}
	if err := r.Journal.append(entries...); err != nil {
		return err
	}
	if r.result.Journal == "" {
		r.result.Journal = r.Journal.path
		r.note("Journal: " + r.Journal.path)
	}
	return nil
}

// ending is how a task ended, as far as the last read shows.
type ending struct {
	status Status
	detail string
	// unsure is set if that read came before the last write.
	unsure bool
	// created is the ID of the target, for a task that creates it.
	created string
	err     error
}

// finish reports tasks that ended alike, and records them.
func (r *run) finish(batch []*task, end ending) error {
	var entries []Entry
	for _, t := range batch {
		t.status = end.status
		if end.status == Done && !t.written {
			t.status = Already
		}
		if t.change.Creates() && end.created != "" {
			r.created[t.change.Target.ID] = end.created
		}
		r.add(Outcome{Step: t.step, Status: t.status, Detail: end.detail, Reverted: errors.Is(end.err, errReverted), Err: end.err})
		if t.entry != 0 {
			entries = append(entries, Entry{Event: ends, Number: t.entry, Changed: t.changed(end), Created: r.created[t.change.Target.ID], Error: end.detail})
		}
		if t.reverses != 0 && end.status == Done {
			entries = append(entries, Entry{Event: reversed, Number: t.reverses})
		}
	}
	return r.Journal.append(entries...)
}

// changed is what undo goes by. A change that someone else made first is theirs, and is not reversed.
func (t *task) changed(end ending) Certainty {
	switch {
	case !t.written:
		return no
	case t.status == Done:
		return yes
	case end.unsure || t.partial || t.change.Creates() || t.change.Deletes():
		return maybe
	}
	return no
}
