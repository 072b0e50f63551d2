// Package watch runs the pipeline on a timer, for one cluster or a fleet. It judges nothing itself.
//
// Each cycle loads the policies again if they have changed, logs in, and checks every cluster. It then repairs what
// two checks in a row have found, and publishes the result. Between cycles it serves metrics and reports.
package watch

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
)

// Options says what to watch, and what may be written.
type Options struct {
	// Load reads the config and names the policies. It is called in every cycle.
	Load func() (pipeline.Options, error)
	// Target is the one cluster. If Members is set, Members lists a fleet in its place, in every cycle.
	Target  pipeline.Target
	Members func(context.Context, *pipeline.Runner) ([]pipeline.Member, error)
	// CAPIFleet says that the members are Cluster API's Clusters, and not contexts.
	CAPIFleet bool
	Shard     Shard
	// Name, if set, is what the log and the metrics call the one cluster.
	Name string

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
	// HideReports leaves the HTTP server with the metrics and the probes.
	HideReports bool

	Version string
	// Print is given each finding as it comes and goes, and Note everything else. Calls may come from several goroutines.
	Print, Note func(line string)
}

// Watcher holds what is known between cycles.
type Watcher struct {
	options   Options
	started   time.Time
	policies  policies
	projects  projects
	quotas    collect.QuotaCache
	passwords collect.Passwords

	// mutex guards what the HTTP handlers read: these fields, and each cluster's status.
	mutex    sync.Mutex
	clusters map[string]*cluster
	// reloadErr and listErr are set while the policies cannot be loaded again, and while the fleet cannot be listed whole.
	reloadErr, listErr error
	cycles             int
	// management is the address of a Cluster API fleet's management cluster, as first read.
	management string
}

// New loads the policies. A mistake in them is an error now; later, the last good ones stay.
func New(options Options) (*Watcher, error) {
	w := &Watcher{options: options, started: time.Now(), clusters: map[string]*cluster{}, projects: projects{}}
	w.passwords.LongLived = true
	w.pinContext()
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
	w.pinContext()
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
			c.updateLease()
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
	if err != nil {
		err = ownError{err}
	}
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
	var line string
	if err != nil {
		line, err = "warning: "+meaning+": "+ownWords(err), fmt.Errorf("%s: %w", meaning, err)
	}
	w.mutex.Lock()
	before := *field
	*field = err
	w.mutex.Unlock()
	if err != nil && (before == nil || before.Error() != err.Error()) {
		w.options.Note(line)
	}
}
