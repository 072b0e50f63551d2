package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	var wanted sourceSet
	for i, o := range e.evaluateRules(ctx, state) {
		rule := e.rules[i]
		if o.mistake != nil {
			return nil, fmt.Errorf("rule %s (%s): %w", rule.Name, rule.Origin, o.mistake)
		}
		result.add(rule, o)
		findings = append(findings, o.findings...)
		if !o.notApplicable {
			wanted = union(wanted, rule.reads.under(e.options))
		}
	}
	result.Facts = e.facts(ctx, state)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if notice := unreadNotice(wanted, state); notice != "" {
		result.Notices = append(result.Notices, notice)
	}
	slices.SortStableFunc(findings, func(a, b linkedFinding) int { return cmp.Compare(a.Severity.Rank(), b.Severity.Rank()) })
	result.Notices = append(result.Notices, e.restrict(state, findings, result)...)
	withholdContradicted(findings)
	result.Findings = resolveCauses(findings)
	noteUnknownCauses(findings, result)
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
	if wanted := max(e.catalog.compiler.GetArity(ref), 0); wanted != len(arguments) {
		return fmt.Errorf("%s takes %d arguments, and the query has %d", query, wanted, len(arguments))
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
