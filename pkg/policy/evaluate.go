package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

var (
	preflight = ast.MustParseRef("data.lib.preflight.stop")
	factsPath = ast.MustParseRef("data.lib.facts")
)

// Evaluate runs the chosen rules. A rule that cannot run is skipped, and the others still run.
func (e *Engine) Evaluate(ctx context.Context, state *snapshot.Snapshot) (*Result, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err := e.begin(ctx, state); err != nil {
		return nil, err
	}
	result := &Result{Skipped: []Skip{}}
	var findings []linkedFinding
	wanted := sourceSet{}
	for i, rule := range e.rules {
		// Categories share few results of functions, which at 5,000 nodes take a fifth of the memory.
		if i > 0 && path.Dir(rule.Name) != path.Dir(e.rules[i-1].Name) {
			e.cache.forgetCalls()
		}
		start := time.Now()
		outcome := e.evaluateRule(ctx, rule, state)
		if outcome.mistake != nil {
			return nil, fmt.Errorf("rule %s (%s): %w", rule.Name, rule.Origin, outcome.mistake)
		}
		result.add(rule, outcome)
		findings = append(findings, outcome.findings...)
		if !outcome.notApplicable {
			maps.Copy(wanted, rule.reads.all)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if e.options.Timed != nil {
			e.options.Timed(rule.Name, time.Since(start))
		}
	}
	result.Facts = e.facts(ctx, state)
	if notice := unreadNotice(wanted, state); notice != "" {
		result.Notices = append(result.Notices, notice)
	}
	result.Notices = append(result.Notices, waive(e.catalog.config.WaiversFor(state.Cluster.Context), findings, result, state.TakenAt)...)
	slices.SortStableFunc(findings, func(a, b linkedFinding) int { return cmp.Compare(a.Severity.Rank(), b.Severity.Rank()) })
	result.Findings = resolveCauses(findings)
	return result, nil
}

// Preflight fails if the snapshot's two sides do not belong together. Evaluate and Query do so too.
func (e *Engine) Preflight(ctx context.Context, state *snapshot.Snapshot) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.begin(ctx, state)
}

// Query decodes a document, such as "data.views.nodes.rows", into out. With an argument, the document is a function's result.
func (e *Engine) Query(ctx context.Context, state *snapshot.Snapshot, query string, argument, out any) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	ref, err := ast.ParseRef(query)
	if err != nil || !ref.HasPrefix(ast.DefaultRootRef) || !ref.IsGround() {
		return fmt.Errorf("the query %q is not the path of a document; write it like data.views.nodes.server", query)
	}
	if err := e.begin(ctx, state); err != nil {
		return err
	}
	if reason := e.catalog.reads.of(ref).needed.unknown(state); reason != "" {
		return &UnknownError{Reason: reason}
	}
	var arguments []*ast.Term
	if argument != nil {
		term, err := toTerm(argument)
		if err != nil {
			return err
		}
		arguments = append(arguments, term)
	}
	term, err := e.value(ctx, ref, arguments...)
	if err != nil {
		return fmt.Errorf("%s: %w", query, err)
	}
	if term == nil {
		return fmt.Errorf("%s is undefined", query)
	}
	return fromTerm(term, out)
}

// UnknownError is Query's error when the answer hangs on a source that was not read.
type UnknownError struct{ Reason string }

func (e *UnknownError) Error() string { return "the answer is unknown: " + e.Reason }

func (e *Engine) begin(ctx context.Context, state *snapshot.Snapshot) error {
	if err := e.use(state); err != nil {
		return err
	}
	if e.catalog.reads.of(preflight).needed.unknown(state) != "" {
		return nil
	}
	var reasons []string
	if err := e.decode(ctx, preflight, &reasons); err != nil {
		return fmt.Errorf("cannot match the cluster to the project: %w", err)
	}
	if len(reasons) > 0 {
		return errors.New(reasons[0])
	}
	return nil
}

// outcome is what one rule makes of a snapshot.
type outcome struct {
	findings       []linkedFinding
	skips, notices []string
	notApplicable  bool
	// mistake is an error that only the rule's author can correct.
	mistake error
}

func (r *Result) add(rule *Rule, o outcome) {
	for _, reason := range o.skips {
		r.Skipped = append(r.Skipped, Skip{Rule: rule.Name, Reason: reason})
	}
	for _, notice := range o.notices {
		if !slices.Contains(r.Notices, notice) {
			r.Notices = append(r.Notices, notice)
		}
	}
	if o.notApplicable {
		r.NotApplicable = append(r.NotApplicable, rule.Name)
	} else if len(o.skips) == 0 {
		r.Checked = append(r.Checked, rule.Name)
	}
}

func (e *Engine) evaluateRule(ctx context.Context, rule *Rule, state *snapshot.Snapshot) outcome {
	if slices.ContainsFunc(rule.Requires, func(source string) bool { return state.Source(source).State == snapshot.Absent }) {
		return outcome{notApplicable: true}
	}
	o := e.judge(ctx, rule, state)
	if ref := child(rule.path, "notices"); e.canRead(rule, ref, state) {
		if err := e.decode(ctx, ref, &o.notices); err != nil {
			o.notices = []string{fmt.Sprintf("The notices of the rule %s are missing: %v", rule.Name, err)}
		}
	}
	return o
}

func (e *Engine) judge(ctx context.Context, rule *Rule, state *snapshot.Snapshot) outcome {
	var o outcome
	if ref := child(rule.path, "not_applicable"); e.canRead(rule, ref, state) && e.decode(ctx, ref, &o.notApplicable) == nil && o.notApplicable {
		return o
	}
	if reason := rule.reads.needed.unknown(state); reason != "" {
		return outcome{skips: []string{reason}}
	}
	raw, err := e.value(ctx, child(rule.path, "findings"))
	if err == nil {
		err = e.decode(ctx, child(rule.path, "skipped"), &o.skips)
	}
	if err == nil {
		o.findings, err = rule.readFindings(raw, state)
		// Users cannot correct a built-in rule, and still need the others.
		if err != nil && rule.Origin != builtInOrigin {
			return outcome{mistake: err}
		}
	}
	if err != nil {
		return outcome{skips: []string{"the rule failed: " + err.Error()}}
	}
	return o
}

// canRead reports whether one of a rule's documents has the sources that it needs.
func (e *Engine) canRead(rule *Rule, ref ast.Ref, state *snapshot.Snapshot) bool {
	reads := e.catalog.reads.of(ref)
	if rule.Origin != builtInOrigin {
		return reads.strict.unknown(state) == ""
	}
	return reads.needed.unknown(state) == ""
}

// facts leaves out what cannot be known. A rule that needs such a fact says so itself.
func (e *Engine) facts(ctx context.Context, state *snapshot.Snapshot) map[string]Fact {
	facts := map[string]Fact{}
	for _, rule := range e.catalog.compiler.GetRulesWithPrefix(factsPath) {
		name := rule.Head.Ref()[0].String()
		ref := child(factsPath, name)
		if strings.HasPrefix(name, "_") || len(rule.Head.Args) > 0 || e.catalog.reads.of(ref).needed.unknown(state) != "" {
			continue
		}
		var fact Fact
		if e.decode(ctx, ref, &fact) == nil && fact.Origin != "" {
			facts[name] = fact
		}
	}
	return facts
}
