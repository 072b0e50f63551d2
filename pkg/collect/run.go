package collect

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect/internal/workload"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/redact"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// run reads each source of a connection at most once, however many other sources build on it.
// In a fleet, the runs of several clusters take their results from one run of the project, and one of the management cluster.
type run struct {
	*Connection
	// cloud is the connection's OpenStack client, or in a fleet the one that read the project.
	cloud   *openstack.Client
	results map[string]*result
	budget  httpapi.Budget
	// down is why the cluster's own sources cannot be read.
	down error

	workloads          map[kube.Resource]func() ([]*workload.Workload, error)
	managementWarnings func() (objects, error)
	// hidden holds, for each service that can hide its lists from a token, the test for that.
	hidden map[openstack.Service]func() error
	// lookups holds a function for each ID that is read directly.
	lookups *sync.Map
}

type result struct {
	// get reads the source, or waits for it.
	get     func() (objects, error)
	started atomic.Bool
	// wanted is set in place of started for a source that waits for a symptom.
	wanted atomic.Bool
}

// sourceFilter chooses sources.
type sourceFilter func(source) bool

func everySource(source) bool { return true }

func newRun(ctx context.Context, c *Connection) *run {
	r := &run{
		Connection: c, cloud: c.OpenStack, results: map[string]*result{}, lookups: &sync.Map{},
		workloads: map[kube.Resource]func() ([]*workload.Workload, error){}, hidden: map[openstack.Service]func() error{},
	}
	for _, src := range c.sources {
		r.results[src.Source] = &result{get: tracked(ctx, r, func(ctx context.Context) (objects, error) { return r.read(ctx, src) })}
		if service := src.service(); src.inCloud() && r.hidden[service] == nil {
			r.hidden[service] = sync.OnceValue(func() error {
				ctx, cancel := halfTheTimeLeft(ctx)
				defer cancel()
				return r.checkListsAreShown(ctx, service)
			})
		}
	}
	for _, resource := range []kube.Resource{daemonSets, deployments} {
		r.workloads[resource] = tracked(ctx, r, func(ctx context.Context) ([]*workload.Workload, error) { return listWorkloads(ctx, c.Kube, resource) })
	}
	r.managementWarnings = tracked(ctx, r, func(ctx context.Context) (objects, error) { return clusterAPIWarnings(ctx, c.Management) })
	return r
}

// tracked returns a function that reads once, within its share of the run's time and memory.
func tracked[T any](ctx context.Context, r *run, read func(context.Context) (T, error)) func() (T, error) {
	return sync.OnceValues(func() (T, error) {
		ctx, cancel := halfTheTimeLeft(ctx)
		defer cancel()
		ctx, release := r.budget.Track(ctx)
		value, err := read(ctx)
		// What was over a limit stays counted, so that many endless lists soon end the run.
		if !errors.Is(err, httpapi.ErrOverLimit) {
			release()
		}
		return value, err
	})
}

// borrow takes some results from another run. It must come before those sources are started.
func (r *run) borrow(other *run, chosen sourceFilter) {
	for _, src := range r.sources {
		if shared := other.results[src.Source]; shared != nil && chosen(src) {
			r.results[src.Source].get = shared.get
		}
	}
}

func (r *run) read(ctx context.Context, src source) (list objects, err error) {
	began := time.Now()
	switch {
	case src.inCloud():
		list, err = r.readFromCloud(ctx, src)
	case r.down != nil && (r.Management == r.Kube || !src.inManagement() && src.Source != events):
		// Not wrapped: the cause is said once, in cluster.unreachable.
		err = errors.New("the cluster does not answer")
	default:
		list, err = src.read(ctx, r, src)
	}
	if err == nil {
		list, err = tidy(src.Source, list)
	}
	r.report(src.Source, err, began)
	return list, err
}

func (r *run) report(name string, err error, began time.Time) {
	if r.onSource != nil && !errors.Is(err, context.Canceled) {
		r.onSource(name, stateOf(err), time.Since(began))
	}
}

