package watch

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/lease"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// cluster is what is remembered of one cluster. Only the cycle's goroutines use it, apart from its status.
type cluster struct {
	watcher *Watcher
	// name is the context, the Cluster as NAMESPACE/NAME, or in a pod the UID. It names the directory too.
	name string
	// label is what the log and the metrics call the cluster.
	label string
	// identity is nil until the cluster has been read.
	identity *identity
	// engine is kept, since it evaluates again only what has changed.
	engine     *policy.Engine
	connection *collect.Connection
	// session and result are those of this cycle's check, and nil if the check failed.
	session *pipeline.Session
	result  *policy.Result
	// previous and current hold the findings of the last two checks, as their signatures.
	previous, current map[string]bool
	// disruptive says, by signature, whether a repair needs that gate.
	disruptive map[string]bool

	findings   findings
	snapshots  snapshots
	chronicle  chronicle
	repairs    repairMemory
	podNetwork podNetwork
	lease      *lease.Lease
	publisher  publisher
	// warnings holds the latest warning of each topic.
	warnings map[string]string
	// skipped holds the rules of the latest check, and held the actions of the latest plan, that the log has named.
	skipped, held map[string]bool

	status status
}

// status is what the HTTP handlers show. It is copied under the watcher's mutex, and what it points at never changes.
type status struct {
	name string
	// clusterFlags send a command to the cluster.
	clusterFlags []command.Argument
	// report is nil until a check has succeeded. After a failure it is the last one, with every rule skipped.
	report *report.Report
	rules  []*policy.Rule
	// commands holds the next step for each finding, by fingerprint.
	commands map[string]string
	topology func() (*views.Topology, error)
	verdict  pipeline.Verdict
	err      error
	// whole is set if the latest check read every source. requestsFailed leaves out sources that were only refused.
	whole, requestsFailed bool
	lastWhole             time.Time
	took                  time.Duration
	runs, failures        int
	actions               map[apply.Status]int
	// waiting counts the held actions that only a person can release.
	waiting int
	// leads is nil without --apply.
	leads func() bool
}

func newCluster(w *Watcher, name string) *cluster {
	c := &cluster{watcher: w, name: name, findings: findings{}, warnings: map[string]string{}, label: cmp.Or(w.options.Name, name)}
	c.status = status{name: c.label, clusterFlags: w.options.flagsFor(name)}
	directory := w.options.Directory(name)
	c.snapshots = snapshots{directory: filepath.Join(directory, "snapshots"), most: w.options.History}
	if w.options.Apply {
		c.repairs.namespace = w.options.LeaseNamespace
		c.warn("memory", c.repairs.read(filepath.Join(directory, "repairs.json")))
		c.lease = lease.Start(w.options.LeaseNamespace, c.note)
		c.status.leads = c.lease.Held
	}
	if w.options.KeepJournals {
		c.chronicle.directory = directory
		c.warn("timeline", c.chronicle.read())
	}
	if w.options.Apply || w.options.KeepJournals {
		c.podNetwork.path = filepath.Join(directory, "pod-network.json")
		c.warn("pod network", c.podNetwork.read())
	}
	return c
}

// flagsFor names the context. A pod has none, so there the context is taken to be called as --name says.
func (o Options) flagsFor(name string) []command.Argument {
	switch {
	case o.CAPIFleet:
		return []command.Argument{command.Option("--capi-cluster", name)}
	case o.Members == nil:
		name = cmp.Or(o.Target.Context(), o.Name)
	}
	if name == "" {
		return nil
	}
	return []command.Argument{command.Option("--context", name)}
}

func (c *cluster) close() {
	if c.lease != nil {
		c.lease.Release()
	}
	if c.connection != nil {
		c.connection.Close()
	}
}

func (c *cluster) update(change func(*status)) {
	c.watcher.mutex.Lock()
	defer c.watcher.mutex.Unlock()
	change(&c.status)
}

// check evaluates a session that has just been read, or records why there is none.
func (c *cluster) check(ctx context.Context, s *pipeline.Session, err error, began time.Time) {
	c.previous, c.current, c.session, c.result = c.current, nil, nil, nil
	var result *policy.Result
	if err == nil {
		if err = c.confirmIdentity(s); err != nil {
			s.Connection.Close()
		}
	}
	if err == nil {
		c.use(s.Connection)
		c.engine = s.Engine
		if result, err = c.judge(ctx, s); err != nil {
			err = ownError{err}
		}
	}
	switch {
	case ctx.Err() != nil:
		return
	case err != nil:
		c.fail(err)
	default:
		c.session, c.result, c.current = s, result, signatures(result.Findings)
		c.accept(ctx, nil)
	}
	c.update(func(s *status) {
		if s.runs, s.took = s.runs+1, time.Since(began); !s.whole && !pipeline.IsDuplicate(err) {
			s.failures++
		}
	})
}

