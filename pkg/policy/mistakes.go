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

func (f *files) describeCompileErrors(errs ast.Errors) error {
	for _, err := range errs {
		if name, found := strings.CutPrefix(err.Message, "undefined function data.lib."); found {
			err.Message = f.missingFromLibrary(strings.Split("lib."+name, ".")).Error()
		}
	}
	return describeErrors("a policy does not compile:", errs)
}

// describeErrors is short whatever the file holds. OPA quotes the whole of a faulty line.
func describeErrors(heading string, errs ast.Errors) error {
	const mostLines, longestLine = 40, 300
	var descriptions []string
	for _, err := range errs {
		descriptions = append(descriptions, describeCompileError(err))
	}
	lines := strings.Split(strings.Join(slices.Compact(descriptions), "\n"), "\n")
	if len(lines) > mostLines {
		lines = append(lines[:mostLines], "(More errors follow. Correct these first.)")
	}
	for i, line := range lines {
		if len(line) > longestLine {
			lines[i] = strings.ToValidUTF8(line[:longestLine], "") + " ..."
		}
	}
	return errors.New(heading + "\n  " + strings.Join(lines, "\n  "))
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
	var first error
	c.eachOwnReference(func(ref ast.Ref, at *ast.Location) {
		if err := c.resolve(segments(ref)); err != nil && first == nil {
			first = fmt.Errorf("%s: %w", at, err)
		}
	})
	return first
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
			if keys[0] == "lib" {
				return c.files.missingFromLibrary(keys[:min(len(keys), max(i+1, 3))])
			}
			return fmt.Errorf("data.%s is neither a rule nor in a data file; %s", strings.Join(keys[:i+1], "."),
				names.Suggest(key, texts(known), "define it, or correct the name"))
		}
	}
	return nil
}
