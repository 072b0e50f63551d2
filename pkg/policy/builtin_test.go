package policy

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
)

var fromUsers = regexp.MustCompile(`^data\.(user|cni|installers)\b`)

// An import of a package that has moved compiles, and is then undefined without a sign.
func TestBuiltInPoliciesReferToNothingThatIsMissing(t *testing.T) {
	for _, load := range []func(*config.Config, ...string) (*Catalog, error){Load, LoadRules} {
		catalog, err := load(&config.Config{})
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range slices.Sorted(maps.Keys(catalog.compiler.Modules)) {
			ast.WalkRefs(catalog.compiler.Modules[name], func(ref ast.Ref) bool {
				if text := ref.String(); strings.HasPrefix(text, "data.") && !fromUsers.MatchString(text) {
					if err := catalog.resolve(segments(ref)); err != nil {
						t.Errorf("%s: %v", name, err)
					}
				}
				return false
			})
		}
	}
}

func TestSkippedStagesChangeNoBuiltInModule(t *testing.T) {
	catalog, err := Load(&config.Config{})
	if err != nil {
		t.Fatal(err)
	}
	whole := ast.NewCompiler().WithCapabilities(sandbox())
	if whole.Compile(catalog.files.modules); whole.Failed() {
		t.Fatal(whole.Errors)
	}
	for name, want := range whole.Modules {
		if got := catalog.compiler.Modules[name]; !got.Equal(want) {
			t.Errorf("%s compiles to\n%s\nand with every stage to\n%s", name, got, want)
		}
	}
}
