package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy/internal/image"
)

// files is everything that one compilation sees.
type files struct {
	// modules holds the organisation's modules as they are written, and the built-in ones as the image has them.
	modules map[string]*ast.Module
	// config is the user's, with what the bundles add to `collect:`.
	config *config.Config
	image  *image.Image
	// own holds the names of the organisation's modules.
	own map[string]bool
	// texts holds the source of those modules.
	texts     map[string]string
	data      ast.Object
	dataFiles int
	scope     scope
	allowance allowance
	warnings  []string
}

// scope is how much is loaded. Each holds the one before it.
type scope int

const (
	rulesOnly scope = iota
	withViews
	// withTests is for `policy test`, which alone loads tests and their fixture.
	withTests
)

func builtInFiles(wanted scope) (*files, error) {
	compiled, err := builtIn()
	if err != nil {
		return nil, err
	}
	f := &files{modules: map[string]*ast.Module{}, image: compiled, own: map[string]bool{}, texts: map[string]string{}, data: ast.NewObject(), scope: wanted}
	for _, module := range compiled.Modules {
		if name := module.Package.Location.File; wanted >= withViews || !strings.HasPrefix(name, image.Prefix+"views/") {
			f.modules[name] = module
		}
	}
	for _, name := range image.Names() {
		if wanted == withTests && image.IsFixture(name) {
			if f.modules[name], err = image.Source(name); err != nil {
				return nil, err
			}
		}
	}
	return f, nil
}

// source returns a module as it is written.
func (f *files) source(name string) (*ast.Module, error) {
	if f.own[name] {
		return f.modules[name], nil
	}
	return image.Source(name)
}

const notRego = "a policy is not valid Rego:"

func parse(name, text string) (*ast.Module, error) {
	module, err := image.Parse(name, text)
	if errs, ok := errors.AsType[ast.Errors](err); ok {
		return nil, describeErrors(notRego, errs)
	}
	return module, err
}

func (f *files) addOwnModule(name string, source []byte) error {
	if err := f.allowance.countRego(len(source)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	text := strings.ReplaceAll(string(source), "\r\n", "\n")
	module, err := parse(name, text)
	switch {
	case err == nil && isTest(name) && judges(module):
		return fmt.Errorf("%s is named like a test, so its findings or vetoes would never run; rename the file", name)
	case isTest(name) && f.scope < withTests:
		return nil
	case err != nil:
		return err
	}
	f.modules[name], f.own[name], f.texts[name] = module, true, text
	return nil
}

// judges reports whether the module gives a rule's findings or a guard's vetoes.
func judges(module *ast.Module) bool {
	keys := segments(module.Package.Path)
	wanted := map[string]string{"rules": "findings", "guards": "vetoes"}[keys[0]]
	return slices.ContainsFunc(module.Rules, func(rule *ast.Rule) bool {
		// A package of tests may have a helper of that name.
		isHelper := strings.HasSuffix(keys[len(keys)-1], "_test") && rule.Head.RuleKind() != ast.MultiValue
		return rule.Head.Ref()[0].String() == wanted && !isHelper
	})
}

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
