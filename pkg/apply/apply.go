// Package apply runs a plan against APIs that others write to at the same time, records each write, and can reverse them.
package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
)

// Applier runs plans. Cancelling a call's context lets the write in hand finish, and starts no other.
type Applier struct {
	// Clients is set by New.
	Clients *verbs.Clients
	Journal *Journal
	// Note, if it is set, is given each line of progress.
	Note func(line string)
	// Ended, if it is set, is given each outcome in place of a line for Note.
	Ended func(Outcome)
	// User is who the journal says made the changes. The default is the user of this process.
	User string
	// Commands holds the flags for the commands that a warning suggests.
	Commands command.Run
	// Pause is the wait before the first retry or poll (250 ms), and Patience the longest wait for a busy resource (10 minutes).
	Pause, Patience time.Duration
}

// New returns an applier that writes through a connection, and records each write in a journal.
func New(connection *collect.Connection, journal *Journal) *Applier {
	return &Applier{Clients: clientsOf(connection), Journal: journal}
}

func (a *Applier) note(line string) {
	if a.Note != nil {
		a.Note(line)
	}
}

// defaultPause is Applier.Pause unless that is set.
const defaultPause = 250 * time.Millisecond

// Status is how an action ended.
type Status string

// The statuses. Failed, Skipped and Interrupted make the command fail.
const (
	Done    Status = "done"
	Already Status = "already-done"
	// Dropped is for an action that fresh state no longer calls for, and Held for one that it forbids.
	Dropped     Status = "dropped"
	Held        Status = "held"
	Failed      Status = "failed"
	Skipped     Status = "skipped"
	Interrupted Status = "interrupted"
)

// Outcome is what became of one action.
type Outcome struct {
	plan.Step
	Status Status `json:"status"`
	Detail string `json:"detail,omitempty"`
	// Reverted is set if the action failed because another writer undid it again and again.
	Reverted bool `json:"reverted,omitempty"`
	// Err is the error behind Detail, if there is one.
	Err error `json:"-"`
}

// Result is what an apply or an undo did.
type Result struct {
	// Journal is the path of the journal, and empty if nothing was written.
	Journal  string    `json:"journal,omitempty"`
	Outcomes []Outcome `json:"outcomes"`
	// Warnings name the resources on which another writer's change may have been lost.
	Warnings []string `json:"warnings,omitempty"`
	// Undo says what an undo of this apply can and cannot restore. It is nil if nothing was changed, and after an undo.
	Undo *Reversibility `json:"undo,omitempty"`
	// After is the plan for the state that the apply left, and is nil if that could not be read.
	After *plan.Plan `json:"-"`
}

// Reversibility sorts the changes of one apply.
type Reversibility struct {
	// Reversible counts the changes that undo reverses, and Permanent lists the others with the reason.
	Reversible int         `json:"reversible"`
	Permanent  []plan.Held `json:"permanent"`
}

// noteReversibility asks the journal as undo will, so that the two cannot disagree.
func (r *run) noteReversibility() {
	if r.result.Journal == "" {
		return
	}
	records, err := r.Journal.records()
	if err != nil {
		return
	}
	own := slices.DeleteFunc(records, func(record *record) bool { return record.begin.Number < r.firstEntry })
	if reversal := r.Journal.reversalOf(own); len(reversal.Actions)+len(reversal.Held) > 0 {
		slices.Reverse(reversal.Held)
		r.result.Undo = &Reversibility{Reversible: len(reversal.Actions), Permanent: reversal.Held}
	}
}

// Count returns how many actions ended so.
func (r *Result) Count(status Status) int {
	return len(slices.DeleteFunc(slices.Clone(r.Outcomes), func(outcome Outcome) bool { return outcome.Status != status }))
}

// Replan reads both sides again and plans. Given a reviewed plan, it plans nothing that is not in it.
type Replan func(ctx context.Context, reviewed *plan.Plan) (*plan.Plan, error)

