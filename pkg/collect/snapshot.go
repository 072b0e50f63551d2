package collect

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect/internal/workload"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Snapshot reads the sources that wanted names; a nil function or a nil list means all.
// It calls wanted after starting on the lists that nearly every rule needs, so wanted may block while policies compile.
// A list that cannot be read is a state in the snapshot, not an error.
func (c *Connection) Snapshot(ctx context.Context, wanted func() ([]string, error)) (*snapshot.Snapshot, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := newRun(ctx, c)
	began := time.Now()
	s := snapshot.New(began)
	s.Cluster, s.Cloud = c.cluster, c.Cloud()

	r.start(func(src source) bool { return src.Is(shapes.Early) })
	isWanted, err := r.choose(wanted)
	if err != nil {
		return nil, err
	}
	r.start(func(src source) bool { return isWanted(src) && !src.Is(shapes.Owner) })
	// Members take a request for each pool, and own nothing, so they need not hold up the rest.
	r.wait(func(src source) bool { return src.inCloud() && src.Source != members })
	r.start(isWanted)
	s.Peers = r.readPeers(ctx)
	r.wait(func(source) bool { return true })

	for _, src := range c.sources {
		r.record(s, src.Source)
	}
	r.lookUp(ctx, s)
	r.doubtMissingServices(s)
	c.stampTime(s, began)
	r.doubtManagement(s)
	if ctx.Err() != nil {
		return nil, r.interrupted(ctx)
	}
	return s, nil
}

// run is the taking of one snapshot. Each source is read once, however many others build on it.
type run struct {
	*Connection
	results   map[string]*result
	workloads map[kube.Resource]func() ([]*workload.Workload, error)
	reporting sync.Mutex
}

type result struct {
	// get reads the source, or waits for it.
	get     func() (objects, error)
	started bool
}

func newRun(ctx context.Context, c *Connection) *run {
	r := &run{Connection: c, results: map[string]*result{}, workloads: map[kube.Resource]func() ([]*workload.Workload, error){}}
	for _, src := range c.sources {
		r.results[src.Source] = &result{get: sync.OnceValues(func() (objects, error) { return r.read(ctx, src) })}
	}
	for _, resource := range []kube.Resource{daemonSets, deployments} {
		r.workloads[resource] = sync.OnceValues(func() ([]*workload.Workload, error) { return listWorkloads(ctx, c.Kube, resource) })
	}
	return r
}

func (r *run) read(ctx context.Context, src source) (objects, error) {
	began := time.Now()
	var list objects
	var err error
	if src.inCloud() {
		list, err = r.readFromCloud(ctx, src)
	} else {
		list, err = src.read(ctx, r, src)
	}
	if err == nil {
		list, err = tidy(src.Source, list)
	}
	r.report(src.Source, err, began)
	return list, err
}

func (r *run) report(name string, err error, began time.Time) {
	if r.onSource == nil || errors.Is(err, context.Canceled) {
		return
	}
	took := time.Since(began)
	r.reporting.Lock()
	defer r.reporting.Unlock()
	r.onSource(name, stateOf(err), took)
}

func (r *run) choose(wanted func() ([]string, error)) (func(source) bool, error) {
	var names []string
	if wanted != nil {
		var err error
		if names, err = wanted(); err != nil {
			return nil, err
		}
	}
	if names == nil {
		return func(source) bool { return true }, nil
	}
	// Nodes show whether this is the right project. Services and PersistentVolumes show whether Octavia and Cinder can really be absent.
	names = append(slices.Clone(names), nodes)
	for _, src := range r.sources {
		if witness, has := witnesses[src.service()]; has && slices.Contains(names, src.Source) {
			names = append(names, witness.source)
		}
	}
	if slices.Contains(names, members) {
		names = append(names, pools)
	}
	return func(src source) bool { return slices.Contains(names, src.Source) }, nil
}

func (r *run) clientFor(src source) *kube.Client {
	if src.inManagement() {
		return r.Management
	}
	return r.Kube
}

// doubtManagement: a management cluster that the user named is meant to hold our Machines, so having none is not "no Machines".
func (r *run) doubtManagement(s *snapshot.Snapshot) {
	if r.Management == r.Kube || len(s.Items(nodes)) == 0 || !s.Source(machines).State.Known() {
		return
	}
	if len(clustersOf(views[machineView](s.Items(machines)), serverIDs(s.Items(nodes)))) == 0 {
		s.SetMissing(machines, snapshot.Failed, "the management cluster has no Machine for any of these Nodes; "+
			"correct or leave out --management-context and --management-kubeconfig")
	}
}

func (r *run) start(chosen func(source) bool) {
	for _, src := range r.sources {
		if result := r.results[src.Source]; chosen(src) && !result.started && (src.inCloud() || r.clientFor(src) != nil) {
			result.started = true
			inBackground(result.get)
		}
	}
}

func (r *run) wait(chosen func(source) bool) {
	for _, src := range r.sources {
		if result := r.results[src.Source]; chosen(src) && result.started {
			_, _ = result.get()
		}
	}
}

func (r *run) record(s *snapshot.Snapshot, name string) {
	if result := r.results[name]; result.started {
		list, err := result.get()
		store(s, name, list, err)
	} else {
		s.SetMissing(name, snapshot.NotCollected, "")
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

// absentError says that a cloud or cluster has no such thing at all.
type absentError string

func (e absentError) Error() string { return string(e) }

func stateOf(err error) snapshot.Source {
	if err == nil {
		return snapshot.Source{State: snapshot.Complete}
	}
	_, absent := errors.AsType[absentError](err)
	switch {
	case absent, errors.Is(err, kube.ErrNotServed):
		return snapshot.Source{State: snapshot.Absent, Detail: err.Error()}
	case httpapi.Status(err) != http.StatusForbidden:
		return snapshot.Source{State: snapshot.Failed, Detail: err.Error()}
	}
	detail := err.Error()
	// Kubernetes' own sentence names the user, the verb and the resource.
	if refusal, ok := errors.AsType[*httpapi.StatusError](err); ok && refusal.Type == "Forbidden" && refusal.Message != "" {
		detail = refusal.Message
	}
	return snapshot.Source{State: snapshot.Forbidden, Detail: detail}
}

func (r *run) interrupted(ctx context.Context) error {
	if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return context.Cause(ctx)
	}
	// Whatever was due after the slow sources failed too, and is not to blame.
	slow := map[bool][]string{}
	for _, src := range r.sources {
		if result := r.results[src.Source]; result.started {
			if _, err := result.get(); errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Cause(ctx)) {
				slow[src.Is(shapes.Owner)] = append(slow[src.Is(shapes.Owner)], src.Source)
			}
		}
	}
	what := "the snapshot"
	for _, late := range []bool{true, false} {
		if len(slow[late]) > 0 {
			what = strings.Join(slow[late], ", ")
		}
	}
	return fmt.Errorf("while reading %s: %w", what, ctx.Err())
}
