package collect

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/policies"
)

// cniSettings is the `custom.reads` of a rule in lib.cni that holds settings, with the keys that other rules read from it.
type cniSettings struct {
	// From is "configmap", "environment" or "flags".
	From  string   `json:"from"`
	Names []string `json:"names"`
	// File is the ConfigMap's key that holds the settings as a document, and Under their parent in that document.
	File  string `json:"file"`
	Under string `json:"under"`
	INI   bool   `json:"ini"`
	keys  [][]string
}

// Rego would take its default for a setting that the snapshot drops, and the Rego tests would not notice.
func TestEveryCNISettingThatRegoReadsIsCollected(t *testing.T) {
	all := readCNISettings(t)
	if len(all) == 0 {
		t.Fatal("no rule of lib.cni has custom.reads")
	}
	for name, settings := range all {
		t.Run(name, func(t *testing.T) {
			if len(settings.keys) == 0 {
				t.Fatal("no key is read from this rule")
			}
			for _, kept := range collectSettings(t, settings) {
				for _, path := range settings.keys {
					if key := path[len(path)-1]; !kept.has(key) {
						t.Errorf("Rego reads %q from %s, but the snapshot drops it; add it to cni.go", key, kept.place)
					}
				}
			}
		})
	}
}

type keptSettings struct {
	place string
	has   func(key string) bool
}

func holds(values map[string]string) func(string) bool {
	return func(key string) bool { _, ok := values[key]; return ok }
}

// collectSettings gives a cluster every key, and tells what a snapshot keeps of them.
func collectSettings(t *testing.T, settings *cniSettings) (kept []keptSettings) {
	t.Helper()
	cloud := start(t, testcloud.Options{})
	if settings.From != "configmap" {
		var env []object
		var args []string
		for _, path := range settings.keys {
			env, args = append(env, object{"name": path[0], "value": "1"}), append(args, "--"+path[0]+"=true")
		}
		put(t, cloud, "alpha", encode(t, object{
			"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": object{"namespace": "kube-system", "name": "cni"},
			"spec": object{"template": object{"spec": object{"containers": []object{{"name": "cni", "env": env, "args": args}}}}},
		}))
		workloads := views[shapes.Workload](take(t, Options{}, "kubernetes.daemonsets").Items("kubernetes.daemonsets"))
		container := workloads[0].Spec.Template.Spec.Containers[0]
		values := map[string]map[string]string{"environment": container.Settings, "flags": container.Flags}[settings.From]
		return []keptSettings{{"a DaemonSet's " + settings.From, holds(values)}}
	}
	for _, name := range settings.Names {
		put(t, cloud, "alpha", encode(t, object{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"namespace": "kube-system", "name": name}, "data": settings.data(t),
		}))
	}
	collected := map[string]map[string]string{}
	for _, configMap := range views[configMapView](take(t, Options{}, "kubernetes.cni_configmaps").Items("kubernetes.cni_configmaps")) {
		collected[configMap.Metadata.Name] = configMap.Data
	}
	for _, name := range settings.Names {
		has := holds(collected[name])
		if settings.File != "" {
			has = func(key string) bool {
				words := strings.FieldsFunc(collected[name][settings.File], func(r rune) bool { return strings.ContainsRune("{}\":,= \n", r) })
				return slices.Contains(words, key)
			}
		}
		kept = append(kept, keptSettings{"ConfigMap " + name, has})
	}
	return kept
}

func (s *cniSettings) data(t *testing.T) object {
	t.Helper()
	document, ini := object{}, ""
	for _, path := range s.keys {
		var value any = "{}"
		for _, key := range slices.Backward(path[1:]) {
			value = object{key: value}
		}
		document[path[0]], ini = value, ini+path[0]+"=1\n"
	}
	switch {
	case s.File == "":
		return document
	case s.INI:
		return object{s.File: ini}
	case s.Under != "":
		document = object{s.Under: document}
	}
	return object{s.File: encode(t, document)}
}

