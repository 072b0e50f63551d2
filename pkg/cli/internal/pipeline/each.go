package pipeline

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Visit is told of each member once, from several goroutines at a time. Either the session or the error is nil.
// A visit should keep what it needs and drop the session, which holds a whole snapshot.
type Visit func(member int, s *Session, err error)

// IsDuplicate reports whether a member's error only says that another member is the same cluster.
func IsDuplicate(err error) bool { return errors.Is(err, collect.ErrDuplicate) }

// mostLogins bounds how many members connect at once. The requests to each cloud have a bound of their own.
const mostLogins = 32

// stepsOfARead is the most steps, each under the timeout, that lie between two snapshots of a fleet.
const stepsOfARead = 6

// ForEach opens a session on each member. Each project is read once, and its clusters are each other's peers.
// A member that fails never stops the others. The error is one that all share, such as a mistake in a policy.
func (r *Runner) ForEach(ctx context.Context, members []Member, request Request, visit Visit) error {
	switch {
	case len(members) == 0:
		return nil
	case members[0].Alone():
		// Open reads while the policies compile.
		s, err := r.openOrProject(ctx, members[0].Target, request)
		visit(0, s, err)
		return nil
	}
	engine, err := r.Engine(members[0].Target, request.Rules)
	if err != nil {
		return err
	}
	idle := newWorkers()
	open := func(i int, connection *collect.Connection, state *snapshot.Snapshot, err error) {
		if err != nil {
			visit(i, nil, err)
			return
		}
		worker := <-idle
		defer func() { idle <- worker }()
		target := members[i].Target
		target.Connection, target.Snapshot = connection, state
		s, err := worker.open(ctx, r, target, request)
		visit(i, s, err)
	}
	var usable []int
	for i, member := range members {
		if member.Err != nil {
			visit(i, nil, member.Err)
		} else {
			usable = append(usable, i)
		}
	}
	if members[0].saved != nil {
		forEachSaved(members, usable, open)
	} else {
		r.forEachLive(ctx, members, usable, request.sources(engine), open)
	}
	return ctx.Err()
}

// opener makes a session of a member's snapshot, and visits it.
type opener func(member int, connection *collect.Connection, state *snapshot.Snapshot, err error)

func (r *Runner) forEachLive(ctx context.Context, members []Member, usable []int, sources []string, open opener) {
	connections := make([]*collect.Connection, len(members))
	var logins errgroup.Group
	logins.SetLimit(mostLogins)
	for _, i := range usable {
		logins.Go(func() error {
			target := members[i].Target
			if err := r.Limit(ctx, func(ctx context.Context) (err error) {
				connections[i], err = collect.Connect(ctx, r.ConnectOptions(target, target.Context()))
				return err
			}); err != nil {
				open(i, nil, nil, err)
			}
			return nil
		})
	}
	_ = logins.Wait()
	usable = slices.DeleteFunc(usable, func(i int) bool { return connections[i] == nil })
	connections = slices.DeleteFunc(connections, func(c *collect.Connection) bool { return c == nil })
	wanted := func() ([]string, error) { return sources, nil }
	r.allow(stepsOfARead * r.timeout)
	collect.Snapshots(ctx, connections, wanted, r.timeout, func(i int, state *snapshot.Snapshot, err error) {
		r.allow(stepsOfARead * r.timeout)
		if errors.Is(err, context.DeadlineExceeded) {
			err = r.timedOut(err)
		}
		open(usable[i], connections[i], state, err)
	})
}

// onEachCore is for work that holds a whole snapshot in memory.
func onEachCore() *errgroup.Group {
	group := &errgroup.Group{}
	group.SetLimit(runtime.GOMAXPROCS(0))
	return group
}
