package pipeline

import (
	"context"
	"reflect"
	"runtime"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// A larger cluster's engine is not passed on. It would save little, and would hold two snapshots in memory at once.
const mostNodesToPassOn = 100

// worker judges one member of a fleet at a time. It passes its engine from one member to the next,
// so that what alike clusters have in common is evaluated once.
type worker struct {
	engine *policy.Engine
	// facts are those that the engine was given. The config can give each cluster others.
	facts map[string]policy.Fact
}

// newWorkers has a worker for each core. Judging takes a core and the memory of a whole snapshot, so more would gain nothing.
func newWorkers() chan *worker {
	workers := make(chan *worker, runtime.GOMAXPROCS(0))
	for range cap(workers) {
		workers <- &worker{}
	}
	return workers
}

func (w *worker) open(ctx context.Context, r *Runner, target Target, request Request) (*Session, error) {
	if !request.SharesEngines {
		return r.Open(ctx, target, request)
	}
	facts := givenFacts(target.Facts, r.config.For(target.Context()))
	isSmall := len(target.Snapshot.Items("kubernetes.nodes")) <= mostNodesToPassOn
	if reflect.DeepEqual(facts, w.facts) {
		target.Engine = w.engine
	}
	session, err := r.Open(ctx, target, request)
	w.engine, w.facts = nil, facts
	if err == nil && isSmall {
		w.engine = session.Engine
	}
	return session, err
}
