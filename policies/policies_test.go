package policies_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/tester"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// TestRego is `opa test policies` with built-in errors raised, as they are in the plugin.
func TestRego(t *testing.T) {
	modules, store, err := tester.Load([]string{"."}, nil)
	if err != nil {
		t.Fatal(err)
	}
	results, err := tester.NewRunner().SetModules(modules).SetStore(store).SetTimeout(5*time.Minute).
		RaiseBuiltinErrors(true).RunTests(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var passed []string
	for result := range results {
		if result.Pass() {
			passed = append(passed, result.Package+"."+result.Name)
		} else {
			t.Errorf("%s: %s: %v", result.Location, result, result.Error)
		}
	}

	catalog, err := policy.Load(&config.Config{})
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range catalog.Rules() {
		pkg := "data.rules." + strings.NewReplacer("/", ".", "-", "_").Replace(rule.Name)
		for _, prefix := range []string{"test_fires", "test_quiet"} {
			if !slices.ContainsFunc(passed, func(name string) bool { return strings.HasPrefix(name, pkg+"_test."+prefix) }) {
				t.Errorf("%s has no passing %s_* case", rule.Name, prefix)
			}
		}
		// A finding with no advice of its own takes the rule's fix.
		if slices.Contains([]string{rule.Title, rule.Description, rule.Why, rule.Fix}, "") {
			t.Errorf("%s needs a title, a description, and why and fix under custom", rule.Name)
		}
	}
}
