package policy

import (
	"embed"
	"maps"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy/internal/image"
)

//go:generate go run ./internal/image/generate builtin.image

// generated has builtin.image if `go generate` has run. The pattern also matches this file, because it must match one.
//
//go:embed builtin.*
var generated embed.FS

// builtIn is the compiled built-in policies. Without a current image, they are compiled now.
var builtIn = sync.OnceValues(func() (*image.Image, error) {
	file, _ := generated.ReadFile("builtin.image")
	if saved := image.Load(file); saved != nil {
		return saved, nil
	}
	return image.Compile()
})

// changesBuiltIn reports whether a built-in module may refer to one of the organisation's, which the image cannot know.
func (f *files) changesBuiltIn() bool {
	for name := range f.own {
		path := f.modules[name].Package.Path
		if slices.ContainsFunc(f.image.Mentions, func(other ast.Ref) bool { return overlap(path, other) }) {
			return true
		}
	}
	return false
}

// linkable returns the image's modules together with the organisation's, which checked has compiled.
func (f *files) linkable(checked *Catalog) (map[string]*ast.Module, image.Notes) {
	if len(f.own) == 0 {
		return f.modules, f.image.Notes
	}
	modules, notes := maps.Clone(f.modules), maps.Clone(f.image.Notes)
	// checked has its own copy of each built-in rule that it reached.
	linked := map[*ast.Rule]*ast.Rule{}
	for name, module := range checked.compiler.Modules {
		if f.own[name] {
			modules[name] = module
		}
		counterparts := image.Branches(modules[name].Rules)
		for i, branch := range image.Branches(module.Rules) {
			linked[branch] = counterparts[i]
		}
	}
	for name := range f.own {
		for _, branch := range image.Branches(modules[name].Rules) {
			notes[branch] = checked.definitions.notes[branch]
			for i, dependency := range notes[branch].Dependencies {
				notes[branch].Dependencies[i] = linked[dependency]
			}
		}
	}
	return modules, notes
}
