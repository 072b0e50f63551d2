package policy_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

type tree map[string]string

func (files tree) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// load compiles the files under p/ with the given config.
func load(t *testing.T, settings string, files tree) (*policy.Catalog, error) {
	t.Helper()
	files["config.yaml"] = "policies: [p]\n" + settings
	cfg, err := config.Load(filepath.Join(files.write(t), "config.yaml"))
	if err != nil {
		return nil, err
	}
	return policy.Load(cfg)
}

func engine(t *testing.T, settings string, files tree, rules ...string) *policy.Engine {
	t.Helper()
	catalog, err := load(t, settings, files)
	if err != nil {
		t.Fatal(err)
	}
	chosen, err := catalog.Engine(policy.Options{Rules: rules})
	if err != nil {
		t.Fatal(err)
	}
	return chosen
}

func evaluate(t *testing.T, e *policy.Engine, state *snapshot.Snapshot) *policy.Result {
	t.Helper()
	result, err := e.Evaluate(t.Context(), state)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// rule starts its body on line 6.
func rule(name, body string) string {
	return "# METADATA\n# title: T\n# custom: {severity: error, params: {limit: {default: 1}}}\npackage rules.acme." + name + "\n\n" + body + "\n"
}

const everyPort = `findings contains {"subject": s, "message": "m", "actions": [a]} if {
	some port in input.openstack.ports
	s := data.lib.cloud.ref("Port", port)
	a := {"verb": "port.add-address-pair", "target": s, "params": {"ip_address": "192.0.2.1"}}
}`

func twoPorts() *snapshot.Snapshot {
	state := snapshot.New(time.Date(2027, 6, 30, 23, 0, 0, 0, time.UTC))
	state.Set("kubernetes.nodes", nil)
	state.Set("openstack.servers", nil)
	state.Set("openstack.ports", []json.RawMessage{
		json.RawMessage(`{"id":"1","name":"edge-1","device_id":"","tags":["protected"]}`),
		json.RawMessage(`{"id":"2","name":"core-1","device_id":"","tags":[]}`),
	})
	return state
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v lacks %q", err, part)
		}
	}
}

