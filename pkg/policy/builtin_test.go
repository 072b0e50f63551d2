package policy

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy/internal/image"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

var fromUsers = regexp.MustCompile(`^data\.(user|cni|installers|failures)\b`)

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

// The second and third organisations define what a built-in module refers to.
func TestAnImageGivesWhatTheSourcesGive(t *testing.T) {
	saved := image.Load(must(image.Compile()).Save())
	for _, c := range []struct {
		path    string
		changes bool
	}{
		{"../../docs/example/acme", false},
		{writeRego(t, "package cni\n\nmine := {\"udp\": [count(input.openstack.volumes)]}"), true},
		{writeRego(t, "package installers.mine\n\nx := count(input.openstack.volumes)"), true},
	} {
		cfg := &config.Config{}
		loaded := must(Loader{}.read(cfg, []string{c.path}, withViews))
		loaded.image = saved
		for _, module := range saved.Modules {
			loaded.modules[module.Package.Location.File] = module
		}
		if loaded.changesBuiltIn() != c.changes {
			t.Errorf("%s: changesBuiltIn is %v", c.path, !c.changes)
		}
		if c.changes {
			continue
		}
		fromSources := &Catalog{config: cfg, files: loaded, compiler: ast.NewCompiler(), cores: make(cores, 2)}
		if err := fromSources.compileSources(); err != nil {
			t.Fatal(err)
		}
		fromImage := must(compile(cfg, loaded))
		if !reflect.DeepEqual(listed(fromImage), listed(fromSources)) {
			t.Errorf("the image has the rules\n%v\nand the sources have\n%v", listed(fromImage), listed(fromSources))
		}
		engines, state, random := []*Engine{must(fromImage.Engine(Options{})), must(fromSources.Engine(Options{}))}, cluster(), rand.New(rand.NewPCG(3, 4))
		for range 4 {
			change := mutate(random, state)
			if got, want := printed(t, engines[0], state), printed(t, engines[1], state); got != want {
				t.Fatalf("after %s, the image gives\n%s\nand the sources give\n%s", change, got, want)
			}
		}
	}
}

func writeRego(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "own.rego")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func listed(c *Catalog) (rules []string) {
	for _, rule := range c.rules {
		rules = append(rules, fmt.Sprint(string(must(json.Marshal(rule))), rule.reads))
	}
	return rules
}

func printed(t *testing.T, e *Engine, state *snapshot.Snapshot) string {
	result, err := e.Evaluate(t.Context(), state)
	return fmt.Sprint(string(must(json.Marshal(result))), err)
}
