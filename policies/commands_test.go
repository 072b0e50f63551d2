package policies_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/loader"
)

const pluginName = "kubectl openstack"

var (
	programs = []string{"kubectl", "openstack", "clusterctl", "helm"}
	// commandInText matches a program with a subcommand, an option or a computed value after it.
	commandInText = regexp.MustCompile(`(^|[\s:;(` + "`" + `])(` + strings.Join(programs, "|") + `) ([a-z-]|$)`)
)

// Text is not quoted, and gets none of the run's flags.
func TestNoBuiltInPolicyBuildsACommandAsText(t *testing.T) {
	for name, module := range builtInModules(t) {
		if strings.HasPrefix(name, "lib/fixture/") {
			continue
		}
		for _, rule := range module.Rules {
			for _, mistake := range commandMistakes(rule) {
				t.Errorf("%s:%d: %s; see docs/policies.md#commands", name, rule.Location.Row, mistake)
			}
		}
	}
}

func TestEachWayToBuildACommandAsTextIsSeen(t *testing.T) {
	for _, value := range []string{
		`"Run: kubectl get nodes"`, `$"openstack port show {input.id}"`, `$"kubectl {input.verb}"`, `sprintf("openstack port show %s", [input.id])`,
		`concat(" ", ["kubectl", "get", "nodes"])`, `["kubectl", "delete", "node", input.name]`, `["openstack", "port", "list", "--router", input.id, "--long"]`,
		`concat("\n", ["One step.", "Another."])`, `$"One step.\n{input.step}"`,
	} {
		if rule := ast.MustParseModule("package rules.a.b\nadvice := " + value).Rules[0]; len(commandMistakes(rule)) == 0 {
			t.Errorf("%s passes", value)
		}
	}
}

func commandMistakes(rule *ast.Rule) (mistakes []string) {
	// The library has always given this one piece of advice as text. It holds no command.
	isOneText := rule.Module.Package.Path.String() == "data.lib.admit"
	var visit func(*ast.Term) bool
	visit = func(term *ast.Term) bool {
		switch value := term.Value.(type) {
		case *ast.TemplateString:
			for _, part := range value.Parts {
				ast.WalkTerms(part, visit)
			}
			return true
		case ast.String:
			if commandInText.MatchString(string(value)) && value != pluginName {
				mistakes = append(mistakes, value.String()+" holds a command as text")
			}
			if strings.Contains(string(value), "\n") && !isOneText {
				mistakes = append(mistakes, "give the lines of advice as a list")
			}
		case ast.Call:
			if value[0].String() == "split" {
				return true
			}
			if value[0].String() == "concat" && isCommand(value[2]) {
				mistakes = append(mistakes, "a command is joined into text")
			}
		case *ast.Array:
			if isCommand(term) && hasUnmarkedValue(value) {
				mistakes = append(mistakes, term.String()+` has a computed value that is neither paired with its option nor after "--"`)
			}
		}
		return false
	}
	ast.WalkTerms(rule, visit)
	return mistakes
}

func isCommand(term *ast.Term) bool {
	list, isList := term.Value.(*ast.Array)
	return isList && list.Len() > 1 && slices.Contains(programs, literal(list.Elem(0)))
}

// hasUnmarkedValue allows a computed subcommand, which stands before any option and is never last, and a function that is named for the option that it gives.
func hasUnmarkedValue(command *ast.Array) bool {
	for i := 1; i < command.Len() && literal(command.Elem(i)) != "--"; i++ {
		switch command.Elem(i).Value.(type) {
		case ast.String, *ast.Array, *ast.ArrayComprehension:
		default:
			if strings.Contains(command.Elem(i).String(), "_option(") {
				continue
			}
			if i == command.Len()-1 || strings.HasPrefix(literal(command.Elem(i-1)), "-") {
				return true
			}
		}
	}
	return false
}

func literal(term *ast.Term) string {
	text, _ := term.Value.(ast.String)
	return string(text)
}

// builtInModules returns the policies without their tests, by file.
func builtInModules(t *testing.T) map[string]*ast.Module {
	t.Helper()
	loaded, err := loader.NewFileLoader().WithProcessAnnotation(true).All([]string{"lib", "rules", "views"})
	if err != nil {
		t.Fatal(err)
	}
	modules := map[string]*ast.Module{}
	for name, module := range loaded.ParsedModules() {
		if !strings.HasSuffix(name, "_test.rego") {
			modules[name] = module
		}
	}
	return modules
}
