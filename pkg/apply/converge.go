package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const (
	// maxWrites bounds the tries of one batch, and maxAccepted those that were accepted and did not last.
	maxWrites   = 10
	maxAccepted = 4
	// looksBeforeRecreating gives a creation whose reply was lost the time to show.
	looksBeforeRecreating = 4
)

var errReverted = errors.New("another writer may be reverting it")

// attempt is the state of bringing one target to what a batch wants.
type attempt struct {
	*run
	pending          []*task
	target           verbs.Object
	writes, accepted int
	// last is the outcome of the latest write.
	last error
}

// converge reads, writes what is missing, and reads again until the target shows it. No write is repeated
// without a read in between, and none counts until a read confirms it. Its error is the journal's.
func (r *run) converge(ctx context.Context, batch []*task) error {
	a := &attempt{run: r, pending: batch}
	for len(a.pending) > 0 {
		before := a.target
		if err := a.look(ctx); err != nil {
			return a.giveUp(ctx, err, true)
		}
		if a.writes > 0 && (a.last == nil || httpapi.MayHaveApplied(a.last)) && a.pending[0].change.MayHaveOverwritten(before, a.target) {
			r.warnOfLostWrite(a.pending[0].change.Target)
		}
		if err := a.sortOut(); err != nil || len(a.pending) == 0 {
			return err
		}
		if err := a.reasonToStop(ctx); err != nil {
			return a.giveUp(ctx, err, false)
		}
		if objection, err := a.objection(ctx); err != nil {
			return a.giveUp(ctx, err, false)
		} else if objection != "" {
			return r.finish(a.pending, ending{status: Held, detail: objection})
		}
		if err := r.begin(a.pending, a.target); err != nil {
			return err
		}
		switch a.write(ctx); {
		case a.last == nil && !a.pending[0].change.Observable():
			return r.finish(a.pending, ending{status: Done})
		case a.last == nil:
		case verbs.Retryable(a.last):
			r.sleep(ctx, a.writes, a.last)
		case len(a.pending) > 1 && httpapi.Status(a.last) != http.StatusForbidden:
			return r.oneByOne(ctx, a.pending)
		default:
			return a.giveUp(ctx, a.last, false)
		}
	}
	return nil
}

func (r *run) warnOfLostWrite(port snapshot.Ref) {
	warning := fmt.Sprintf("another write reached %s at the same moment as ours, and Neutron may have dropped it. "+
		"Look at the port's address pairs and security groups: %s", port, r.Commands.Line(command.New("openstack", "port", "show").On(port.ID)))
	if !slices.Contains(r.result.Warnings, warning) {
		r.result.Warnings = append(r.result.Warnings, warning)
		r.note("warning: " + warning)
	}
}

// oneByOne is for a batch that was refused whole, which one bad item is enough for.
func (r *run) oneByOne(ctx context.Context, batch []*task) error {
	for _, t := range batch {
		if err := r.converge(ctx, []*task{t}); err != nil {
			return err
		}
	}
	return nil
}

// look reads the target, and waits while it is busy. An interrupt ends the wait, but not a read.
func (a *attempt) look(ctx context.Context) error {
	first := a.pending[0]
	deadline := time.Now().Add(cmp.Or(a.Patience, 10*time.Minute))
	for polls := 1; ; polls++ {
		var err error
		if a.target, err = first.change.Read(context.WithoutCancel(ctx), a.Clients); err != nil {
			return err
		}
		awaitsCreation := first.change.Creates() && first.written && a.target.Gone()
		switch {
		case a.target.Busy == "" && (!awaitsCreation || polls >= looksBeforeRecreating):
			return nil
		case ctx.Err() != nil:
			return errInterrupted
		case time.Now().After(deadline):
			return fmt.Errorf("it is still %s; run the command again later, or ask the cloud's operator", a.target.Busy)
		case polls == 3 && a.target.Busy != "":
			a.note(fmt.Sprintf("%-12s   %s is %s", "waiting", first.step.Target, a.target.Busy))
		}
		a.sleep(ctx, min(polls, 4), nil)
	}
}

