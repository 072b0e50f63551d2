package policies_test

import (
	"strings"
	"testing"
)

// A name without a description would look public, and yet could change in any release.
func TestEveryNameOfAPublicPackageIsDocumentedOrPrivate(t *testing.T) {
	documented := map[string]bool{}
	for file, module := range builtInModules(t) {
		if !strings.HasPrefix(file, "lib/") || strings.HasPrefix(file, "lib/internal/") {
			continue
		}
		for _, rule := range module.Rules {
			if name := rule.Head.Ref()[0].String(); !strings.HasPrefix(name, "_") {
				name = module.Package.Path.String() + "." + name
				documented[name] = documented[name] || len(rule.Annotations) > 0 && rule.Annotations[0].Description != ""
			}
		}
	}
	if !documented["data.lib.nodes.by_name"] {
		t.Fatal("the library was not read")
	}
	for name, hasDescription := range documented {
		if !hasDescription {
			t.Errorf("%s needs a METADATA description, a leading underscore, or a place under lib/internal", name)
		}
	}
}
