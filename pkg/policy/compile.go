package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/schemagen"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy/internal/image"
)

// check compiles the organisation's modules with every stage, and with only the built-in modules that they can reach.
func check(cfg *config.Config, loaded *files) (*Catalog, error) {
	schema := schemagen.Snapshot(extraSources(cfg)...)
	schema.Properties["plan"] = schemagen.Of(guardedPlan{})
	schemas, err := schemaSet(schema)
	if err != nil {
		return nil, err
	}
	c := &Catalog{config: cfg, files: loaded, compiler: ast.NewCompiler().WithCapabilities(image.Sandbox())}
	reached, err := loaded.reachedByOwn()
	if err != nil {
		return nil, err
	}
	if c.compiler.WithSchemas(schemas).WithUseTypeCheckAnnotations(true).Compile(reached); c.compiler.Failed() {
		return nil, loaded.describeCompileErrors(c.compiler.Errors)
	}
	if err := c.checkReferences(); err != nil {
		return nil, err
	}
	doubts, err := c.checkValues(schema)
	if err != nil {
		return nil, err
	}
	c.warnings = slices.Concat(loaded.warnings, c.undocumentedNames(), doubts)
	return c, c.analyse(image.NotesOf(c.compiler))
}

// compile returns a catalog that the config has not tuned yet.
func compile(cfg *config.Config, loaded *files) (*Catalog, error) {
	c := &Catalog{config: cfg, files: loaded, compiler: ast.NewCompiler().WithCapabilities(image.Sandbox()), cores: make(cores, coreCount())}
	c.warnings = loaded.warnings
	var checked *Catalog
	if len(loaded.own) > 0 {
		var err error
		if checked, err = check(cfg, loaded); err != nil {
			return nil, err
		}
		c.warnings = checked.warnings
	}
	if loaded.ownUseWith() || loaded.changesBuiltIn() {
		return c, c.compileSources()
	}
	modules, notes := loaded.linkable(checked)
	if image.Link(c.compiler, modules, notes); c.compiler.Failed() {
		return nil, loaded.describeCompileErrors(c.compiler.Errors)
	}
	return c, c.analyse(notes)
}

// compileSources compiles the built-in policies again, together with the organisation's.
func (c *Catalog) compileSources() error {
	sources := map[string]*ast.Module{}
	for name := range c.files.modules {
		var err error
		if sources[name], err = c.files.source(name); err != nil {
			return err
		}
	}
	if c.files.ownUseWith() {
		// To replace a part of the input, OPA copies the input, which is not safe while another goroutine iterates over it.
		c.cores = make(cores, 1)
	}
	if c.compiler.Compile(sources); c.compiler.Failed() {
		return c.files.describeCompileErrors(c.compiler.Errors)
	}
	return c.analyse(image.NotesOf(c.compiler))
}

func (c *Catalog) analyse(notes image.Notes) error {
	c.definitions = newDefinitions(c.compiler, notes, c.files.own)
	c.reads = newReadGraph(c.definitions, c.files.own, c.sourceNames())
	return c.findRules()
}

func schemaSet(schema *schemagen.Schema) (*ast.SchemaSet, error) {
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

// reachedByOwn returns the sources of the organisation's modules, and of every package that they refer to, directly or through another.
func (f *files) reachedByOwn() (map[string]*ast.Module, error) {
	reached, followed, queue := map[string]*ast.Module{}, map[string]bool{}, slices.Collect(maps.Keys(f.own))
	follow := func(ref ast.Ref) bool {
		if !ref.HasPrefix(ast.DefaultRootRef) {
			return false
		}
		keys := segments(ref)
		if path := strings.Join(keys, "/"); !followed[path] {
			followed[path] = true
			for name, module := range f.modules {
				if overlap(module.Package.Path, ref[:len(keys)+1]) {
					queue = append(queue, name)
				}
			}
		}
		return false
	}
	for i := 0; i < len(queue); i++ {
		if name := queue[i]; reached[name] == nil {
			module, err := f.source(name)
			if err != nil {
				return nil, err
			}
			reached[name] = module
			// The package's own path brings the package's other files.
			follow(module.Package.Path)
			ast.WalkRefs(module, follow)
		}
	}
	return reached, nil
}

func overlap(a, b ast.Ref) bool { return a.HasPrefix(b) || b.HasPrefix(a) }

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
