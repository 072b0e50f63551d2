package release_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/kubectl-openstack/kubectl-openstack/"

// An internal type has no import path for a caller, so moving it breaks nothing.
var internalPath = regexp.MustCompile(regexp.QuoteMeta(module) + `[\w/]*internal/[\w/]+\.`)

// goNames lists the exported names of the packages that another module can import, with their types.
func goNames(t *testing.T) []string {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", "./cmd/kubectl-openstack")
	list.Dir = inRepository(".")
	output, err := list.Output()
	check(t, err)
	exports := map[string]string{}
	for line := range strings.Lines(string(output)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })

	api := goAPI{seen: map[*types.Named]bool{}}
	for path := range exports {
		if !strings.HasPrefix(path, module) || strings.Contains(path, "/internal/") || strings.Contains(path, "/cmd/") {
			continue
		}
		pkg, err := compiled.Import(path)
		check(t, err)
		for _, name := range pkg.Scope().Names() {
			api.add(pkg.Name(), pkg.Scope().Lookup(name))
		}
	}
	return api.lines
}

type goAPI struct {
	lines []string
	seen  map[*types.Named]bool
}

func (a *goAPI) add(owner string, object types.Object) {
	if !object.Exported() {
		return
	}
	line := fmt.Sprintf("go %s.%s %s", owner, object.Name(), spell(object.Type()))
	if constant, ok := object.(*types.Const); ok {
		line += " = " + constant.Val().ExactString()
	}
	a.lines = append(a.lines, line)
	a.follow(object.Type())
}

// follow adds the members of the module's types that a caller can reach. Of an internal type, that is the data.
func (a *goAPI) follow(reached types.Type) {
	switch reached := types.Unalias(reached).(type) {
	case interface{ Elem() types.Type }:
		a.follow(reached.Elem())
	case *types.Named:
		if a.seen[reached] || reached.Obj().Pkg() == nil || !strings.HasPrefix(reached.Obj().Pkg().Path(), module) {
			return
		}
		a.seen[reached] = true
		public := !strings.Contains(reached.Obj().Pkg().Path(), "/internal/")
		if fields, ok := reached.Underlying().(*types.Struct); ok {
			for i := range fields.NumFields() {
				if public || fields.Tag(i) != "" {
					a.add(spell(reached), fields.Field(i))
				}
			}
		}
		for method := range types.NewMethodSet(types.NewPointer(reached)).Methods() {
			if public {
				a.add(spell(reached), method.Obj())
			}
		}
	}
}

// spell leaves out what no caller depends on: aliases, the names of parameters, and the paths of internal packages.
func spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return "*" + spell(t.Elem())
	case *types.Slice:
		return "[]" + spell(t.Elem())
	case *types.Signature:
		return "func" + spell(t.Params()) + map[bool]string{true: "..."}[t.Variadic()] + " " + spell(t.Results())
	case *types.Tuple:
		var parts []string
		for variable := range t.Variables() {
			parts = append(parts, spell(variable.Type()))
		}
		return "(" + strings.Join(parts, ", ") + ")"
	default:
		return strings.ReplaceAll(internalPath.ReplaceAllString(t.String(), "internal."), module+"pkg/", "")
	}
}
