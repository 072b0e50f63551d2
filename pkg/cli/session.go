package cli

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

//go:embed demo.json
var demo []byte

// request is what a command needs of a session.
type request struct {
	// options holds the command's choice of rules. The shared flags are added to it.
	options policy.Options
	// sources picks what to collect. Left out, it is what the chosen rules read; a nil result is everything.
	sources func(*policy.Engine) []string
	// rulesOnly is for a command that queries no view, and so need not compile them.
	rulesOnly bool
	// cloudOnly does without a cluster.
	cloudOnly bool
	// capiCluster, as NAMESPACE/NAME, has cloudOnly read the Cluster API objects.
	capiCluster string
}

// session is a snapshot, the engine that judges it and, unless it came from a file, the way to take another.
type session struct {
	app    *app
	config *config.Config
	engine *policy.Engine
	state  *snapshot.Snapshot
	live   *live
}

// open reads the cluster and the cloud, or the file that stands in for them, while the policies compile.
func (a *app) open(ctx context.Context, req request) (*session, error) {
	if err := a.flags.validate(); err != nil {
		return nil, err
	}
	cfg, err := config.Load(a.flags.config)
	if err != nil {
		return nil, err
	}
	load := policy.Load
	if req.rulesOnly {
		load = policy.LoadRules
	}
	catalog := sync.OnceValues(func() (*policy.Catalog, error) { return load(cfg, a.flags.policies...) })
	go func() { _, _ = catalog() }()
	engineFor := func(kubeContext string) (*policy.Engine, error) {
		compiled, err := catalog()
		if err != nil {
			return nil, err
		}
		return compiled.Engine(a.engineOptions(req.options, cfg.For(kubeContext)))
	}

	s := &session{app: a, config: cfg}
	if !a.flags.offline() {
		return s, s.openLive(ctx, req, engineFor)
	}
	if s.state, err = a.readSnapshot(); err != nil {
		return nil, err
	}
	s.engine, err = engineFor(s.state.Cluster.Context)
	return s, err
}

func (a *app) engineOptions(options policy.Options, configured config.Cluster) policy.Options {
	facts := a.flags.facts(configured)
	maps.Copy(facts, options.Cluster)
	options.Cluster, options.Grace, options.Claims = facts, a.flags.grace, a.flags.claims
	options.Timed = func(rule string, took time.Duration) { a.timed("rule", rule, took) }
	return options
}

func (a *app) timed(what, name string, took time.Duration) {
	a.progress.count(what)
	if a.flags.verbosity > 0 {
		a.note("%-6s %-42s %8.1f ms", what, name, took.Seconds()*1000)
	}
}

func (a *app) readSnapshot() (*snapshot.Snapshot, error) {
	name, text, err := a.flags.snapshot, demo, error(nil)
	switch {
	case name == "-":
		name = "on standard input"
		text, err = textfile.ReadFrom(a.in, textfile.MaxDocument)
	case !a.flags.demo:
		text, err = textfile.Read(name, textfile.MaxDocument)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the snapshot %s: %w; give --snapshot a file written by: %s snapshot --out FILE", name, err, commandName)
	}
	state, err := snapshot.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("cannot read the snapshot %s: %w", name, err)
	}
	return state, nil
}

// limited runs one step of reading or checking under --timeout.
func (a *app) limited(ctx context.Context, step func(context.Context) error) error {
	if a.flags.timeout == 0 {
		return step(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, a.flags.timeout)
	defer cancel()
	err := step(ctx)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		return fmt.Errorf("gave up after %s (%w); raise --timeout", a.flags.timeout, err)
	}
	return err
}

// evaluate runs the chosen rules on the session's snapshot.
func (s *session) evaluate(ctx context.Context) (result *policy.Result, err error) {
	defer s.app.progress.show("Checking")()
	err = s.app.limited(ctx, func(ctx context.Context) error {
		result, err = s.engine.Evaluate(ctx, s.state)
		return err
	})
	return result, err
}