func (c *cluster) use(connection *collect.Connection) {
	if c.connection != nil {
		c.connection.Close()
	}
	c.connection = connection
}

// updateLease comes after the cycle's writes, since it may give the Lease up.
func (c *cluster) updateLease() {
	switch {
	case c.lease == nil || c.connection == nil:
	case c.session == nil:
		c.lease.Update(c.connection.Kube, lease.Nothing)
	case c.status.whole:
		c.lease.Update(c.connection.Kube, lease.Everything)
	default:
		c.lease.Update(c.connection.Kube, lease.Part)
	}
}

// fail keeps every finding, and shows every rule as skipped: nothing is known to be clean any more.
func (c *cluster) fail(err error) {
	// A check by hand would send a refused password again.
	if errors.Is(err, openstack.ErrPasswordHeldBack) || errors.Is(err, errAnotherCluster) {
		c.warn("read", ownErrorf("the check failed: %s", ownWords(err)))
	} else {
		c.warn("read", ownErrorf("the check failed: %s. For the details, run: %s", ownWords(err), c.status.checkCommand()))
	}
	c.update(func(s *status) {
		s.err, s.verdict, s.whole, s.requestsFailed = err, pipeline.Failed, false, true
		if s.report == nil {
			return
		}
		stale := *s.report
		stale.Skipped, stale.Summary.Skipped = nil, len(s.rules)
		stale.Summary.Checked, stale.Summary.NotApplicable = []string{}, []string{}
		for _, rule := range s.rules {
			stale.Skipped = append(stale.Skipped, policy.Skip{Rule: rule.Name, Reason: "the latest check failed: " + err.Error()})
		}
		s.report = &stale
	})
}

// accept makes the session's result the one that is shown. Repaired holds the findings that an apply has just acted on.
func (c *cluster) accept(ctx context.Context, repaired map[string]bool) {
	options, state, engine := c.watcher.options, c.session.State, c.session.Engine
	unread, failed := unreadSources(state, engine)
	c.logUnread(state, unread)
	c.logSkips(c.result.Skipped)

	shown, rules := *c.result, engine.Rules()
	if options.Apply {
		c.repairs.observe(c.result.Findings, c.findings, time.Now())
		c.warn("stops", c.repairs.share(ctx, c.connection.Kube, c.findings, c.lease.Held() && len(unread) == 0))
		c.warn("memory", c.repairs.write())
		rules = append(slices.Clone(rules), undoneRule)
		shown.Findings = slices.Concat(shown.Findings, c.repairs.stopped(c.result.Findings, engine.Run()))
	}
	changes := c.findings.update(&shown, state, engine, repaired)
	c.logFindings(changes, rules)
	c.publisher.remember(changes)
	changedObjects, err := c.snapshots.keep(state, len(changes) > 0)
	c.warn("snapshots", err)
	if c.status.report == nil && len(shown.Findings) == 0 && len(shown.Skipped)+len(unread) == 0 {
		options.Print(c.prefix() + "No problems found.")
	}

	verdict := pipeline.Judge(&shown, options.Repair.FailOn)
	if verdict == pipeline.Clean && len(unread) > 0 {
		verdict = pipeline.Unproven
	}
	// The picture is drawn only if someone asks for the page.
	session, result := c.session.With(state), c.result
	topology := sync.OnceValues(func() (*views.Topology, error) {
		return session.Topology(context.Background(), result, len(options.Repair.Plan.Rules) > 0)
	})
	commands := c.commands(ctx)
	c.update(func(s *status) {
		s.commands = commands
		s.report, s.rules, s.topology, s.verdict, s.err = report.New(state, &shown), rules, topology, verdict, nil
		if s.whole, s.requestsFailed = len(unread) == 0, failed; s.whole {
			s.lastWhole = time.Now()
		}
	})
	c.warn("timeline", c.writeTimeline(changedObjects, changes, len(unread) == 0))
}

// unreadSources leaves out the optional sources that a role from the first release may not read, and the probes, which watch never sends.
func unreadSources(state *snapshot.Snapshot, engine *policy.Engine) (unread []string, failed bool) {
	for _, name := range engine.Sources() {
		source := state.Source(name)
		if name == snapshot.ProbesSource {
			continue
		}
		if source.State == snapshot.Failed && !shapes.IsOnSymptom(name) || !source.State.Known() && !shapes.IsOptional(name) {
			unread, failed = append(unread, name), failed || source.State == snapshot.Failed
		}
	}
	return unread, failed
}
