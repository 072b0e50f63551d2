package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
)

func describeCompileErrors(errs ast.Errors) error {
	lines := []string{"a policy does not compile:"}
	for _, err := range errs {
		lines = append(lines, strings.ReplaceAll(describeCompileError(err), "\n", "\n  "))
	}
	return errors.New(strings.Join(slices.Compact(lines), "\n  "))
}

func describeCompileError(err *ast.Error) string {
	if detail, ok := err.Details.(*ast.RefErrInvalidDetail); ok && detail.Pos < len(detail.Ref) {
		if field, ok := detail.Ref[detail.Pos].Value.(ast.String); ok && len(detail.OneOf) > 0 {
			advice := names.Suggest(string(field), texts(detail.OneOf), "docs/schemas/snapshot.json lists the fields")
			if detail.Ref[:detail.Pos].String() == "input.kubernetes" {
				advice += " (other kinds need `collect:` in the config file)"
			}
			return fmt.Sprintf("%s: there is no field %s; %s", err.Location, field, advice)
		}
	}
	function, undefined := strings.CutPrefix(err.Message, "undefined function ")
	if _, stock := ast.BuiltinMap[function]; undefined && stock {
		return fmt.Sprintf("%s: %s is not available, since policies have no network, environment or clock; the snapshot's time is data.lib.lifecycle.now_ns",
			err.Location, function)
	}
	return err.Error()
}

func texts(values []ast.Value) []string {
	var found []string
	for _, value := range values {
		if text, ok := value.(ast.String); ok {
			found = append(found, string(text))
		}
	}
	return found
}

// checkReferences refuses a path under `data` that leads nowhere. Rego would take it as undefined, and the rule would pass.
func (c *Catalog) checkReferences() error {
	var err error
	for _, name := range slices.Sorted(maps.Keys(c.files.own)) {
		if isTest(name) {
			continue
		}
		for _, rule := range c.compiler.Modules[name].Rules {
			ast.WalkTerms(rule, func(term *ast.Term) bool {
				if ref, ok := term.Value.(ast.Ref); ok && err == nil && ref.HasPrefix(ast.DefaultRootRef) {
					if err = c.resolve(segments(ref)); err != nil {
						err = fmt.Errorf("%s: %w", locationOf(term, rule), err)
					}
				}
				return err != nil
			})
		}
	}
	return err
}

func locationOf(term *ast.Term, rule *ast.Rule) *ast.Location {
	if term.Location != nil {
		return term.Location
	}
	return rule.Location
}

// resolve follows keys through the packages and the data files together.
func (c *Catalog) resolve(keys []string) error {
	node, data := c.compiler.RuleTree.Child(ast.DefaultRootDocument.Value), ast.NewTerm(c.files.data)
	for i, key := range keys {
		if node != nil && len(node.Values) > 0 {
			return nil
		}
		var known []ast.Value
		if node != nil {
			known = slices.Collect(maps.Keys(node.Children))
			node = node.Child(ast.String(key))
		}
		if data != nil {
			if object, ok := data.Value.(ast.Object); ok {
				object.Foreach(func(key, _ *ast.Term) { known = append(known, key.Value) })
			}
			data = data.Get(ast.StringTerm(key))
		}
		if node == nil && data == nil {
			return fmt.Errorf("data.%s is neither a rule nor in a data file; %s", strings.Join(keys[:i+1], "."),
				names.Suggest(key, texts(known), "define it, or correct the name"))
		}
	}
	return nil
}
