package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	result := &Result{Findings: []Finding{}, Skipped: []Skip{}}
	for i, rule := range e.rules {
		// Categories share few results of functions, which at 5,000 nodes take a fifth of the memory.
		if i > 0 && path.Dir(rule.Name) != path.Dir(e.rules[i-1].Name) {
			e.cache.forgetCalls()
		}
		start := time.Now()
		if err := e.evaluateRule(ctx, rule, state, result); err != nil {
			return nil, fmt.Errorf("rule %s (%s): %w", rule.Name, rule.Origin, err)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if e.options.Timed != nil {
			e.options.Timed(rule.Name, time.Since(start))
		}
	}
	result.Facts = e.facts(ctx, state)
	result.Notices = waive(e.catalog.config.Waivers, result, state.TakenAt)
	slices.SortStableFunc(result.Findings, func(a, b Finding) int { return cmp.Compare(a.Severity.Rank(), b.Severity.Rank()) })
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
	ref := ast.MustParseRef(query)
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

// evaluateRule adds the rule's outcome to the result. Its error is a mistake that the rule's author must mend.
func (e *Engine) evaluateRule(ctx context.Context, rule *Rule, state *snapshot.Snapshot, result *Result) error {
	skip := func(reasons ...string) {
		for _, reason := range reasons {
			result.Skipped = append(result.Skipped, Skip{Rule: rule.Name, Reason: reason})
		}
	}
	if e.notApplicable(ctx, rule, state) {
		result.NotApplicable = append(result.NotApplicable, rule.Name)
		return nil
	}
	if reason := rule.reads.needed.unknown(state); reason != "" {
		skip(reason)
		return nil
	}
	var reasons []string
	raw, err := e.value(ctx, child(rule.path, "findings"))
	if err == nil {
		err = e.decode(ctx, child(rule.path, "skipped"), &reasons)
	}
	if err != nil {
		skip("the rule failed: " + err.Error())
		return nil //nolint:nilerr // the skip reports it
	}
	findings, err := rule.readFindings(raw, state)
	if err != nil && rule.Origin == builtInOrigin {
		// Users cannot mend a built-in rule, and still need the others.
		skip("the rule failed: " + err.Error())
		return nil
	}
	result.Findings = append(result.Findings, findings...)
	if skip(reasons...); len(reasons) == 0 {
		result.Checked = append(result.Checked, rule.Name)
	}
	return err
}

func (e *Engine) notApplicable(ctx context.Context, rule *Rule, state *snapshot.Snapshot) bool {
	if slices.ContainsFunc(rule.Requires, func(source string) bool { return state.Source(source).State == snapshot.Absent }) {
		return true
	}
	ref := child(rule.path, "not_applicable")
	reads := e.catalog.reads.of(ref)
	if rule.Origin != builtInOrigin {
		reads.needed = reads.strict
	}
	var declared bool
	return reads.needed.unknown(state) == "" && e.decode(ctx, ref, &declared) == nil && declared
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
