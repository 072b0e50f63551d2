package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/schemagen"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// freeForm are the fields whose own keys are anyone's choice.
var freeForm = []string{"labels", "annotations", "metadata", "addresses", "data", "flags", "settings", "params", "volumeAttributes"}

// checkFields covers the type checker's blind spots: a function's argument, and a value that went through
// a built-in or the library. There it refuses a field that no object in a snapshot, policy or data file has.
func (c *Catalog) checkFields() error {
	if len(c.files.own) == 0 {
		return nil
	}
	known := c.knownFields()
	for _, name := range slices.Sorted(maps.Keys(c.files.own)) {
		module := c.files.modules[name]
		if isTest(name) || c.readsUntyped(module) {
			continue
		}
		var err error
		ast.WalkRefs(c.compiler.Modules[name], func(ref ast.Ref) bool {
			if err == nil && isLocal(ref) {
				err = checkKeys(ref, known)
			}
			return err != nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// isLocal holds for a path below a variable, which the compiler has renamed.
func isLocal(ref ast.Ref) bool {
	root, _ := ref[0].Value.(ast.Var)
	return root.IsGenerated()
}

func checkKeys(ref ast.Ref, known map[string]bool) error {
	inSpec := false
	for _, term := range ref[1:] {
		text, ok := term.Value.(ast.String)
		key := string(text)
		if !ok {
			continue
		}
		if !known[key] && term.Location != nil {
			fields := slices.Collect(maps.Keys(known))
			// A custom resource's spec has fields that the schema lacks, so only a near miss counts there.
			if nearest, distance := names.Nearest(key, fields); !inSpec || distance <= 1 {
				hint := ""
				if distance <= 2 {
					hint = fmt.Sprintf("did you mean %q? ", nearest)
				}
				return fmt.Errorf("%s: no object has a field %q; %sIf your cloud adds it, read it with object.get(OBJECT, %[2]q, DEFAULT)",
					term.Location, key, hint)
			}
		}
		if slices.Contains(freeForm, key) {
			return nil
		}
		inSpec = inSpec || key == "spec" || key == "status"
	}
	return nil
}

func (c *Catalog) knownFields() map[string]bool {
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
	addSchema(schemagen.Snapshot())
	addSchema(schemagen.Of(guardedPlan{}))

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

// readsUntyped reports whether the module names a kind whose fields the schema does not list.
func (c *Catalog) readsUntyped(module *ast.Module) bool {
	untyped := extraSources(c.config)
	for _, collection := range shapes.Collections {
		if _, ok := collection.Shape.(*shapes.CustomResource); ok {
			untyped = append(untyped, collection.Source)
		}
	}
	found := false
	ast.WalkRefs(module, func(ref ast.Ref) bool {
		keys := segments(ref)
		found = found || (ref.HasPrefix(ast.InputRootRef) && slices.Contains(untyped, strings.Join(keys[:min(len(keys), 2)], ".")))
		return found
	})
	return found
}
