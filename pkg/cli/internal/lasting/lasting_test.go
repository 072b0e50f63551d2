package lasting

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

var awkwardTexts = []string{
	`${file("x")}`, "%{ if true }", "$${x}", "a\nresource \"x\" \"y\" {}\n", "a\r- op: remove", "a\u2028- op: remove", "a\u0085b",
	`" \ */ # ---`, "no", "1e3", "\x1b[2J", "节点",
}

// printed writes a fix whose only item is the template, with the text in place of TEXT, and in every comment.
func printed(t *testing.T, format, template, text string) []byte {
	t.Helper()
	quoted, _ := json.Marshal(text)
	p := &plan.Plan{Before: &policy.Result{}, Remaining: []policy.Finding{{Message: text, Advice: text}}, Warnings: []string{text}}
	p.Cluster.Context = text
	fix := &Fix{format: format, plan: p, Items: make([]item, 1), left: p.Remaining}
	if err := json.Unmarshal([]byte(strings.ReplaceAll(template, "TEXT", string(quoted))), &fix.Items[0]); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := fix.Write(&out); err != nil {
		t.Fatal(err)
	}
	return []byte(out.String())
}

func TestTextStaysTextInHCL(t *testing.T) {
	for _, text := range awkwardTexts {
		code := printed(t, Terraform, `{"about": TEXT, "resource": {"type": "a", "name": "b", "attributes": [{"name": "c", "value": TEXT}]}}`, text)
		file, problems := hclsyntax.ParseConfig(code, "fix.tf", hcl.InitialPos)
		if problems.HasErrors() {
			t.Fatalf("%v in:\n%s", problems, code)
		}
		blocks := file.Body.(*hclsyntax.Body).Blocks
		if value, problems := blocks[0].Body.Attributes["c"].Expr.Value(nil); len(blocks) != 1 || problems.HasErrors() || value.AsString() != text {
			t.Errorf("%q is not the one value in:\n%s", text, code)
		}
	}
}

func TestTextStaysTextInAPatch(t *testing.T) {
	for _, text := range awkwardTexts {
		code := printed(t, Patch, `{"about": TEXT, "patch": {"target": {"kind": "Service", "name": TEXT}, "command": ["kubectl", TEXT],
			"operations": [{"op": "add", "path": "/a", "value": TEXT}]}}`, text)
		var operations []struct{ Op, Path, Value string }
		if err := yaml.Unmarshal(code, &operations); err != nil || len(operations) != 1 || operations[0].Value != text {
			t.Errorf("%q is not the one value (%v) in:\n%s", text, err, code)
		}
		code = printed(t, Patch, `{"about": TEXT, "patch": {"merge": {"a": TEXT}}}`, text)
		var merge map[string]string
		if err := yaml.Unmarshal(code, &merge); err != nil || len(merge) != 1 || merge["a"] != text {
			t.Errorf("%q is not the one value (%v) in:\n%s", text, err, code)
		}
	}
}
