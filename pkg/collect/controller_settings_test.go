package collect

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect/internal/occm"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect/internal/workload"
	"github.com/kubectl-openstack/kubectl-openstack/policies"
)

// Flags, variables and option("KEY") are read by a string, which the type checker cannot compare with the snapshot's schema.
// This test finds such reads by their form. The CNIs' settings have a test of their own.
func TestEveryControllerSettingThatRegoReadsIsCollected(t *testing.T) {
	isKept := map[string]func(key string) bool{
		"option":       func(key string) bool { return keptInCloudConf(t, "[LoadBalancer]", key) },
		"class_option": func(key string) bool { return keptInCloudConf(t, `[LoadBalancerClass "a"]`, key) },
		"container.flags": func(key string) bool {
			return trimContainer(workload.Container{Args: []string{"--" + key + "=true"}}).Flags[key] != ""
		},
		"container.settings": func(key string) bool { return keepsVariable("kube-vip", key) },
		"flags": func(key string) bool {
			var w workload.Workload
			w.Spec.Template.Spec.Containers = []workload.Container{{Command: []string{occm.Program, "--" + key + "=true"}}}
			controller, _ := occm.Find(&w)
			return controller.Flags.Values[key] != ""
		},
	}
	seen := map[string]int{}
	for _, rule := range rulesOutsideCNIs(t) {
		eachKeyRead(rule, func(holder string, key *ast.Term) {
			if isKept[holder] == nil {
				holder = holder[strings.LastIndex(holder, ".")+1:]
			}
			if isKept[holder] == nil {
				return
			}
			for _, path := range possibleKeys(rule, key) {
				if seen[holder]++; !isKept[holder](path[0]) {
					t.Errorf("%s reads %q from %s, but the snapshot drops it; add it to shapes/cloudconf.go, occm.go or cni.go", rule.Location, path[0], holder)
				}
			}
		})
	}
	for _, holder := range []string{"option", "flags", "container.flags", "container.settings"} {
		if seen[holder] == 0 || isKept[holder]("no-such-key") {
			t.Errorf("this test no longer sees the reads of %s", holder)
		}
	}
}

func keptInCloudConf(t *testing.T, section, key string) bool {
	t.Helper()
	config, err := occm.ParseConfig([]byte(section + "\n" + key + " = 1\n"))
	return err == nil && strings.Contains(encode(t, config), `"`+key+`":`)
}

func rulesOutsideCNIs(t *testing.T) (rules []*ast.Rule) {
	t.Helper()
	err := fs.WalkDir(policies.Files, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".rego") || strings.HasSuffix(path, "_test.rego") || strings.HasPrefix(path, "lib/cni/") {
			return err
		}
		text, err := fs.ReadFile(policies.Files, path)
		if err != nil || !slices.ContainsFunc([]string{"option(", "flags", ".settings."}, func(word string) bool { return strings.Contains(string(text), word) }) {
			return err
		}
		module, err := ast.ParseModule(path, string(text))
		if err == nil {
			rules = append(rules, module.Rules...)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

// eachKeyRead finds holder.key, holder[key], object.get(holder, key, _), object.get(_, [holder, key], _) and holder(..., key).
func eachKeyRead(rule *ast.Rule, found func(holder string, key *ast.Term)) {
	call := func(terms []*ast.Term) {
		if terms[0].String() != "object.get" {
			found(terms[0].String(), terms[len(terms)-1])
		} else if path, ok := terms[2].Value.(*ast.Array); ok && path.Len() == 2 {
			found(strings.Trim(path.Elem(0).String(), `"`), path.Elem(1))
		} else {
			found(terms[1].String(), terms[2])
		}
	}
	ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case ast.Ref:
			if len(node) > 2 {
				found(node[:len(node)-1].String(), node[len(node)-1])
			}
		case ast.Call:
			call(node)
		case *ast.Expr:
			if terms, ok := node.Terms.([]*ast.Term); ok {
				call(terms)
			}
		}
		return false
	}).Walk(rule)
}
