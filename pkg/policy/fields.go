package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/schemagen"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy/internal/flow"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy/internal/image"
)

// valueCheck covers the type checker's blind spots: a function's argument, and a value from the library.
// It refuses only what it has traced to its origin, and has shown can never match.
type valueCheck struct {
	// knownFields holds every key of the schema, the policies and the data files.
	knownFields func() map[string]bool
	warnings    []string
	err         error
}

func (c *Catalog) checkValues(schema *schemagen.Schema) (warnings []string, err error) {
	var rules []*ast.Rule
	for _, name := range slices.Sorted(maps.Keys(c.files.own)) {
		if !isTest(name) {
			rules = append(rules, image.Branches(c.compiler.Modules[name].Rules)...)
		}
	}
	analysis := flow.New(c.compiler, schema, c.files.data, rules)
	check := &valueCheck{knownFields: sync.OnceValue(func() map[string]bool { return c.knownFields(schema) })}
	for _, rule := range rules {
		scope := analysis.Scope(rule)
		ast.WalkRefs(rule.Body, func(ref ast.Ref) bool {
			for i := 1; i < len(ref) && ast.BuiltinMap[ref.String()] == nil; i++ {
				check.field(scope, ref[:i], ref[i])
			}
			return false
		})
		ast.WalkExprs(rule.Body, func(expr *ast.Expr) bool {
			check.comparison(scope, expr)
			return false
		})
	}
	return slices.Compact(check.warnings), check.err
}

// field only warns of a field that another object has, because one function may be written for several kinds of object.
func (v *valueCheck) field(scope *flow.Scope, object ast.Ref, key *ast.Term) {
	text, fixed := key.Value.(ast.String)
	if !fixed || key.Location == nil || v.err != nil {
		return
	}
	value, name := scope.Of(ast.NewTerm(object)), string(text)
	fields, complete := value.Fields()
	isLocal := !ast.RootDocumentNames.Contains(object[0])
	switch {
	case complete && !slices.Contains(fields, name) && !v.knownFields()[name]:
		nearest, edits := names.Nearest(name, fields)
		hint := ""
		if len(fields) > 0 && edits <= min(2, len(name)/3) {
			hint = fmt.Sprintf("did you mean %q? ", nearest)
		}
		// A policy may ask for an optional key that its own data does not use yet.
		if hint != "" || value.InSchema() {
			v.err = fmt.Errorf("%s: the object has no field %q; %sIf it is not misspelt, read it with object.get(OBJECT, %[2]q, DEFAULT)", key.Location, name, hint)
		}
	case complete && !slices.Contains(fields, name) && value.InSchema():
		v.warnings = append(v.warnings, fmt.Sprintf("%s reads the field %q, which no object that gets there has. If your cloud adds the field, read it with object.get(OBJECT, %[2]q, DEFAULT).", key.Location, name))
	case isLocal && value.IsUnknown() && len(name) > 5 && !v.knownFields()[name]:
		if nearest, edits := names.Nearest(name, slices.Sorted(maps.Keys(v.knownFields()))); edits <= 1 {
			v.warnings = append(v.warnings, fmt.Sprintf("%s reads the field %q; did you mean %q? If not, read it with object.get(OBJECT, %[2]q, DEFAULT).", key.Location, name, nearest))
		}
	}
}

// comparison refuses to compare a whole fact with a string, which gives the same answer for every cluster.
func (v *valueCheck) comparison(scope *flow.Scope, expr *ast.Expr) {
	if !expr.IsCall() {
		return
	}
	mistaken := false
	switch operands := expr.Operands(); expr.Operator().String() {
	case ast.Equality.Name, ast.Equal.Name, ast.NotEqual.Name:
		a, b := scope.Of(operands[0]), scope.Of(operands[1])
		mistaken = a.IsFact() && b.IsText() || b.IsFact() && a.IsText()
	case ast.Member.Name:
		mistaken = scope.Of(operands[0]).IsFact() && scope.Of(operands[1]).Members().IsText()
	}
	if mistaken {
		v.err = cmp.Or(v.err, fmt.Errorf("%s: a fact is an object {value, origin}, so it never equals a string; compare its value, as in facts.firewall.value == \"ovn\"", expr.Location))
	}
}

func (c *Catalog) knownFields(schema *schemagen.Schema) map[string]bool {
	known := map[string]bool{}
	var addSchema func(*schemagen.Schema)
	addSchema = func(schema *schemagen.Schema) {
		for key, member := range schema.Properties {
			known[key] = true
			addSchema(member)
		}
		for _, inner := range append([]*schemagen.Schema{schema.Items, schema.AdditionalProperties}, schema.AnyOf...) {
			if inner != nil {
				addSchema(inner)
			}
		}
	}
	addSchema(schema)

	addKeys := func(term *ast.Term) bool {
		if object, ok := term.Value.(ast.Object); ok {
			for _, key := range object.Keys() {
				if text, ok := key.Value.(ast.String); ok {
					known[string(text)] = true
				}
			}
		}
		return false
	}
	ast.WalkTerms(ast.NewTerm(c.files.data), addKeys)
	for _, module := range c.files.modules {
		ast.WalkTerms(module, addKeys)
	}
	return known
}