// Apply runs a plan, and then checks again. The result tells what was done even if there is an error.
//
// A removal runs only if two separate reads call for it; reviewed says that the plan already comes from the second.
// A deletion is judged once more, on a read made just before it.
// The actions that earlier ones were predicted to uncover run only if a fresh read shows that they did.
func (a *Applier) Apply(ctx context.Context, first *plan.Plan, reviewed bool, replan Replan) (*Result, error) {
	r := a.newRun()
	defer r.noteReversibility()
	if a.Journal == nil || a.Clients == nil {
		return r.result, errors.New("the applier needs a journal and clients; make it with apply.New and apply.OpenJournal")
	}
	if len(first.Actions) == 0 && !reviewed {
		r.result.After = first
		return r.result, nil
	}
	r.reread = func(ctx context.Context) (*plan.Plan, error) {
		return replan(ctx, plan.New(first.Command, first.Cluster, first.Cloud, first.TakenAt, nil, nil))
	}
	outdated, err := r.lock(ctx)
	if err != nil {
		r.abandon(ctx, first.Actions)
		return r.result, err
	}
	err = r.rounds(ctx, first, !outdated && (reviewed || !first.Removes()), replan)
	if ctx.Err() != nil {
		return r.result, errInterrupted
	}
	if err == nil {
		a.note("Checking again.")
		if r.result.After, err = replan(ctx, nil); err == nil {
			err = r.awaitControllers(ctx, replan)
		}
		if err == nil && r.failure() == nil {
			err = r.awaitEffects(ctx, first, replan)
		}
		if err != nil {
			err = fmt.Errorf("the actions ran, but checking again failed: %w", err)
		}
	}
	return r.result, cmp.Or(r.failure(), err)
}

var errInterrupted = errors.New("interrupted; run the same command again to finish")

func (r *run) rounds(ctx context.Context, current *plan.Plan, confirmed bool, replan Replan) error {
	for ; confirmed || len(current.Actions) > 0; confirmed = false {
		if ctx.Err() != nil {
			r.abandon(ctx, current.Actions)
			return errInterrupted
		}
		if !confirmed {
			r.note("Reading the cluster and the project again, to confirm each action.")
			fresh, err := replan(ctx, current)
			if err != nil {
				r.abandon(ctx, current.Actions)
				return fmt.Errorf("cannot judge the actions again, so they were not run: %w", err)
			}
			current = fresh
		}
		r.account(current)
		cut := slices.IndexFunc(current.Actions, func(step plan.Step) bool { return step.Round > 1 })
		if cut < 0 {
			cut = len(current.Actions)
		}
		tasks, err := tasksOf(current.Actions[:cut])
		if err != nil {
			return err
		}
		if err := r.execute(ctx, tasks); err != nil {
			return err
		}
		if current, err = r.rest(current, cut); err != nil {
			return err
		}
	}
	return nil
}

// rest is the plan from the action at cut on, with the IDs of what has been created.
func (r *run) rest(whole *plan.Plan, cut int) (*plan.Plan, error) {
	tasks, err := tasksOf(whole.Actions[cut:])
	if err != nil {
		return nil, err
	}
	steps := make([]plan.Step, len(tasks))
	for i, t := range tasks {
		if t.change, err = t.change.Resolve(r.created); err != nil {
			return nil, err
		}
		steps[i] = t.step
		steps[i].Action = t.change.Action
	}
	return plan.New(whole.Command, whole.Cluster, whole.Cloud, whole.TakenAt, steps, nil), nil
}

// account reports the reviewed actions that a fresh plan does not run.
func (r *run) account(fresh *plan.Plan) {
	for _, step := range fresh.Done {
		r.report(step, Already, "")
	}
	for _, dropped := range fresh.Dropped {
		r.report(dropped.Step, Dropped, dropped.Reason)
	}
	for _, held := range fresh.Withheld() {
		r.report(held.Step, Held, held.Reason)
	}
}

func (r *run) abandon(ctx context.Context, steps []plan.Step) {
	status := Skipped
	if ctx.Err() != nil {
		status = Interrupted
	}
	for _, step := range steps {
		r.result.Outcomes = append(r.result.Outcomes, Outcome{Step: step, Status: status, Detail: "it was not started"})
	}
}

func (r *run) failure() error {
	i := slices.IndexFunc(r.result.Outcomes, func(outcome Outcome) bool { return outcome.Status == Failed })
	if i < 0 {
		return nil
	}
	first, more := r.result.Outcomes[i], ""
	if failed := r.result.Count(Failed); failed > 1 {
		more = fmt.Sprintf(" (and %d more)", failed-1)
	}
	return fmt.Errorf("an action failed%s: %s: %s", more, first.Step, first.Detail)
}
