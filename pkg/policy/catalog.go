// Package policy compiles Rego and evaluates it on a snapshot. It touches no network.
package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Catalog is the built-in and the organisation's policies, compiled and tuned by the config.
// It never changes, so any number of engines may use it at once.
type Catalog struct {
	config      *config.Config
	files       *files
	compiler    *ast.Compiler
	definitions *definitions
	reads       *readGraph
	rules       []*Rule
	guards      []ast.Ref
	warnings    []string
	// cores is shared by the catalog's engines, so that a fleet does not slow each rule down to its time limit.
	cores cores
}

// Rules returns every rule, sorted by name.
func (c *Catalog) Rules() []*Rule { return c.rules }

// Match returns the rules that a name, a category or a glob stands for. Matching none is an error.
func (c *Catalog) Match(pattern string) ([]*Rule, error) {
	matches := ruleMatcher(pattern)
	var matched []*Rule
	var known []string
	for _, rule := range c.rules {
		known = append(known, rule.Name)
		if matches(rule.Name) {
			matched = append(matched, rule)
		}
	}
	if len(matched) > 0 {
		return matched, nil
	}
	if near := names.Suggest(pattern, known, ""); near != "" {
		return nil, fmt.Errorf("no rule matches %q; %s", pattern, near)
	}
	return nil, fmt.Errorf("no rule matches %q; list them with: %w", pattern, listRules)
}

var listRules = command.Next{Command: command.Plugin("policy", "list")}

func ruleMatcher(pattern string) func(name string) bool {
	glob := names.Glob(pattern)
	return func(name string) bool { return strings.HasPrefix(name, pattern+"/") || glob.MatchString(name) }
}

func (c *Catalog) sourceNames() []string {
	sources := append(extraSources(c.config), snapshot.ProbesSource)
	for _, collection := range shapes.Collections {
		sources = append(sources, collection.Source)
	}
	return sources
}

func extraSources(cfg *config.Config) []string {
	var sources []string
	for _, resource := range cfg.Collect {
		sources = append(sources, resource.Source())
	}
	return sources
}

// modulesByPackage groups the compiled modules, in a stable order.
func (c *Catalog) modulesByPackage() [][]*ast.Module {
	grouped := map[string][]*ast.Module{}
	for _, name := range slices.Sorted(maps.Keys(c.compiler.Modules)) {
		module := c.compiler.Modules[name]
		path := module.Package.Path.String()
		grouped[path] = append(grouped[path], module)
	}
	var packages [][]*ast.Module
	for _, path := range slices.Sorted(maps.Keys(grouped)) {
		packages = append(packages, grouped[path])
	}
	return packages
}

func (c *Catalog) defines(ref ast.Ref) bool { return len(c.compiler.GetRulesWithPrefix(ref)) > 0 }

// segments returns the leading constant keys of a reference, without its root.
func segments(ref ast.Ref) []string {
	var keys []string
	for _, term := range ref[1:] {
		key, ok := term.Value.(ast.String)
		if !ok {
			break
		}
		keys = append(keys, string(key))
	}
	return keys
}

func child(ref ast.Ref, key string) ast.Ref { return ref.Append(ast.StringTerm(key)) }
