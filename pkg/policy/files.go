package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"golang.org/x/sync/errgroup"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/policies"
)

// files is everything that one compilation sees.
type files struct {
	modules map[string]*ast.Module
	// own holds the names of the organisation's modules.
	own       map[string]bool
	data      ast.Object
	dataFiles int
	scope     scope
}

// scope is how much is loaded. Each holds the one before it.
type scope int

const (
	rulesOnly scope = iota
	withViews
	// withTests is for `policy test`, which alone loads tests and their fixture.
	withTests
)

func loadFiles(cfg *config.Config, paths []string, wanted scope) (*files, error) {
	loaded := &files{
		modules: map[string]*ast.Module{}, own: map[string]bool{}, data: ast.NewObject(), scope: wanted,
	}
	if err := loaded.addBuiltIn(); err != nil {
		return nil, err
	}
	for _, path := range distinctPaths(paths) {
		if err := loaded.addPath(path, cfg.Signature); err != nil {
			return nil, fmt.Errorf("policy %s: %w", path, err)
		}
	}
	return loaded, loaded.settleOverlaps(cfg)
}

func (f *files) addBuiltIn() error {
	for _, parsed := range builtInModules[:f.scope+1] {
		modules, err := parsed()
		if err != nil {
			return err
		}
		for _, module := range modules {
			f.modules[module.Package.Location.File] = module
		}
	}
	return nil
}

// builtInModules holds what each scope adds. The compiler works on copies, so they are parsed once in a process.
var builtInModules = []func() ([]*ast.Module, error){parseOnce(rulesOnly), parseOnce(withViews), parseOnce(withTests)}

func parseOnce(wanted scope) func() ([]*ast.Module, error) {
	return sync.OnceValues(func() ([]*ast.Module, error) {
		var paths []string
		err := fs.WalkDir(policies.Files, ".", func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".rego") && !isTest(path) && scopeOf(path) == wanted {
				paths = append(paths, path)
			}
			return err
		})
		modules := make([]*ast.Module, len(paths))
		var parsers errgroup.Group
		parsers.SetLimit(coreCount())
		for i, path := range paths {
			parsers.Go(func() error {
				text, err := policies.Files.ReadFile(path)
				if err == nil {
					modules[i], err = parse("built-in/"+path, string(text))
				}
				if err == nil {
					// Walking sorts the module's constants, which is not safe once compilers copy them.
					ast.WalkTerms(modules[i], func(*ast.Term) bool { return false })
				}
				return err
			})
		}
		return modules, errors.Join(err, parsers.Wait())
	})
}

func scopeOf(builtInPath string) scope {
	switch {
	case strings.HasPrefix(builtInPath, "lib/fixture/"):
		return withTests
	case strings.HasPrefix(builtInPath, "views/"):
		return withViews
	}
	return rulesOnly
}

func parse(name, text string) (*ast.Module, error) {
	module, err := ast.ParseModuleWithOpts(name, text, ast.ParserOptions{ProcessAnnotation: true, RegoVersion: ast.RegoV1, Capabilities: sandbox()})
	if errs, ok := errors.AsType[ast.Errors](err); ok {
		return nil, describeErrors("a policy is not valid Rego:", errs)
	}
	return module, err
}

func (f *files) addOwnModule(name string, text []byte) error {
	if isTest(name) && f.scope < withTests {
		return nil
	}
	module, err := parse(name, strings.ReplaceAll(string(text), "\r\n", "\n"))
	if err != nil {
		return err
	}
	f.modules[name], f.own[name] = module, true
	return nil
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.rego") }

// settleOverlaps keeps an organisation's module from quietly extending a built-in package.
func (f *files) settleOverlaps(cfg *config.Config) error {
	builtIn := map[string][]string{}
	for name, module := range f.modules {
		if path := module.Package.Path.String(); !f.own[name] {
			builtIn[path] = append(builtIn[path], name)
		}
	}
	replaced := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(f.own)) {
		pkg := f.modules[name].Package
		keys, overlapping := segments(pkg.Path), builtIn[pkg.Path.String()]
		rule, isRule := ruleName(pkg.Path)
		switch {
		case slices.Contains([]string{"lib", "views", "user"}, keys[0]):
			return fmt.Errorf("%s: packages under %q are the plugin's own; use another name, such as acme.%s",
				pkg.Location, keys[0], keys[len(keys)-1])
		case len(overlapping) > 0 && isRule && !cfg.Rules[rule].Replace && f.scope < withTests:
			return fmt.Errorf("%s: %s is a built-in rule; rename the package, or replace the rule by putting `rules: {%s: {replace: true}}` in the config file",
				pkg.Location, rule, rule)
		}
		for _, builtInName := range overlapping {
			delete(f.modules, builtInName)
			replaced[rule] = true
		}
	}
	for _, rule := range slices.Sorted(maps.Keys(cfg.Rules)) {
		if cfg.Rules[rule].Replace && !replaced[rule] {
			return fmt.Errorf("the config replaces %s, but no loaded policy has the name of that built-in rule; load it with `policies:` or remove `replace`", rule)
		}
	}
	return nil
}
