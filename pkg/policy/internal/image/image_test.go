package image

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/version"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var saved = sync.OnceValue(func() []byte { return must(Compile()).Save() })

// describe prints what a run can see of a module, apart from its rules' text.
func describe(compiler *ast.Compiler, notes Notes, module *ast.Module) []string {
	var lines []string
	for _, rule := range Branches(module.Rules) {
		var dependencies []string
		for _, dependency := range notes[rule].Dependencies {
			dependencies = append(dependencies, dependency.Location.String())
		}
		slices.Sort(dependencies)
		lines = append(lines, fmt.Sprint(rule.Location, rule.Head.Location, notes[rule].Inputs, dependencies, string(must(json.Marshal(rule.Annotations)))))
		ast.WalkExprs(rule.Body, func(expr *ast.Expr) bool {
			lines = append(lines, expr.Location.String())
			return false
		})
		ast.WalkTerms(rule.Body, func(term *ast.Term) bool {
			if index := compiler.ComprehensionIndex(term); index != nil {
				lines = append(lines, index.String())
			}
			if object, ok := term.Value.(*ast.ObjectComprehension); ok {
				lines = append(lines, object.Key.Location.String())
			}
			return false
		})
	}
	for _, rule := range module.Rules {
		for _, link := range compiler.GetAnnotationSet().Chain(rule) {
			lines = append(lines, link.Path.String()+string(must(json.Marshal(link.Annotations))))
		}
	}
	return lines
}

func TestASavedImageLinksToWhatStockOPACompiles(t *testing.T) {
	loaded, sources, modules := Load(saved()), map[string]*ast.Module{}, map[string]*ast.Module{}
	for _, name := range slices.DeleteFunc(slices.Clone(Names()), IsFixture) {
		sources[name] = must(Source(name))
	}
	for _, module := range loaded.Modules {
		modules[module.Package.Location.File] = module
	}
	stock, linked := ast.NewCompiler().WithCapabilities(Sandbox()), ast.NewCompiler()
	stock.Compile(sources)
	if Link(linked, modules, loaded.Notes); stock.Failed() || linked.Failed() || len(modules) != len(sources) {
		t.Fatal(stock.Errors, linked.Errors, len(modules), len(sources))
	}
	notes := NotesOf(stock)
	for name, want := range stock.Modules {
		got := linked.Modules[name]
		if !got.Package.Equal(want.Package) || !slices.EqualFunc(Branches(got.Rules), Branches(want.Rules), func(a, b *ast.Rule) bool {
			return a.Default == b.Default && a.Head.Equal(b.Head) && a.Body.Equal(b.Body)
		}) {
			t.Fatalf("%s loads as\n%s\nand compiles to\n%s", name, got, want)
		}
		if got, want := describe(linked, loaded.Notes, got), describe(stock, notes, want); !slices.Equal(got, want) {
			t.Fatalf("%s loads with\n%q\nand compiles with\n%q", name, got, want)
		}
	}
}

func TestTheSameSourcesGiveTheSameFile(t *testing.T) {
	if !bytes.Equal(saved(), must(Compile()).Save()) {
		t.Error("two images differ, so releases would too")
	}
}

func replace[T any](t *testing.T, variable *T, value T) {
	before := *variable
	*variable = value
	t.Cleanup(func() { *variable = before })
}

func TestAStaleOrDamagedImageIsNotLoaded(t *testing.T) {
	fewer := Names()[1:]
	for name, spoil := range map[string]func(t *testing.T, file []byte) []byte{
		"absent":        func(*testing.T, []byte) []byte { return nil },
		"cut short":     func(_ *testing.T, file []byte) []byte { return file[:len(file)/2] },
		"one wrong bit": func(_ *testing.T, file []byte) []byte { file[len(file)/2] ^= 1; return file },
		"another OPA":   func(t *testing.T, file []byte) []byte { replace(t, &version.Version, "9.0.0"); return file },
		"other code":    func(t *testing.T, file []byte) []byte { replace(t, &code, embed.FS{}); return file },
		"a module less": func(t *testing.T, file []byte) []byte {
			replace(t, &Names, func() []string { return fewer })
			return file
		},
		"an edited module": func(t *testing.T, file []byte) []byte {
			original := text
			replace(t, &text, func(name string) []byte { return bytes.Replace(original(name), []byte("=="), []byte("!="), 1) })
			return file
		},
	} {
		t.Run(name, func(t *testing.T) {
			if Load(spoil(t, bytes.Clone(saved()))) != nil {
				t.Error("it was loaded")
			}
		})
	}
}
