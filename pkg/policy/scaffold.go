package policy

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

var (
	//go:embed scaffold/rule.rego.tmpl
	ruleTemplate string
	//go:embed scaffold/rule_test.rego.tmpl
	testTemplate string
)

// repairLine is the line of the template that makes the rule repair what it finds.
var repairLine = regexp.MustCompile(`(?m)^\t+"actions": .*\n`)

// Scaffold writes a working rule and its test under a policy directory, and returns their paths.
// The rule only reports. Scaffold overwrites nothing.
func (c *Catalog) Scaffold(dir, name string) ([]string, error) {
	return c.scaffold(dir, name, repairLine.ReplaceAllString(ruleTemplate, ""))
}

// ScaffoldRepair is Scaffold for a rule whose findings have an action.
func (c *Catalog) ScaffoldRepair(dir, name string) ([]string, error) {
	return c.scaffold(dir, name, ruleTemplate)
}

func (c *Catalog) scaffold(dir, name, template string) ([]string, error) {
	const word = `[a-z][a-z0-9]*(?:_[a-z0-9]+)*`
	parts := regexp.MustCompile(`^(` + word + `)/(` + word + `)$`).FindStringSubmatch(strings.ReplaceAll(name, "-", "_"))
	if parts == nil {
		return nil, fmt.Errorf("%q is not a valid name for a rule; write CATEGORY/NAME in lower-case letters, digits and dashes, such as acme/vip-pair", name)
	}
	category, base := parts[1], parts[2]
	name = strings.ReplaceAll(name, "_", "-")
	switch {
	case slices.ContainsFunc(c.rules, func(rule *Rule) bool { return rule.Name == name }):
		return nil, fmt.Errorf("the rule %s exists already; choose another name", name)
	case ast.IsKeyword(category) || ast.IsKeyword(base) || isTest(base+".rego"):
		return nil, fmt.Errorf("%q has a keyword of Rego, or ends in -test; choose another name", name)
	}
	dir = filepath.Join(dir, "rules", category, base)
	paths := []string{filepath.Join(dir, base+".rego"), filepath.Join(dir, base+"_test.rego")}
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s exists already; edit it, or choose another name", path)
		}
	}
	fill := strings.NewReplacer("CATEGORY", category, "NAME", base).Replace
	//nolint:gosec // source files, meant to be shared
	return paths, errors.Join(
		os.MkdirAll(dir, 0o755),
		os.WriteFile(paths[0], []byte(fill(template)), 0o644),
		os.WriteFile(paths[1], []byte(fill(testTemplate)), 0o644))
}