// sortOut finishes the tasks that the target shows as done, or that must not be written to it.
func (a *attempt) sortOut() error {
	var done, rest []*task
	for _, t := range a.pending {
		if t.change.Done(a.target) {
			done = append(done, t)
		} else if reason := t.change.Refusal(nil, a.target); reason == "" {
			rest = append(rest, t)
		} else if err := a.finish([]*task{t}, ending{status: Failed, detail: t.refusal(reason)}); err != nil {
			return err
		}
	}
	a.pending = rest
	return a.finish(done, ending{status: Done, created: a.target.ID()})
}

// refusal tells the user if the service had accepted a deletion, since the resource may then be damaged.
func (t *task) refusal(reason string) string {
	if t.accepted && t.change.Deletes() {
		return "OpenStack accepted the deletion, but the resource is still there and may have lost some of its parts: " + reason
	}
	return reason
}

func (a *attempt) reasonToStop(ctx context.Context) error {
	first := a.pending[0]
	switch {
	case first.change.Creates() && first.accepted && a.target.Gone():
		return errors.New("it was created, but no list shows it; run the command again")
	// A creation is two writes, and half of one is not left behind.
	case ctx.Err() != nil && (!first.change.Creates() || !first.written || a.target.Gone()):
		return errInterrupted
	case a.accepted >= maxAccepted && a.last == nil:
		return fmt.Errorf("the change was accepted %d times and did not last; %w", a.accepted, errReverted)
	case a.writes >= maxWrites:
		return fmt.Errorf("gave up after %d tries; run the command again later: %w", a.writes, cmp.Or(a.last, errors.New("it did not last")))
	}
	return a.exhausted[limitKey(first)]
}

// objection judges a deletion again, because the actions before it may have taken minutes. Deletions are never batched.
func (a *attempt) objection(ctx context.Context) (string, error) {
	first := a.pending[0]
	if a.reread == nil || !first.change.Deletes() || first.accepted {
		return "", nil
	}
	var objection string
	fresh, err := a.reread(ctx)
	if err == nil {
		objection, err = fresh.Objection(ctx, first.step)
	}
	if ctx.Err() != nil {
		return "", errInterrupted
	}
	if err != nil {
		return "", fmt.Errorf("the deletion could not be judged again, so it was not sent: %w", err)
	}
	return objection, nil
}

func limitKey(t *task) string { return t.change.Verb + " " + t.change.Target.Key() }

func (a *attempt) write(ctx context.Context) {
	changes := make([]verbs.Change, len(a.pending))
	for i, t := range a.pending {
		changes[i] = t.change
	}
	a.target.Written = a.pending[0].written
	a.last = verbs.Write(context.WithoutCancel(ctx), a.Clients, a.target, changes)
	a.writes++
	if a.last == nil {
		a.accepted++
	}
	for _, t := range a.pending {
		t.accepted = t.accepted || a.last == nil
		t.partial = t.partial || verbs.Partial(a.last)
		t.written = t.written || t.partial || a.last == nil || httpapi.MayHaveApplied(a.last)
	}
}

func (a *attempt) giveUp(ctx context.Context, err error, unsure bool) error {
	end := ending{status: Failed, detail: explain(err), unsure: unsure, created: a.target.ID(), err: err}
	if ctx.Err() != nil && errors.Is(err, errInterrupted) {
		end.status, end.detail = Interrupted, ""
	}
	if slices.Contains(limitErrors, httpapi.Type(err)) {
		a.exhausted[limitKey(a.pending[0])] = err
	}
	return a.finish(a.pending, end)
}

// sleep waits longer after each try, and at least as long as the server asks. Jitter parts two writers that collide.
func (r *run) sleep(ctx context.Context, tries int, cause error) {
	const longest = time.Minute
	wait := cmp.Or(r.Pause, defaultPause) << min(tries-1, 4)
	wait = wait/2 + rand.N(wait/2+1) //nolint:gosec // jitter needs no secrecy
	if refusal, ok := errors.AsType[*httpapi.StatusError](cause); ok {
		wait = max(wait, min(refusal.RetryAfter, longest))
	}
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
}
