// Package watch runs the pipeline on a timer, for one cluster or a fleet. It judges nothing itself.
//
// Each cycle loads the policies again if they have changed, logs in, and checks every cluster. It then repairs what
// two checks in a row have found, and publishes the result. Between cycles it serves metrics and reports.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// Options says what to watch, and what may be written.
type Options struct {
	// Load reads the config and names the policies. It is called in every cycle.
	Load func() (pipeline.Options, error)
	// Target is the one cluster. If Members is set, Members lists a fleet in its place, in every cycle.
	Target  pipeline.Target
	Members func(context.Context, *pipeline.Runner) ([]pipeline.Member, error)
	Shard   Shard

	Interval time.Duration
	// Repair holds the choice of rules. The rest of it matters only with Apply.
	Repair pipeline.RepairOptions
	Apply  bool
	// LeaseNamespace is where each cluster has the Lease that lets one process write.
	LeaseNamespace string

	// Directory gives the place of a cluster's files. Journals go below it if KeepJournals is set,
	// and otherwise with the user's other journals.
	Directory    func(cluster string) string
	KeepJournals bool
	// History is how many snapshots to keep there for each cluster.
	History int

	PublishEvents, PublishReports bool

	Version string
	// Print is given each finding as it comes and goes, and Note everything else. Calls may come from several goroutines.
	Print, Note func(line string)
}

// Watcher holds what is known between cycles.
type Watcher struct {
	options  Options
	started  time.Time
	policies policies
	projects projects
	quotas   collect.QuotaCache

	// mutex guards what the HTTP handlers read: these fields, and each cluster's status.
	mutex    sync.Mutex
	clusters map[string]*cluster
	// reloadErr and listErr are set while the policies cannot be loaded again, and while the fleet cannot be listed whole.
	reloadErr, listErr error
	cycles             int
}

// New loads the policies. A mistake in them is an error now; later, the last good ones stay.
func New(options Options) (*Watcher, error) {
	w := &Watcher{options: options, started: time.Now(), clusters: map[string]*cluster{}, projects: projects{}}
	_, err := w.policies.load(options)
	return w, err
}

// Run repeats Cycle until the context ends. A write that is under way is finished first.
func (w *Watcher) Run(ctx context.Context) {
	defer w.Close()
	for failures := 0; ctx.Err() == nil; {
		began := time.Now()
		if failures++; w.Cycle(ctx) {
			failures = 0
		}
		select {
		case <-time.After(pause(w.options.Interval, time.Since(began), failures)):
		case <-ctx.Done():
		}
	}
}

// longestBackoff bounds how late a cloud's recovery is noticed, unless the interval itself is longer.
const longestBackoff = 5 * time.Minute

// pause doubles the interval after each further failure, up to four times. Jitter keeps many watchers out of step.
func pause(interval, took time.Duration, failures int) time.Duration {
	period := max(interval, min(interval<<min(max(failures-1, 0), 2), longestBackoff))
	period += time.Duration((rand.Float64() - 0.5) * 0.2 * float64(period)) //nolint:gosec // jitter needs no secrecy
	// A cycle that is slower than the interval still leaves the APIs some rest.
	return max(period-took, period/4)
}

// Close gives up the Leases, so that another replica takes over at once.
func (w *Watcher) Close() {
	var closing sync.WaitGroup
	for _, c := range w.sorted() {
		closing.Go(c.close)
	}
	closing.Wait()
}

