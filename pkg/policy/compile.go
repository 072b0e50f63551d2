package policy

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/schemagen"
)

// checkingStages only report mistakes. The tests check the built-in policies, so each run need not.
var checkingStages = []ast.StageID{
	ast.StageCheckUnusedImports, ast.StageCheckKeywordOverrides, ast.StageCheckDuplicateImports, ast.StageCheckVoidCalls,
	ast.StageCheckRuleConflicts, ast.StageCheckUndefinedFuncs, ast.StageCheckSafetyRuleHeads, ast.StageCheckRecursion,
	ast.StageCheckTypes, ast.StageCheckUnsafeBuiltins, ast.StageCheckDeprecatedBuiltins, ast.StageBuildRequiredCapabilities,
}

// idleStages rewrite what no built-in module uses.
var idleStages = []ast.StageID{ast.StageRewritePrintCalls, ast.StageRewriteWithValues, ast.StageParseMetadataBlocks}

// sandbox allows the built-ins that depend on their arguments alone: no network, environment, clock or chance.
var sandbox = sync.OnceValue(func() *ast.Capabilities {
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.Builtins = slices.DeleteFunc(slices.Clone(capabilities.Builtins), func(builtin *ast.Builtin) bool {
		return builtin.Nondeterministic
	})
	capabilities.AllowNet = []string{}
	return capabilities
})

// check compiles the organisation's modules with every stage, and with only the built-in modules that they can reach.
func check(cfg *config.Config, loaded *files) (*Catalog, error) {
	schemas, err := inputSchema(cfg)
	if err != nil {
		return nil, err
	}
	c := &Catalog{config: cfg, files: loaded, compiler: ast.NewCompiler().WithCapabilities(sandbox())}
	if c.compiler.WithSchemas(schemas).WithUseTypeCheckAnnotations(true).Compile(loaded.reachedByOwn()); c.compiler.Failed() {
		return nil, loaded.describeCompileErrors(c.compiler.Errors)
	}
	if err := c.checkReferences(); err != nil {
		return nil, err
	}
	if err := c.checkFields(); err != nil {
		return nil, err
	}
	c.warnings = slices.Concat(loaded.warnings, c.undocumentedNames())
	return c, c.analyse()
}

// compile returns a catalog that the config has not tuned yet.
func compile(cfg *config.Config, loaded *files) (*Catalog, error) {
	c := &Catalog{config: cfg, files: loaded, compiler: ast.NewCompiler().WithCapabilities(sandbox()), cores: make(cores, coreCount())}
	skipped := slices.Concat(checkingStages, idleStages)
	c.warnings = loaded.warnings
	if len(loaded.own) > 0 {
		checked, err := check(cfg, loaded)
		if err != nil {
			return nil, err
		}
		skipped, c.warnings = checkingStages, checked.warnings
	}
	if loaded.ownUseWith() {
		// To replace a function, OPA needs its type. To replace a part of the input, OPA copies the input,
		// which is not safe while another goroutine iterates over it.
		skipped, c.cores = nil, make(cores, 1)
	}
	if c.compiler.WithSkipStages(skipped...).Compile(loaded.modules); c.compiler.Failed() {
		return nil, loaded.describeCompileErrors(c.compiler.Errors)
	}
	return c, c.analyse()
}

func (c *Catalog) analyse() error {
	c.definitions = newDefinitions(c.compiler, c.files.own)
	c.reads = newReadGraph(c.definitions, c.files.own, c.sourceNames())
	return c.findRules()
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

// reachedByOwn returns the organisation's modules, and every package that they refer to, directly or through another.
func (f *files) reachedByOwn() map[string]*ast.Module {
	reached, followed := map[string]*ast.Module{}, map[string]bool{}
	var add func(name string)
	follow := func(ref ast.Ref) bool {
		if !ref.HasPrefix(ast.DefaultRootRef) {
			return false
		}
		keys := segments(ref)
		if path := strings.Join(keys, "/"); !followed[path] {
			followed[path] = true
			for name, module := range f.modules {
				pkg := segments(module.Package.Path)
				if shared := min(len(pkg), len(keys)); slices.Equal(pkg[:shared], keys[:shared]) {
					add(name)
				}
			}
		}
		return false
	}
	add = func(name string) {
		if reached[name] == nil {
			reached[name] = f.modules[name]
			// The package's own path is among the references, and brings the package's other files.
			follow(f.modules[name].Package.Path)
			ast.WalkRefs(f.modules[name], follow)
		}
	}
	for name := range f.own {
		add(name)
	}
	return reached
}

func (f *files) ownUseWith() bool {
	found := false
	for name := range f.own {
		ast.WalkWiths(f.modules[name], func(*ast.With) bool {
			found = true
			return true
		})
	}
	return found
}
