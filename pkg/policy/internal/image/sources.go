package image

import (
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/policies"
)

// Prefix starts the file name of each built-in module.
const Prefix = "built-in/"

// Sandbox allows the built-ins that depend on their arguments alone: no network, environment, clock or chance.
var Sandbox = sync.OnceValue(func() *ast.Capabilities {
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.Builtins = slices.DeleteFunc(slices.Clone(capabilities.Builtins), func(builtin *ast.Builtin) bool {
		return builtin.Nondeterministic
	})
	capabilities.AllowNet = []string{}
	return capabilities
})

// Parse parses a module with its METADATA.
func Parse(name, text string) (*ast.Module, error) {
	return ast.ParseModuleWithOpts(name, text, ast.ParserOptions{ProcessAnnotation: true, RegoVersion: ast.RegoV1, Capabilities: Sandbox()})
}

// Names lists the built-in modules, without the tests.
var Names = sync.OnceValue(func() []string {
	var names []string
	// Embedded files can always be read.
	_ = fs.WalkDir(policies.Files, ".", func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".rego") && !strings.HasSuffix(path, "_test.rego") {
			names = append(names, Prefix+path)
		}
		return nil
	})
	return names
})

// IsFixture reports whether the built-in module is only for tests. An image does not hold such modules.
func IsFixture(name string) bool { return strings.HasPrefix(name, Prefix+"lib/fixture/") }

// Source returns one of Names as it is written. The compiler works on copies, so each is parsed once in a process.
func Source(name string) (*ast.Module, error) { return parsers()[name]() }

var parsers = sync.OnceValue(func() map[string]func() (*ast.Module, error) {
	byName := map[string]func() (*ast.Module, error){}
	for _, name := range Names() {
		byName[name] = sync.OnceValues(func() (*ast.Module, error) {
			module, err := Parse(name, string(text(name)))
			if err == nil {
				// Walking sorts the module's constants, which is not safe once compilers copy them.
				ast.WalkTerms(module, func(*ast.Term) bool { return false })
			}
			return module, err
		})
	}
	return byName
})

var text = func(name string) []byte {
	content, _ := policies.Files.ReadFile(strings.TrimPrefix(name, Prefix))
	return content
}
