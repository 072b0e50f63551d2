// Package flow follows a value in compiled Rego back to where it was made: in the snapshot, in a data file or in a policy.
// It sees through functions and the library, where OPA's type checker gives up. What it cannot follow is unknown.
package flow

import (
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/schemagen"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy/internal/image"
)

// Past these limits a value is unknown, so that no policy takes long to load.
const (
	mostSteps = 500_000
	mostForms = 500
)

var (
	facts      = ast.MustParseRef("data.lib.facts")
	givenFacts = ast.MustParseRef("data.user.cluster")
)

// Analysis answers questions about one compiler's rules. It is not safe for concurrent use.
type Analysis struct {
	compiler  *ast.Compiler
	input     lazy
	data      lazy
	documents map[*ast.TreeNode]lazy
	scopes    map[*ast.Rule]*Scope
	// calls holds the calls of each function, by its path.
	calls map[string][]call
	steps int
}

type call struct {
	caller    *ast.Rule
	arguments []*ast.Term
}

// New takes a function's arguments from its calls in the given rules.
func New(compiler *ast.Compiler, input *schemagen.Schema, data ast.Object, rules []*ast.Rule) *Analysis {
	a := &Analysis{
		compiler: compiler, input: ofSchema(input),
		documents: map[*ast.TreeNode]lazy{}, scopes: map[*ast.Rule]*Scope{}, calls: map[string][]call{},
	}
	a.data = (&Scope{Analysis: a}).anyOf(ast.NewTerm(data))
	for _, rule := range rules {
		ast.WalkExprs(rule.Body, func(expr *ast.Expr) bool {
			if expr.IsCall() && expr.Operator().HasPrefix(ast.DefaultRootRef) {
				name := expr.Operator().String()
				a.calls[name] = append(a.calls[name], call{rule, expr.Operands()})
			}
			return false
		})
	}
	return a
}

// Scope returns the variables of a rule or of an `else` branch.
func (a *Analysis) Scope(rule *ast.Rule) *Scope {
	if a.scopes[rule] == nil {
		a.scopes[rule] = a.newScope(rule, func(position int) (value Value) {
			calls := a.calls[rule.Ref().String()]
			if len(calls) == 0 {
				return Value{unknown}
			}
			for _, c := range calls {
				value = value.or(a.Scope(c.caller).Of(c.arguments[position]))
			}
			return value
		})
	}
	return a.scopes[rule]
}

// document returns the rule or the data file that a reference goes through, and the keys below that.
func (a *Analysis) document(ref ast.Ref) (Value, ast.Ref) {
	if len(ref) > len(facts) && ref.HasPrefix(facts) {
		return Value{fact}, ref[len(facts)+1:]
	}
	if len(ref) >= len(givenFacts) && ref.HasPrefix(givenFacts) {
		return Value{{keys: just(text), members: just(fact)}}, ref[len(givenFacts):]
	}
	node := a.compiler.RuleTree
	for i, key := range ref {
		if node = node.Child(key.Value); node == nil {
			if _, fixed := key.Value.(ast.String); fixed && len(a.data().at(ref[1])) > 0 {
				return a.data(), ref[1:]
			}
			break
		}
		if len(node.Values) > 0 && len(node.Children) == 0 {
			if rules := node.Values; a.documents[node] == nil {
				a.documents[node] = once(func() Value { return a.results(rules, nil) })
			}
			return a.documents[node](), ref[i+1:]
		}
		if len(node.Values) > 0 {
			break
		}
	}
	return Value{unknown}, nil
}

// results returns what any of the rules of one path gives.
func (a *Analysis) results(rules []*ast.Rule, argument func(position int) Value) (value Value) {
	for _, rule := range image.Branches(rules) {
		if a.steps > mostSteps || argument == nil && len(rule.Head.Args) > 0 {
			return Value{unknown}
		}
		s, path := a.newScope(rule, argument), rule.Ref()
		var result lazy
		if rule.Head.RuleKind() == ast.MultiValue {
			result = just(&form{keys: s.anyOf(rule.Head.Key), members: s.anyOf(rule.Head.Key)})
		} else {
			result = s.anyOf(rule.Head.Value)
		}
		for i := len(path) - 1; i >= len(path.GroundPrefix()); i-- {
			result = just(&form{keys: s.anyOf(path[i]), members: result})
		}
		value = value.or(result())
	}
	return value
}