func TestMistakesFailToLoad(t *testing.T) {
	finding := func(condition string) tree {
		return tree{"p/r.rego": rule("r", `findings contains 1 if { `+condition+` }`)}
	}
	for name, c := range map[string]struct {
		settings string
		files    tree
		want     []string
	}{
		"field":                   {"", finding(`some p in input.openstack.ports; p.devise_id`), []string{"r.rego:6", `"device_id"`}},
		"field via library":       {"", finding(`some ps in data.lib.nodes.ports; some p in ps; p.devise_id`), []string{"r.rego:6", `"device_id"`}},
		"field of argument":       {"", tree{"p/r.rego": rule("r", "f(n) if n.spec.providerId\nfindings contains 1 if f(input.kubernetes.nodes[_])")}, []string{"r.rego:6", `"providerID"`}},
		"field below the library": {"", finding(`data.lib.nodes.server[_].stauts`), []string{"r.rego:6", `"status"`}},
		"field of a result":       {"", tree{"p/r.rego": rule("r", "first(l) := sort(l)[0]\nfindings contains 1 if first(data.lib.nodes.ports[_]).colour")}, []string{"r.rego:7", `no field "colour"`}},
		"field in every":          {"", finding(`every p in data.lib.cloud.ports { p.devise_id }`), []string{"r.rego:6", `"device_id"`}},
		"field of data":           {"", tree{"p/r.rego": rule("r", "findings contains 1 if { some f in data.acme.freezes; f.untill }"), "p/acme/data.yaml": "freezes: [{until: x}]"}, []string{"r.rego:6", `"until"`}},
		"field of a fact":         {"", finding(`data.lib.facts.firewall.valeu`), []string{"r.rego:6", `"value"`}},
		"fact":                    {"", finding(`data.lib.facts.firewall == "ovn"`), []string{"r.rego:6", "never equals a string"}},
		"fact, unequal":           {"", finding(`"ovn" != data.lib.facts.firewall`), []string{"r.rego:6", "never equals a string"}},
		"fact, negated":           {"", finding(`f := data.lib.facts.cluster_name; not f == "a"`), []string{"r.rego:6", "never equals a string"}},
		"fact in a set":           {"", finding(`data.lib.facts.firewall in {"ovn", "ovs"}`), []string{"r.rego:6", "never equals a string"}},
		"fact as argument":        {"", tree{"p/r.rego": rule("r", "is(f, text) := f == text\nfindings contains 1 if is(data.lib.facts.firewall, lower(\"OVN\"))")}, []string{"r.rego:6", "never equals a string"}},
		"given fact":              {"", finding(`data.lib.settings.cluster.firewall == "ovn"`), []string{"r.rego:6", "never equals a string"}},
		"collection":              {"", finding(`input.openstack.prots`), []string{"r.rego:6", `"ports"`}},
		"library name":            {"", finding(`data.lib.nodes.by_nme`), []string{"r.rego:6", `"by_name"`}},
		"library function":        {"", finding(`data.lib.ip.cover("a", "b")`), []string{"r.rego:6", `"covers"`}},
		"library typo":            {"", finding(`data.lib.node.by_name`), []string{"r.rego:6", `"lib.nodes"`}},
		"a name that went":        {"", finding(`data.lib.nodes.from_an_old_release`), []string{"r.rego:6", "can change in any release"}},
		"a name that moved":       {"", finding(`data.lib.quotas.room("a")`), []string{"r.rego:6", "moved to lib.internal.quotas.room"}},
		"recursion":               {"", tree{"p/r.rego": rule("r", "findings contains 1 if data.rules[_][_].findings")}, []string{"recursi"}},
		"data file":               {"", finding(`data.acme.vips`), []string{"r.rego:6", "data.acme is neither"}},
		"network":                 {"", finding(`http.send({})`), []string{"r.rego:6", "no network"}},
		"clock":                   {"", finding(`time.now_ns()`), []string{"now_ns is not available"}},
		"environment":             {"", finding(`opa.runtime()`), []string{"opa.runtime is not available"}},
		"no metadata":             {"", tree{"p/r.rego": "package rules.acme.r\nfindings contains 1"}, []string{"METADATA"}},
		"no findings":             {"", tree{"p/r.rego": rule("r", "finding contains 1")}, []string{"must define `findings"}},
		"package":                 {"", tree{"p/r.rego": "package rule.acme.r\nfindings contains 1"}, []string{"would never run"}},
		"guard package":           {"", tree{"p/r.rego": "package guard.r\nvetoes contains 1"}, []string{"would never run"}},
		"library package":         {"", tree{"p/r.rego": "package lib.nodes\nx := 1"}, []string{"plugin's own"}},
		"reserved data":           {"", tree{"p/user/data.yaml": "grace_ns: 1"}, []string{"data.user is not for data files"}},
		"empty":                   {"", tree{"p/README.md": ""}, []string{"no Rego"}},
		"built-in name":           {"", tree{"p/r.rego": "package rules.addresses.server_gone\nfindings contains 1"}, []string{"replace: true"}},
		"nothing replaced":        {"rules: {addresses/server-gone: {replace: true}}", finding("true"), []string{"no loaded policy"}},
		"rule":                    {"rules: {addresses/sever-gone: {fix: false}}", finding("true"), []string{`"addresses/server-gone"`}},
		"parameter":               {"rules: {acme/*: {params: {limt: 2}}}", finding("true"), []string{`did you mean "limit"`}},
		"parameter type":          {"rules: {acme/r: {params: {limit: two}}}", finding("true"), []string{"like its default"}},
		"waived rule":             {"waivers: [{rule: acme/s, reason: r, expires: 2027-01-01}]", finding("true"), []string{`"acme/r"`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := load(t, c.settings, c.files)
			wantError(t, err, c.want...)
		})
	}
}

