// Package policy compiles Rego and evaluates it on a snapshot. It touches no network.
package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/schemagen"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// Catalog is the built-in and the organisation's policies, compiled and tuned by the config.
// It never changes, so any number of engines may use it at once.
type Catalog struct {
	config   *config.Config
	files    *files
	compiler *ast.Compiler
	reads    *readGraph
	rules    []*Rule
	guards   []ast.Ref
}

// Load compiles the built-in policies with those that the config and paths name. The config may be nil.
func Load(cfg *config.Config, paths ...string) (*Catalog, error) { return load(cfg, paths, withViews) }

// LoadRules is a quicker Load for a caller that queries nothing under data.views.
func LoadRules(cfg *config.Config, paths ...string) (*Catalog, error) {
	return load(cfg, paths, rulesOnly)
}

func load(cfg *config.Config, paths []string, wanted scope) (*Catalog, error) {
	cfg = cmp.Or(cfg, &config.Config{})
	loaded, err := loadFiles(cfg, slices.Concat(cfg.Policies, paths), wanted)
	if err != nil {
		return nil, err
	}
	return compile(cfg, loaded)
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
	if len(matched) == 0 {
		return nil, fmt.Errorf("no rule matches %q; %s", pattern,
			names.Suggest(pattern, known, "list them with: kubectl openstack policy list"))
	}
	return matched, nil
}

func ruleMatcher(pattern string) func(name string) bool {
	glob := names.Glob(pattern)
	return func(name string) bool { return strings.HasPrefix(name, pattern+"/") || glob.MatchString(name) }
}

// idleStages change no built-in module. They only report mistakes, or rewrite what those modules do not use.
var idleStages = []ast.StageID{
	ast.StageRewritePrintCalls, ast.StageRewriteWithValues, ast.StageParseMetadataBlocks,
	ast.StageCheckUnusedImports, ast.StageCheckKeywordOverrides, ast.StageCheckDuplicateImports, ast.StageCheckVoidCalls,
	ast.StageCheckRuleConflicts, ast.StageCheckUndefinedFuncs, ast.StageCheckSafetyRuleHeads, ast.StageCheckRecursion,
	ast.StageCheckTypes, ast.StageCheckUnsafeBuiltins, ast.StageCheckDeprecatedBuiltins, ast.StageBuildRequiredCapabilities,
}

func compile(cfg *config.Config, loaded *files) (*Catalog, error) {
	c := &Catalog{config: cfg, files: loaded, compiler: ast.NewCompiler().WithCapabilities(sandbox())}
	if len(loaded.own) == 0 && loaded.scope < withTests {
		// The tests check the built-in policies, so each run need not.
		c.compiler.WithSkipStages(idleStages...)
	} else {
		schemas, err := inputSchema(cfg)
		if err != nil {
			return nil, err
		}
		c.compiler.WithSchemas(schemas).WithUseTypeCheckAnnotations(true)
	}
	if c.compiler.Compile(loaded.modules); c.compiler.Failed() {
		return nil, describeCompileErrors(c.compiler.Errors)
	}
	c.reads = newReadGraph(c.compiler, loaded.own, c.sourceNames())
	for _, step := range []func() error{c.checkReferences, c.checkFields, c.findRules, c.tune} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// sandbox allows the built-ins that depend on their arguments alone: no network, environment, clock or chance.
func sandbox() *ast.Capabilities {
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.Builtins = slices.DeleteFunc(slices.Clone(capabilities.Builtins), func(builtin *ast.Builtin) bool {
		return builtin.Nondeterministic
	})
	capabilities.AllowNet = []string{}
	return capabilities
}

func (c *Catalog) sourceNames() []string {
	sources := extraSources(c.config)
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

func inputSchema(cfg *config.Config) (*ast.SchemaSet, error) {
	schema := schemagen.Snapshot(extraSources(cfg)...)
	schema.Properties["plan"] = schemagen.Of(guardedPlan{})
	encoded, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	var generic any
	if err := json.Unmarshal(encoded, &generic); err != nil {
		return nil, err
	}
	schemas := ast.NewSchemaSet()
	schemas.Put(ast.SchemaRootRef, generic)
	return schemas, nil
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
