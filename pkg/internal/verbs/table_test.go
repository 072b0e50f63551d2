package verbs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestNoVerbTouchesServersNetworksOrCSRs(t *testing.T) {
	editable := []string{"Router", "Node", "Machine", "Service", "Listener", "Pool", "Member"}
	deletable := []string{"Port", "SecurityGroup", "LoadBalancer", "FloatingIP", "Volume", "VolumeSnapshot"}
	for _, verb := range table {
		traits := verb.traits()
		kind, _ := verb.target()
		switch {
		case !slices.Contains(editable, kind) && !slices.Contains(deletable, kind):
			t.Errorf("%s acts on a %s", traits.name, kind)
		case traits.deletes && !slices.Contains(deletable, kind), traits.creates && kind != "SecurityGroup":
			t.Errorf("%s creates or deletes a %s", traits.name, kind)
		}
	}
}

// A verb's declared kind is only its word, so the source is read too: it must not even name what it may not touch.
func TestNoVerbCanAddressServersNetworksOrCSRs(t *testing.T) {
	forbidden := regexp.MustCompile(`^(servers|networks|subnets|certificatesigningrequests|approval)(/|$)|_router_interface`)
	files, _ := filepath.Glob("*.go")
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		words := map[string]bool{}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.BasicLit:
				text, _ := strconv.Unquote(node.Value)
				words[text] = true
			case *ast.SelectorExpr:
				words["."+node.Sel.Name] = true
			}
			return true
		})
		for word := range words {
			if forbidden.MatchString(word) || word == ".Compute" {
				t.Errorf("%s names %q", name, word)
			}
		}
		if words["routers"] && (words[".MethodDelete"] || words[".MethodPost"]) {
			t.Errorf("%s could create or delete a router", name)
		}
	}
}

func TestEveryVerbIsWhole(t *testing.T) {
	if len(byName) != len(table) {
		t.Error("two verbs have one name")
	}
	for _, verb := range table {
		traits := verb.traits()
		if !regexp.MustCompile(`^[a-z-]+\.[a-z-]+$`).MatchString(traits.name) || traits.summary == "" || traits.sign == "" {
			t.Errorf("%q needs a name like resource.change, a summary and a sign", traits.name)
		}
		if _, reversible := byName[traits.reversedBy]; reversible == (traits.irreversible != "") {
			t.Errorf("%s must name the verb that reverses it, or say why none does", traits.name)
		}
		if traits.deletes && (len(traits.gates) == 0 || traits.sign != Removes) {
			t.Errorf("%s deletes, so it needs a gate and the sign -", traits.name)
		}
		if _, inKubernetes := verb.target(); inKubernetes && !slices.Contains(traits.gates, Disruptive) {
			t.Errorf("%s edits a Kubernetes object, so it is disruptive", traits.name)
		}
	}
}