func TestValidRegoLoads(t *testing.T) {
	body := `team_of(labels) := labels.team
never_called(x) := x.whatever
by_name := {p.name: p | some p in input.openstack.ports}
by_id[p.id] := p if some p in input.openstack.ports
label(o) := o.metadata.name
label(o) := o.name
`
	for _, condition := range []string{
		`parsed := urlquery.decode_object("team=a"); parsed.team`,
		`some n in input.kubernetes.nodes; parsed := json.unmarshal(n.metadata.annotations.owner); parsed.owners[_].squad`,
		`some n in data.lib.nodes.by_name; labels := n.metadata.labels; labels.squad`,
		`team_of(input.kubernetes.nodes[_].metadata.labels)`,
		`some s in data.lib.nodes.server; m := object.get(s, "metadata", {}); m.squad`,
		`some p in data.lib.cloud.ports; extra := object.get(p, "acme:extra", {}); extra.squad`,
		`some p in data.lib.cloud.ports; both := object.union(p, yaml.unmarshal(p.description)); both.squad`,
		`index := by_name; index["alpha-1"]`,
		`object.remove({"a": 1}, ["a"])`,
		`index := by_id; index.abc`,
		`all := data.lib.nodes.by_name; all["worker-1"]`,
		`some m in input.kubernetes.machines; m.spec.squad`,
		`some f in data.acme.freezes; not f.lifted`,
		`label(data.lib.cloud.ports[_]) == label(data.lib.nodes.by_name[_])`,
		`[x | x = data.lib.cloud.ports[_]] != [x.squad | x = json.unmarshal("{}")]`,
		`walk(input.openstack.ports, [_, found]); found.squad`,
		`data.lib.facts.firewall.value == "ovn"`,
		`data.lib.facts.firewall == {"value": "ovn", "origin": "--firewall"}`,
	} {
		body += "findings contains 1 if { " + condition + " }\n"
	}
	catalog, err := load(t, "", tree{"p/r.rego": rule("r", body), "p/acme/data.yaml": "freezes: [{until: x}]"})
	if err != nil || len(catalog.Warnings()) > 0 {
		t.Fatal(err, warningsOf(catalog))
	}
}

func TestADoubtfulFieldLoadsWithAWarning(t *testing.T) {
	catalog, err := load(t, "", tree{"p/r.rego": rule("r", `findings contains 1 if { some m in input.kubernetes.machines; m.spec.providerId }
findings contains 1 if { some ps in data.lib.nodes.ports; some p in ps; p.cidr }`)})
	if got := warningsOf(catalog); err != nil || len(got) != 2 || !strings.Contains(got[0], `did you mean "providerID"?`) || !strings.Contains(got[1], `r.rego:7 reads the field "cidr"`) {
		t.Fatal(err, got)
	}
}

func warningsOf(c *policy.Catalog) []string {
	if c == nil {
		return nil
	}
	return c.Warnings()
}

func TestMalformedFindingsNameTheRule(t *testing.T) {
	const subject = `"subject": {"kind": "Port", "id": "1"}`
	cases := map[string][2]string{
		"a": {`"text"`, "wrong type"},
		"b": {`{"message": "m"}`, "subject needs"},
		"c": {`{` + subject + `}`, "no message"},
		"d": {`{` + subject + `, "message": "m", "action": []}`, "action is an unknown key"},
		"e": {`{` + subject + `, "message": "m", "severity": "fatal"}`, `"fatal"`},
		"f": {`{` + subject + `, "message": "m", "actions": [{"verb": "server.delete", "target": {"kind": "Port", "id": "1"}}]}`, "server.delete"},
		"g": {`{` + subject + `, "message": "m", "actions": [{"verb": "port.add-address-pair", "target": {"kind": "Port", "id": "9"}, "params": {"ip_address": "192.0.2.1"}}]}`, "not in the snapshot"},
	}
	files := tree{}
	for name, c := range cases {
		files["p/"+name+".rego"] = rule(name, "findings contains "+c[0])
	}
	catalog, err := load(t, "", files)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range cases {
		e, err := catalog.Engine(policy.Options{Rules: []string{"acme/" + name}})
		if err == nil {
			_, err = e.Evaluate(t.Context(), twoPorts())
		}
		wantError(t, err, "rule acme/"+name, c[1])
	}
}

