package pipeline

import (
	"context"
	"reflect"
	"runtime"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// A larger cluster's engine is not passed on. It would save little, and would hold two snapshots in memory at once.
const mostNodesToPassOn = 100

// seat is the right to judge one member of a fleet. It passes its engine from one member to the next,
// so that what alike clusters have in common is evaluated once.
type seat struct {
	engine *policy.Engine
	// facts are those that the engine was given. The config can give each cluster others.
	facts map[string]policy.Fact
}

// newSeats has a seat for each core. Judging takes a core and the memory of a whole snapshot, so more would gain nothing.
func newSeats() chan *seat {
	seats := make(chan *seat, runtime.GOMAXPROCS(0))
	for range cap(seats) {
		seats <- &seat{}
	}
	return seats
}

func (s *seat) open(ctx context.Context, r *Runner, target Target, request Request) (*Session, error) {
	if !request.SharesEngines {
		return r.Open(ctx, target, request)
	}
	facts := givenFacts(target.Facts, r.config.For(target.Context()))
	isSmall := len(target.Snapshot.Items("kubernetes.nodes")) <= mostNodesToPassOn
	if reflect.DeepEqual(facts, s.facts) {
		target.Engine = s.engine
	}
	session, err := r.Open(ctx, target, request)
	s.engine, s.facts = nil, facts
	if err == nil && isSmall {
		s.engine = session.Engine
	}
	return session, err
}
