// Package pipeline joins the stages: collect, evaluate, plan and apply. A target goes in, and a verdict comes out.
//
// Every command is a caller of this package. It knows no flags and writes to no stream.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// Options is what all targets of a Runner share.
type Options struct {
	// Config may be nil, which means the defaults.
	Config *config.Config
	// Policies are loaded in addition to the built-in ones and those of the config.
	Policies []string
	// RulesOnly saves the time of compiling the views, for a caller that queries none.
	RulesOnly bool
	// Timeout limits each step of reading or checking. Zero is no limit.
	Timeout time.Duration
	// Allow, if set, is told around each step how long it may be until the next one starts or ends.
	Allow func(time.Duration)
	// Warn, if set, is given each warning about the policies once. Another goroutine calls it.
	Warn func(warning string)
}

// Runner holds the policies, compiled once for any number of targets and runs. It is safe for concurrent use.
type Runner struct {
	config  *config.Config
	timeout time.Duration
	allow   func(time.Duration)
	catalog func() (*policy.Catalog, error)
	// hasPolicies is set if an organisation's policies are loaded.
	hasPolicies bool
}

// NewRunner starts to compile the policies in the background, so that the first target is read meanwhile.
func NewRunner(options Options) *Runner {
	cfg, loader := cmp.Or(options.Config, &config.Config{}), Loader(options.Timeout)
	loader.RulesOnly = options.RulesOnly
	r := &Runner{config: cfg, timeout: options.Timeout, hasPolicies: len(cfg.Policies)+len(options.Policies) > 0, allow: options.Allow}
	if r.allow == nil {
		r.allow = func(time.Duration) {}
	}
	r.catalog = sync.OnceValues(func() (*policy.Catalog, error) {
		catalog, err := loader.Load(cfg, options.Policies...)
		if err == nil && options.Warn != nil {
			for _, warning := range catalog.Warnings() {
				options.Warn(warning)
			}
		}
		return catalog, err
	})
	go func() { _, _ = r.catalog() }()
	return r
}

// Config returns the configuration, which is never nil.
func (r *Runner) Config() *config.Config { return r.config }

// Catalog waits until the policies are compiled.
func (r *Runner) Catalog() (*policy.Catalog, error) { return r.catalog() }

// extraLists waits for the policies only if a bundle among them may declare more. Whoever needs the policies reports their error.
func (r *Runner) extraLists() []config.Resource {
	if r.hasPolicies {
		if catalog, err := r.catalog(); err == nil {
			return catalog.Collect()
		}
	}
	return r.config.Collect
}

// Limit runs one step of reading or checking under the timeout.
func (r *Runner) Limit(ctx context.Context, step func(context.Context) error) error {
	if r.timeout == 0 {
		return step(ctx)
	}
	r.allow(r.timeout)
	defer r.allow(r.timeout)
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	err := step(ctx)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		return r.timedOut(err)
	}
	return err
}

func (r *Runner) timedOut(err error) error {
	return fmt.Errorf("gave up after %s (%w); raise --timeout", r.timeout, err)
}

// Request is what a caller needs of a session.
type Request struct {
	// Rules holds the choice of rules. The target's facts, grace period and claims are added to it.
	Rules policy.Options
	// Sources picks what to collect. Left out, it is what the chosen rules read. A nil result means everything.
	Sources func(*policy.Engine) []string
	// OrProject lets ForEach read the project alone, if the only cluster cannot be reached.
	OrProject bool
	// SharesEngines lets ForEach judge several members with one engine. It is for a caller that keeps no engine for a later run.
	SharesEngines bool
}

func (r Request) sources(engine *policy.Engine) []string {
	if r.Sources == nil {
		return engine.Sources()
	}
	return r.Sources(engine)
}

// Everything is the Request.Sources of a whole snapshot.
func Everything(*policy.Engine) []string { return nil }

// Open reads the target, unless the target is a snapshot already.
func (r *Runner) Open(ctx context.Context, target Target, request Request) (*Session, error) {
	s := &Session{Runner: r, Target: target, State: target.Snapshot}
	engine := sync.OnceValues(func() (*policy.Engine, error) { return r.Engine(target, request.Rules) })
	s.wanted = sync.OnceValues(func() ([]string, error) {
		compiled, err := engine()
		if err != nil {
			return nil, err
		}
		return request.sources(compiled), nil
	})
	var readErr, err error
	if target.Snapshot == nil {
		readErr = s.connectAndRead(ctx)
	} else {
		s.Connection = target.Connection
	}
	s.Engine, err = engine()
	if err := cmp.Or(err, readErr); err != nil {
		return nil, err
	}
	s.Engine = s.Engine.Suggesting(r.commandsFor(target, s.State.Cluster))
	s.addLogs(ctx)
	return s, nil
}

// Engine returns an engine that knows what the user and the config say about the target.
func (r *Runner) Engine(target Target, rules policy.Options) (*policy.Engine, error) {
	if target.Engine != nil {
		return target.Engine, nil
	}
	catalog, err := r.catalog()
	if err != nil {
		return nil, err
	}
	return catalog.Engine(target.EngineOptions(rules, r.config.For(target.Context())))
}

// ConnectOptions completes the target's way to connect with what the config says about one kubeconfig context.
func (r *Runner) ConnectOptions(target Target, kubeContext string) collect.Options {
	options, configured := target.Connect, r.config.For(kubeContext)
	// The config's region belongs to the config's cloud.
	if configured.Cloud != "" && options.Cloud != "" && options.Cloud != configured.Cloud {
		configured.Region = ""
	}
	options.Cloud, options.Region = cmp.Or(options.Cloud, configured.Cloud), cmp.Or(options.Region, configured.Region)
	if options.ManagementContext == "" && options.ManagementKubeconfig == "" {
		options.ManagementContext = configured.ManagementContext
	}
	// A flag adds to the config's peers, since a peer that is left out could lose a resource.
	options.PeerContexts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(options.PeerContexts, configured.Peers))))
	options.Kinds, options.Lists, options.OctaviaQuotas = nil, nil, r.config.OctaviaQuotas
	for _, extra := range r.extraLists() {
		if extra.Service != "" {
			options.Lists = append(options.Lists, collect.List{Service: extra.Service, Path: extra.Path, Key: extra.Key, Name: extra.Name})
		} else {
			options.Kinds = append(options.Kinds, collect.Kind{Group: extra.Group, Resource: extra.Resource})
		}
	}
	options.OnSource = target.Progress.source
	return options
}