func TestARuleThatCannotRunIsSkippedAndTheOthersRun(t *testing.T) {
	e := engine(t, "ruleTimeout: 1s", tree{
		"p/a.rego": rule("a_error", `findings contains 1 if { some p in input.openstack.ports; net.cidr_contains(p.name, "10.0.0.1") }`),
		"p/b.rego": rule("b_endless", `findings contains 1 if { r := numbers.range(1, 9999); some a in r; some b in r; some c in r; a + b + c == 0 }`),
		"p/c.rego": rule("c_direct", `findings contains 1 if { some _ in input.openstack.routers }`),
		"p/d.rego": rule("d_library", `findings contains 1 if { some _ in data.lib.cloud.routers }`),
		"p/e.rego": rule("e_whole", `findings contains 1 if { some _ in object.get(input.openstack, "routers", []) }`),
		"p/f.rego": rule("f_else", "f := 1 if { false } else := count(input.openstack.routers)\nfindings contains 1 if f > 0"),
		"p/g.rego": rule("g_tolerant_library", `findings contains 1 if { some _ in data.lib.lifecycle.node_transition }`),
		"p/z.rego": rule("z_good", everyPort),
	}, "acme")
	state := twoPorts()
	state.SetMissing("openstack.routers", snapshot.Forbidden, "403")
	result := evaluate(t, e, state)

	want := []string{"invalid CIDR", "did not finish", "routers is forbidden (403)", "routers is forbidden", "not-collected", "routers is forbidden", "not-collected"}
	if len(result.Skipped) != len(want) {
		t.Fatalf("skipped: %v", result.Skipped)
	}
	for i, skip := range result.Skipped {
		if !strings.Contains(skip.Reason, want[i]) {
			t.Errorf("%s: %q lacks %q", skip.Rule, skip.Reason, want[i])
		}
	}
	if len(result.Findings) != 2 || !slices.Equal(result.Checked, []string{"acme/z-good"}) {
		t.Errorf("findings %v, checked %v", result.Findings, result.Checked)
	}
}

func TestAnAbsentSourceIsNoSkip(t *testing.T) {
	text := strings.Replace(rule("r", everyPort), "severity: error", "severity: error, requires: [openstack.pools]", 1)
	state := twoPorts()
	state.SetMissing("openstack.pools", snapshot.Absent, "")
	result := evaluate(t, engine(t, "", tree{"p/r.rego": text}, "acme"), state)
	if len(result.Skipped)+len(result.Findings) != 0 || !slices.Equal(result.NotApplicable, []string{"acme/r"}) {
		t.Errorf("%+v", result)
	}
}

func TestAChangedCopyIsEvaluatedAfresh(t *testing.T) {
	e, state := engine(t, "", tree{"p/r.rego": rule("r", everyPort)}, "acme"), twoPorts()
	before := evaluate(t, e, state).Findings
	changed := state.Clone()
	changed.Remove(snapshot.Ref{Kind: "Port", ID: "1"})
	if err := changed.Put(snapshot.Ref{Kind: "Port", ID: "2"}, json.RawMessage(`{"id":"2","name":"renamed"}`)); err != nil {
		t.Fatal(err)
	}
	after := evaluate(t, e, changed).Findings
	if len(after) != 1 || after[0].Subject.Name != "renamed" || after[0].Fingerprint != before[0].Fingerprint {
		t.Errorf("before %v, after %v", before, after)
	}
	if diff := cmp.Diff(before, evaluate(t, e, state).Findings); diff != "" {
		t.Error(diff)
	}
}