func readCNISettings(t *testing.T) map[string]*cniSettings {
	t.Helper()
	all, rules := map[string]*cniSettings{}, []*ast.Rule{}
	paths, _ := fs.Glob(policies.Files, "lib/cni/*.rego")
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.rego") }) {
		text, err := fs.ReadFile(policies.Files, path)
		if err != nil {
			t.Fatal(err)
		}
		module := ast.MustParseModuleWithOpts(string(text), ast.ParserOptions{ProcessAnnotation: true})
		for _, rule := range module.Rules {
			rules = append(rules, rule)
			name := rule.Head.Ref()[0].String()
			for _, annotations := range rule.Annotations {
				if reads, ok := annotations.Custom["reads"]; ok {
					all[name] = &cniSettings{}
					if err := json.Unmarshal([]byte(encode(t, reads)), all[name]); err != nil {
						t.Fatal(err)
					}
				}
			}
			source := rule.String()
			if all[name] == nil && path != "lib/cni/settings.rego" && (strings.Contains(source, " _data(") || strings.Contains(source, "_container_values(")) {
				t.Errorf("%s: %s reads settings, so it needs custom.reads in its METADATA", path, name)
			}
		}
	}
	for _, rule := range rules {
		if err := noteKeysRead(rule, all); err != nil {
			t.Error(err)
		}
	}
	return all
}

// noteKeysRead finds `settings[key]`, and `function(settings, key, ...)` as in object.get.
func noteKeysRead(rule *ast.Rule, all map[string]*cniSettings) (err error) {
	note := func(holder, key *ast.Term) {
		settings := all[holder.String()]
		if settings == nil {
			return
		}
		paths := possibleKeys(rule, key)
		if len(paths) == 0 {
			err = fmt.Errorf("%s: cannot tell which key of %s is %s; use a literal, or `some key in [...]`", rule.Head.Ref(), holder, key)
		}
		settings.keys = append(settings.keys, paths...)
	}
	call := func(terms []*ast.Term) {
		if len(terms) > 2 && ast.BuiltinMap[terms[0].String()] == nil || terms[0].String() == "object.get" {
			note(terms[1], terms[2])
		}
	}
	ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case ast.Ref:
			if len(node) > 1 {
				note(node[0], node[1])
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
	return err
}

// possibleKeys resolves a string, a path, or a variable that ranges over a literal array or the keys of a literal object.
func possibleKeys(rule *ast.Rule, key *ast.Term) (paths [][]string) {
	switch value := key.Value.(type) {
	case ast.String:
		return [][]string{{string(value)}}
	case *ast.Array:
		var path []string
		if ast.As(value, &path) == nil {
			return [][]string{path}
		}
	case ast.Var:
		ast.WalkExprs(rule, func(expr *ast.Expr) bool {
			declaration, ok := expr.Terms.(*ast.SomeDecl)
			if !ok {
				return false
			}
			if member, ok := declaration.Symbols[0].Value.(ast.Call); ok && member[1].Equal(key) {
				add := func(term *ast.Term) { paths = append(paths, possibleKeys(rule, term)...) }
				switch domain := member[len(member)-1].Value.(type) {
				case *ast.Array:
					domain.Foreach(add)
				case ast.Object:
					domain.Foreach(func(key, _ *ast.Term) { add(key) })
				}
			}
			return false
		})
	}
	return paths
}

func TestCalicosNativeKindsAreRead(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	cloud.DefineKind("alpha", "projectcalico.org/v3", "IPPool", "ippools", false)
	cloud.Apply("alpha", testcloud.Object{"apiVersion": "projectcalico.org/v3", "kind": "IPPool", "metadata": testcloud.Object{"name": "pods"}})
	s := take(t, Options{})
	equal(t, "pools", len(s.Items("kubernetes.calico_ippools")), 1)
	equal(t, "blocks", string(s.Source("kubernetes.calico_blockaffinities").State), "absent")
}
