package verbs

import (
	"encoding/json"
	"io/fs"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/kubectl-openstack/kubectl-openstack/policies"
)

func TestTheRulesKnowTheSameProtocols(t *testing.T) {
	const file = "lib/reach/protocols.rego"
	text, err := fs.ReadFile(policies.Files, file)
	if err != nil {
		t.Fatal(err)
	}
	results, err := rego.New(rego.Module(file, string(text)), rego.Query("json.marshal(data.lib.reach)")).Eval(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var tables struct {
		Numbers   map[string]int `json:"_protocol_numbers"`
		WithPorts map[int]string `json:"port_protocol_names"`
	}
	encoded, _ := results[0].Expressions[0].Value.(string)
	if err := json.Unmarshal([]byte(encoded), &tables); err != nil || len(tables.WithPorts) == 0 {
		t.Fatal(encoded, err)
	}
	if diff := cmp.Diff(protocolNumbers, tables.Numbers); diff != "" {
		t.Errorf("-verbs +rules:\n%s", diff)
	}
	for number, name := range tables.WithPorts {
		rule := ruleParams{Direction: "ingress", Protocol: protocol(name), PortRangeMin: new(80), PortRangeMax: new(80)}
		if err := rule.check(); err != nil || protocolNumbers[name] != number {
			t.Errorf("the rules give ports to %s as protocol %d, and the verbs say: %v", name, number, err)
		}
	}
}