func TestTheConfigTunesRules(t *testing.T) {
	limited := `findings contains {"subject": {"kind": "Port", "id": "1"}, "message": $"{p.limit} {data.acme.word}"} if p := data.lib.settings.params(rego.metadata.chain())`
	catalog, err := load(t, `rules:
  "*": {enabled: false}
  acme/*: {enabled: true, severity: info}
  acme/a: {severity: warning, params: {limit: 7}, fix: false}
  acme/c: {fix: true}
  addresses/server-gone: {replace: true, enabled: true}`, tree{
		"p/a.rego": rule("a", limited), "p/b.rego": rule("b", limited), "p/c.rego": rule("c", limited),
		"p/acme/words.yaml": "\ufeffword: hello\r\n",
		"p/gone.rego":       strings.Replace(rule("r", limited), "acme.r", "addresses.server_gone", 1),
	})
	if err != nil {
		t.Fatal(err)
	}
	e, err := catalog.Engine(policy.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []any
	findings := evaluate(t, e, twoPorts()).Findings
	for _, f := range findings {
		got = append(got, f.Rule, string(f.Severity), f.Message, e.Fixes(f))
	}
	want := []any{
		"addresses/server-gone", "error", "1 hello", true,
		"acme/a", "warning", "7 hello", false,
		"acme/b", "info", "1 hello", false,
		"acme/c", "info", "1 hello", true,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
	for pattern, fixes := range map[string]bool{"acme/b": true, "acme/*": false} {
		if named, err := catalog.Engine(policy.Options{Rules: []string{pattern}}); err != nil || named.Fixes(findings[2]) != fixes {
			t.Errorf("--rule %s: fixing info should be %v (%v)", pattern, fixes, err)
		}
	}
	_, err = catalog.Engine(policy.Options{Rules: []string{"quota/*"}})
	wantError(t, err, "disabled")
}

func TestWaivers(t *testing.T) {
	result := evaluate(t, engine(t, `waivers:
- {rule: acme/*, subject: Port/edge-*, reason: on its last day, expires: 2027-06-30}
- {rule: acme/r, subject: Port/core-1, reason: too late, expires: 2027-06-29}
- {rule: acme/r, subject: Node/core-1, reason: another kind, expires: 2028-01-01}
- {rule: quota/headroom, reason: did not run, expires: 2028-01-01}`, tree{"p/r.rego": rule("r", everyPort)}, "acme"), twoPorts())

	core, edge := result.Findings[0], result.Findings[1]
	if core.Waiver != nil || len(core.Actions) != 1 {
		t.Errorf("an expired waiver holds: %+v", core)
	}
	if edge.Waiver == nil || edge.Waiver.Reason != "on its last day" || len(edge.Actions) != 0 {
		t.Errorf("not waived: %+v", edge)
	}
	if len(result.Notices) != 2 || !strings.Contains(result.Notices[0], "expired on 2027-06-29") || !strings.Contains(result.Notices[1], "unused") {
		t.Errorf("notices: %q", result.Notices)
	}
	if result.Findings = result.Findings[1:]; result.Fails(policy.Info) {
		t.Error("a waived finding fails the run")
	}
}

func TestGuards(t *testing.T) {
	actions := map[string]verbs.Action{
		"a": {Verb: "port.delete", Target: snapshot.Ref{Kind: "Port", ID: "1"}},
		"b": {Verb: "port.delete", Target: snapshot.Ref{Kind: "Port", ID: "2"}},
	}
	for name, c := range map[string]struct {
		condition string
		vetoed    int
		reason    string
	}{
		"tag":            {`"protected" in action.resource.tags`, 1, "no (guard my-guard)"},
		"unknown source": {`count(input.openstack.routers) > 5`, 2, "cannot decide: openstack.routers"},
		"error":          {`to_number(action.verb) > 5`, 2, "cannot decide"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			guard := "package guards.my_guard\nvetoes contains {\"action\": action.id, \"reason\": \"no\"} if { some action in input.plan.actions; " + c.condition + " }"
			reasons, err := engine(t, "", tree{"p/g.rego": guard}).Vetoes(t.Context(), twoPorts(), actions)
			if err != nil || len(reasons) != c.vetoed || !strings.Contains(reasons["a"], c.reason) {
				t.Errorf("%v, %v", reasons, err)
			}
		})
	}
	_, err := engine(t, "", tree{"p/g.rego": "package guards.g\nvetoes contains {\"action\": \"z\", \"reason\": \"no\"}"}).Vetoes(t.Context(), twoPorts(), actions)
	wantError(t, err, "guard g", `"z"`)
}

func TestAScaffoldPassesItsTestsAndOverwritesNothing(t *testing.T) {
	catalog, err := policy.Load(&config.Config{})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	paths, err := catalog.Scaffold(dir, "acme/vip-pair")
	if err != nil {
		t.Fatal(err)
	}
	repairing, err := catalog.ScaffoldRepair(t.TempDir(), "acme/vip-pair")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{paths[0]: false, repairing[0]: true} {
		if text, err := os.ReadFile(path); err != nil || bytes.Contains(text, []byte(`"actions"`)) != want {
			t.Errorf("%v\n%s", err, text)
		}
	}
	var out bytes.Buffer
	if err := policy.Test(t.Context(), &out, &config.Config{}, false, dir); err != nil || !strings.Contains(out.String(), "PASS: 2/2") || !strings.Contains(out.String(), "100%") {
		t.Errorf("%v\n%s", err, &out)
	}
	for name, want := range map[string]string{"acme/vip-pair": "exists already", "quota/headroom": "exists already", "../x": "CATEGORY/NAME", "acme/if": "keyword"} {
		_, err := catalog.Scaffold(dir, name)
		wantError(t, err, want)
	}
	if err := os.WriteFile(paths[1], []byte("package rules.acme.vip_pair_test\ntest_it if 1 == 2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantError(t, policy.Test(t.Context(), &out, &config.Config{}, false, dir), "1 of 1 tests failed")
}