// Cycle checks every cluster once. It reports false if requests failed for all of them, which is a reason to ask less often.
func (w *Watcher) Cycle(ctx context.Context) bool {
	w.reload()
	if w.options.Members == nil {
		w.checkOne(ctx)
	} else {
		w.checkFleet(ctx)
	}
	clusters, deletions := w.sorted(), 0
	// Repairs take turns, so that the deletions of a whole fleet count towards --max-deletes.
	for _, c := range clusters {
		if w.options.Apply && ctx.Err() == nil {
			deletions += c.repair(ctx, deletions)
		}
		if ctx.Err() == nil {
			c.publish(ctx)
		}
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.cycles++
	if len(clusters) == 0 {
		return w.listErr == nil
	}
	return slices.ContainsFunc(clusters, func(c *cluster) bool { return !c.status.requestsFailed })
}

func (w *Watcher) reload() {
	changed, err := w.policies.load(w.options)
	w.setError(&w.reloadErr, err, "The new config or policies cannot be loaded, so the last good ones stay")
	if changed {
		w.options.Note("Loaded the changed config and policies.")
		for _, c := range w.sorted() {
			c.engine, c.current = nil, nil
		}
	}
}

// setError tells of an error once, however many cycles it lasts.
func (w *Watcher) setError(field *error, err error, meaning string) {
	if err != nil {
		err = fmt.Errorf("%s: %w", meaning, err)
	}
	w.mutex.Lock()
	before := *field
	*field = err
	w.mutex.Unlock()
	if err != nil && (before == nil || before.Error() != err.Error()) {
		w.options.Note("warning: " + err.Error())
	}
}

// request reads everything for a history, since `diff` may later run other rules on it.
func (o Options) request() pipeline.Request {
	request := o.Repair.Request()
	forPlans := request.Sources
	request.Sources = func(engine *policy.Engine) []string {
		switch {
		case o.History > 0:
			return pipeline.Everything(engine)
		case o.Apply:
			return slices.Concat(forPlans(engine), pipeline.TopologySources(engine))
		}
		return pipeline.TopologySources(engine)
	}
	return request
}

func (w *Watcher) checkOne(ctx context.Context) {
	began, target := time.Now(), w.options.Target
	target.Connect.QuotaCache = &w.quotas
	var known *cluster
	if all := w.sorted(); len(all) > 0 {
		known, target.Engine = all[0], all[0].engine
	}
	name := target.Context()
	if known != nil && name != "" && name != known.name {
		// The kubeconfig has another current context, which may have other settings in the config.
		target.Engine = nil
	}
	s, err := w.policies.runner.Open(ctx, target, w.options.request())
	// Inside a pod there is no context, and the cluster's UID is known only after a read.
	if err == nil {
		name = cmp.Or(name, s.State.Cluster.UID)
	} else if known != nil {
		name = cmp.Or(name, known.name)
	}
	name = cmp.Or(name, "cluster")
	w.keepOnly([]string{name})[name].check(ctx, s, err, began)
}

func (w *Watcher) checkFleet(ctx context.Context) {
	began, runner := time.Now(), w.policies.runner
	members, err := w.options.Members(ctx, runner)
	if ctx.Err() != nil {
		return
	}
	w.setError(&w.listErr, err, "The fleet cannot be listed whole")
	if err != nil && members == nil {
		for _, c := range w.sorted() {
			c.check(ctx, nil, err, began)
		}
		return
	}
	members = w.projects.share(ctx, runner, members, w.options.Shard)
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.Name
	}
	clusters := w.keepOnly(names)
	for i, member := range members {
		members[i].Target.Engine = clusters[member.Name].engine
		members[i].Target.Connect.QuotaCache = &w.quotas
	}
	visited := make([]bool, len(members))
	err = runner.ForEach(ctx, members, w.options.request(), func(i int, s *pipeline.Session, err error) {
		visited[i] = true
		clusters[names[i]].check(ctx, s, err, began)
	})
	for i, name := range names {
		if !visited[i] {
			clusters[name].check(ctx, nil, cmp.Or(err, errors.New("it was not read")), began)
		}
	}
}

// keepOnly adds the clusters that are new, and forgets those that have left.
func (w *Watcher) keepOnly(names []string) map[string]*cluster {
	kept := map[string]*cluster{}
	for _, name := range names {
		if kept[name] = w.clusters[name]; kept[name] == nil {
			kept[name] = newCluster(w, name)
		}
	}
	before := w.sorted()
	w.mutex.Lock()
	w.clusters = kept
	w.mutex.Unlock()
	for _, c := range before {
		if kept[c.name] == nil {
			c.note("It is no longer watched.")
			c.close()
		}
	}
	return kept
}

// sorted is for the goroutine that runs the cycles, and for callers that hold the mutex.
func (w *Watcher) sorted() []*cluster {
	return slices.SortedFunc(maps.Values(w.clusters), func(a, b *cluster) int { return cmp.Compare(a.name, b.name) })
}
