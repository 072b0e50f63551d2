package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
)

// Warnings names each built-in rule or function that an organisation's policy uses although it is not documented,
// each file that looks like a policy and was not loaded, and each field that may be misspelt.
func (c *Catalog) Warnings() []string { return slices.Clone(c.warnings) }

// undocumentedNames gives one warning for each name, with the first place that uses it.
func (c *Catalog) undocumentedNames() []string {
	firstUse := map[string]*ast.Location{}
	c.eachOwnReference(func(ref ast.Ref, at *ast.Location) {
		for _, rule := range c.compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{}) {
			if c.files.own[rule.Location.File] {
				continue
			}
			path := rule.Ref().GroundPrefix()
			if name := strings.Join(segments(path), "."); firstUse[name] == nil && !c.isDocumented(path) {
				firstUse[name] = at
			}
		}
	})
	var warnings []string
	for _, name := range slices.Sorted(maps.Keys(firstUse)) {
		warnings = append(warnings, fmt.Sprintf("%s uses %s, which is not a documented name and may change in a later release. Use a name from docs/library.md, or copy the code.",
			firstUse[name], name))
	}
	return warnings
}

// isDocumented holds for the names in docs/library.md, and for what every rule defines.
func (c *Catalog) isDocumented(path ast.Ref) bool {
	keys := segments(path)
	if keys[0] == "rules" {
		return slices.Contains([]string{"findings", "skipped", "not_applicable", "notices"}, keys[len(keys)-1])
	}
	if keys[0] != "lib" || keys[1] == "internal" || strings.HasPrefix(keys[len(keys)-1], "_") {
		return false
	}
	return slices.ContainsFunc(c.compiler.GetRulesExact(path), func(rule *ast.Rule) bool {
		return len(rule.Annotations) > 0 && rule.Annotations[0].Description != ""
	})
}

// eachOwnReference visits the paths under `data` in an organisation's modules, but not in its tests, in a stable order.
func (c *Catalog) eachOwnReference(visit func(ref ast.Ref, at *ast.Location)) {
	for _, name := range slices.Sorted(maps.Keys(c.files.own)) {
		if isTest(name) {
			continue
		}
		for _, rule := range c.compiler.Modules[name].Rules {
			ast.WalkTerms(rule, func(term *ast.Term) bool {
				if ref, ok := term.Value.(ast.Ref); ok && ref.HasPrefix(ast.DefaultRootRef) {
					visit(ref, locationOf(term, rule))
				}
				return false
			})
		}
	}
}

func locationOf(term *ast.Term, rule *ast.Rule) *ast.Location {
	if term.Location != nil {
		return term.Location
	}
	return rule.Location
}

// missingFromLibrary is the error for a name under data.lib that is misspelt, or that only an earlier release had.
func (f *files) missingFromLibrary(keys []string) error {
	name, last := strings.Join(keys, "."), keys[len(keys)-1]
	var siblings, packages []string
	movedTo := ""
	for _, file := range slices.Sorted(maps.Keys(f.modules)) {
		module := f.modules[file]
		pkg := segments(module.Package.Path)
		if pkg[0] != "lib" {
			continue
		}
		packages = append(packages, strings.Join(pkg, "."))
		for _, rule := range module.Rules {
			switch defined := rule.Head.Ref()[0].String(); {
			case slices.Equal(pkg, keys[:len(keys)-1]):
				siblings = append(siblings, defined)
			case defined == last && len(keys) > 2 && pkg[len(pkg)-1] == keys[len(keys)-2]:
				movedTo = strings.Join(pkg, ".") + "." + defined
			}
		}
	}
	const advice = "a name that docs/library.md does not list can change in any release, so use one that it lists"
	switch {
	case movedTo != "":
		return fmt.Errorf("the library has no %s, which has moved to %s; %s", name, movedTo, advice)
	case len(siblings) == 0:
		last, siblings = strings.Join(keys[:min(len(keys), 2)], "."), packages
	}
	if nearest, edits := names.Nearest(last, siblings); edits > 0 && edits <= 2 {
		return fmt.Errorf("the library has no %s; did you mean %q?", name, nearest)
	}
	return fmt.Errorf("the library has no %s; %s", name, advice)
}