func (r *run) source(name string) source {
	return r.sources[slices.IndexFunc(r.sources, func(src source) bool { return src.Source == name })]
}

func (r *run) clientFor(src source) *kube.Client {
	if src.inManagement() {
		return r.Management
	}
	return r.Kube
}

func (r *run) start(chosen sourceFilter) {
	for _, src := range r.sources {
		hasOrigin := src.inCloud() || r.clientFor(src) != nil || r.down != nil && !src.inManagement()
		switch result := r.results[src.Source]; {
		case !chosen(src), !hasOrigin, src.Is(shapes.OnRequest):
		case src.Is(shapes.OnSymptom):
			result.wanted.Store(true)
		case !result.started.Swap(true):
			inBackground(result.get)
		}
	}
}

func (r *run) wait(chosen sourceFilter) {
	for _, src := range r.sources {
		if result := r.results[src.Source]; chosen(src) && result.started.Load() {
			_, _ = result.get()
		}
	}
}

// record waits for the chosen sources, and puts them in the snapshot.
func (r *run) record(s *snapshot.Snapshot, chosen sourceFilter) {
	for _, src := range r.sources {
		switch result := r.results[src.Source]; {
		case !chosen(src), src.Is(shapes.OnRequest | shapes.OnSymptom):
		case result.started.Load():
			list, err := result.get()
			store(s, src.Source, list, err)
		default:
			s.SetMissing(src.Source, snapshot.NotCollected, "")
		}
	}
}

func store(s *snapshot.Snapshot, name string, list objects, err error) {
	if err == nil {
		s.Set(name, list)
		return
	}
	outcome := stateOf(err)
	s.SetMissing(name, outcome.State, outcome.Detail)
}

// stateError is a failure whose reader knows which state it means.
type stateError struct {
	state  snapshot.State
	detail string
}

func (e stateError) Error() string { return e.detail }

func stateOf(err error) snapshot.Source {
	if err == nil {
		return snapshot.Source{State: snapshot.Complete}
	}
	outcome := snapshot.Source{State: snapshot.Failed, Detail: err.Error()}
	known, isKnown := errors.AsType[stateError](err)
	switch {
	case isKnown:
		outcome.State = known.state
	case errors.Is(err, kube.ErrNotServed):
		outcome.State = snapshot.Absent
	case httpapi.Status(err) == http.StatusForbidden:
		outcome.State = snapshot.Forbidden
		// Kubernetes' own sentence names the user, the verb and the resource.
		if refusal, _ := errors.AsType[*httpapi.StatusError](err); refusal.Type == "Forbidden" && refusal.Message != "" {
			outcome.Detail = refusal.Message
		}
	}
	outcome.Detail = redact.Mask(outcome.Detail)
	return outcome
}

// failure returns why the run gives no snapshot: its context has ended, or the replies were too large.
func (r *run) failure(ctx context.Context) error {
	if err := r.budget.Err(); err != nil {
		return fmt.Errorf("while reading %s: %w; check the addresses of these APIs, or tell their operator", r.failedWith(httpapi.ErrOverLimit), err)
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("while reading %s: %w", r.failedWith(context.DeadlineExceeded, context.Cause(ctx)), ctx.Err())
	}
	return context.Cause(ctx)
}

// failedWith names the sources that failed with one of the causes. The owners come last, so they are named only if nothing else failed.
func (r *run) failedWith(causes ...error) string {
	for _, owners := range []bool{false, true} {
		var names []string
		for _, src := range r.sources {
			result := r.results[src.Source]
			if !result.started.Load() || src.Is(shapes.Owner) != owners {
				continue
			}
			_, err := result.get()
			for _, cause := range causes {
				if errors.Is(err, cause) {
					names = append(names, src.Source)
					break
				}
			}
		}
		if len(names) > 0 {
			return listed(names)
		}
	}
	return "the snapshot"
}

func listed(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
