package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

const defaultRuleTimeout = 30 * time.Second

// Options chooses rules and says what the user knows.
type Options struct {
	// Rules holds names and globs; none means every enabled rule.
	Rules []string
	// Keep, if set, narrows that choice to the rules for which it is true.
	Keep func(*Rule) bool
	// Cluster holds the facts that the user gave, by the keys of lib.settings.cluster.
	Cluster map[string]Fact
	// Grace is how long something may be in transition. Zero means the default of 15 minutes.
	Grace time.Duration
	// NoGrace turns the grace period off, as `--grace 0s` does.
	NoGrace bool
	Claims  []string
	// Cleanup, if set, chooses the rules of `cleanup`, and is data.user.cleanup to them.
	Cleanup any
	// WholeLists has messages name every item of a list, as `-o wide` does.
	WholeLists bool
	// Timed, if set, is told how long each rule took.
	Timed func(rule string, took time.Duration)
}

// Engine evaluates a choice of rules. It is safe for concurrent use, one call at a time being served.
// It remembers its last snapshot, and for the next one evaluates only what read a change.
type Engine struct {
	*evaluator
	options Options
	rules   []*Rule
	fixable map[string]*Rule
	run     command.Run
}

// user is data.user.
type user struct {
	Cluster map[string]Fact                                  `json:"cluster,omitempty"`
	GraceNS *int64                                           `json:"grace_ns,omitempty"`
	Claims  []string                                         `json:"claims,omitempty"`
	Params  map[string]map[string]map[string]json.RawMessage `json:"params"`
	Cleanup any                                              `json:"cleanup,omitempty"`

	WholeLists bool `json:"whole_lists,omitempty"`
}

// Engine returns an engine for one run.
func (c *Catalog) Engine(options Options) (*Engine, error) {
	rules, err := c.choose(options)
	if err != nil {
		return nil, err
	}
	settings, err := toTerm(user{
		Cluster: options.Cluster, GraceNS: options.graceNS(), Claims: options.Claims,
		Params: c.paramValues(), Cleanup: options.Cleanup, WholeLists: options.WholeLists,
	})
	if err != nil {
		return nil, err
	}
	data := c.files.data.Copy()
	data.Insert(ast.StringTerm("user"), settings)
	fixable := map[string]*Rule{}
	for _, rule := range rules {
		fixable[rule.Name] = rule
	}
	return &Engine{options: options, rules: rules, fixable: fixable, evaluator: &evaluator{
		catalog: c,
		store:   inmem.NewFromASTObject(data),
		cells:   make([]cell, len(c.definitions.all)),
		timeout: cmp.Or(c.config.RuleTimeout.Duration, defaultRuleTimeout),
	}}, nil
}

// graceNS is nil where lib.settings is to use its default.
func (o Options) graceNS() *int64 {
	switch {
	case o.NoGrace:
		return new(int64(0))
	case o.Grace == 0:
		return nil
	}
	return new(o.Grace.Nanoseconds())
}

// With returns an engine on the same policies, for options that could be known only from the snapshot.
func (e *Engine) With(options Options) (*Engine, error) {
	other, err := e.catalog.Engine(options)
	if err != nil {
		return nil, err
	}
	return other.Suggesting(e.run), nil
}

// Suggesting returns the same engine, except that the commands which it suggests carry the flags of a run.
func (e *Engine) Suggesting(run command.Run) *Engine {
	same := *e
	same.run = run
	return &same
}

// Run completes and quotes the commands in the answer to a Query.
func (e *Engine) Run() command.Run { return e.run }

// Unfiltered returns the engine as it would be without Options.Rules, for judging what else a plan would break.
// It still fixes only what e does.
func (e *Engine) Unfiltered() *Engine {
	wide := *e
	wide.rules = slices.DeleteFunc(slices.Clone(e.catalog.rules), func(rule *Rule) bool {
		return !slices.Contains(e.rules, rule) && (!rule.Enabled || !rule.runsIn(e.options))
	})
	return &wide
}

// Rules returns the chosen rules, sorted by name.
func (e *Engine) Rules() []*Rule { return e.rules }

// Sources returns what the chosen rules, the guards and the given queries read.
func (e *Engine) Sources(queries ...string) []string {
	refs := slices.Clone(e.catalog.guards)
	for _, query := range queries {
		// Query reports a malformed one.
		if ref, err := ast.ParseRef(query); err == nil {
			refs = append(refs, ref)
		}
	}
	// These two show whether the credentials are for the right project.
	sources := e.catalog.reads.of(refs...).all.with("kubernetes.nodes", "openstack.servers").with(shapes.RestrictionsSource)
	for _, rule := range e.rules {
		sources = union(sources, rule.reads.under(e.options))
	}
	return sources.sorted()
}

// Fixes reports whether the finding's actions are to be planned.
func (e *Engine) Fixes(finding Finding) bool {
	switch rule := e.fixable[finding.Rule]; {
	case rule == nil:
		return false
	case rule.fix != nil:
		return *rule.fix
	default:
		return finding.Severity != Info || slices.Contains(e.options.Rules, rule.Name)
	}
}

func (c *Catalog) choose(options Options) ([]*Rule, error) {
	for _, pattern := range options.Rules {
		matched, err := c.Match(pattern)
		if err != nil {
			return nil, fmt.Errorf("--rule: %w", err)
		}
		if !slices.ContainsFunc(matched, func(rule *Rule) bool { return rule.chosenBy(options) }) {
			return nil, fmt.Errorf("--rule: every rule that %q matches is disabled or belongs to another command; see: %w", pattern, listRules)
		}
	}
	return slices.DeleteFunc(slices.Clone(c.rules), func(rule *Rule) bool { return !rule.chosenBy(options) }), nil
}

// chosenBy lets a flag that names a rule in full win over the config that disables it.
func (r *Rule) chosenBy(options Options) bool {
	if !r.runsIn(options) || options.Keep != nil && !options.Keep(r) {
		return false
	}
	if slices.Contains(options.Rules, r.Name) {
		return true
	}
	return r.Enabled && (len(options.Rules) == 0 || slices.ContainsFunc(options.Rules, func(pattern string) bool {
		return ruleMatcher(pattern)(r.Name)
	}))
}

func (r *Rule) runsIn(options Options) bool {
	if options.Cleanup != nil {
		return r.Cleanup != ""
	}
	return r.Cleanup != "only"
}

func (c *Catalog) paramValues() map[string]map[string]map[string]json.RawMessage {
	values := map[string]map[string]map[string]json.RawMessage{}
	for _, rule := range c.rules {
		keys := segments(rule.path)
		category, name := keys[1], keys[2]
		if values[category] == nil {
			values[category] = map[string]map[string]json.RawMessage{}
		}
		values[category][name] = map[string]json.RawMessage{}
		for key, param := range rule.Params {
			if param.Value != nil {
				values[category][name][key] = param.Value
			}
		}
	}
	return values
}
