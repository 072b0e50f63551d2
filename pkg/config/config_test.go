package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/saved"
)

const sample = "../../testdata/formats/v1/config.yaml"

func sampleText(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile(sample)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheStoredSampleOpensHoweverItIsSaved(t *testing.T) {
	dir, text := t.TempDir(), sampleText(t)
	want := &Config{
		APIVersion: "kubectl-openstack/v1", Kind: "Config",
		Cluster:     Cluster{Name: "prod", PodNetwork: "routed", CIDRs: []string{"10.244.0.0/16"}, Firewall: "ovn"},
		Contexts:    map[string]Cluster{"edge": {Cloud: "edge-project", Region: "RegionTwo", Name: "edge", Routers: []string{"edge"}, CSIClusterID: "edge"}},
		Policies:    []string{filepath.Join(dir, "acme")},
		Signature:   &Signature{Key: filepath.Join(dir, "acme.pem"), Algorithm: "ES256", Scope: "write"},
		RuleTimeout: Duration{time.Minute},
		Collect:     []Resource{{Group: "networking.k8s.io", Resource: "networkpolicies"}},
		Rules: map[string]Rule{
			"routes/stale-route": {Severity: "warning", Fix: new(false)},
			"quota/headroom":     {Params: map[string]json.RawMessage{"percent": json.RawMessage("80")}},
			"connectivity/mtu":   {Enabled: new(false)},
			"routes/headroom":    {Replace: true},
		},
		Waivers: []Waiver{{Rule: "routes/missing-route", Subject: "Node/edge-*", Reason: "routed by BGP", Expires: Date{time.Date(2027, 6, 30, 0, 0, 0, 0, time.UTC)}}},
	}
	forms := saved.Forms(text)
	for _, date := range []string{`2027-06-30`, `"2027-06-30"`, `'2027-6-30'`, `2027-06-30T00:00:00Z`, `2027/06/30`} {
		forms[date] = []byte(strings.Replace(text, "2027-06-30", date, 1))
	}
	for name, form := range forms {
		path := filepath.Join(dir, "config.yaml")
		if err := os.WriteFile(path, form, 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Load(path)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
	edge := want.For("edge")
	if edge.Name != "edge" || edge.PodNetwork != "routed" || len(edge.CIDRs) != 1 || want.For("other").Name != "prod" {
		t.Errorf("context edge gives %+v", edge)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"waiver: []":                           `unknown key "waiver"; did you mean "waivers"?`,
		"contexts: {a: {podnetwork: routed}}":  `did you mean "podNetwork"?`,
		"waivers: [{expiry: 2027-01-01}]":      `did you mean "expires"?`,
		"signature: {kye: a}":                  `did you mean "key"?`,
		"rules: {a/b: {enabled: 'no'}}":        "rules.a/b.enabled must be true or false",
		"rules: {a/b: {severity: warn}}":       "warning",
		"cluster: {cidrs: 10.0.0.0/8}":         "must be a list",
		"cluster: {cidrs: [10.0.0.0]}":         "not a pod range",
		"cluster: {name: 0123}":                "put it in quotes",
		"cluster: {podNetwork: routd}":         `did you mean "routed"?`,
		"collect: [{resource: secrets}]":       "never collects Secrets",
		"collect: [{resource: Secrets}]":       "lower-case plural",
		"collect: [{resource: nodes}]":         "collected already",
		"waivers: [{rule: a, reason: r}]":      "needs an expiry",
		"waivers: [{rule: a}]":                 "needs a reason",
		"waivers: [{expires: 01/02/2027}]":     "YYYY-MM-DD",
		"ruleTimeout: 5":                       "30s or 2m",
		"apiVersion: kubectl-openstack/v2":     "upgrade",
		"kind: Snapshot":                       `kind is "Snapshot"`,
		"- a":                                  "not a mapping",
		`{"cluster": {"name": "a"`:             "not valid JSON",
		"rules: {a/b: {}}\nrules: {c/d: {}}\n": "already",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v lacks %q", text, err, want)
		}
	}
}

func TestWhereTheFileIsFound(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	write := func(path, name string) string {
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("cluster: {name: "+name+"}"), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	expect := func(flag, name string) {
		t.Helper()
		if got, err := Load(flag); err != nil || got.Cluster.Name != name {
			t.Errorf("got %+v, %v; want %q", got, err, name)
		}
	}
	write("config.yaml", "here")
	write("kubectl-openstack/config.yaml", "here")
	t.Setenv("KUBECTL_OPENSTACK_CONFIG", "")
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, "xdg"))
	expect("", "")
	write("xdg/kubectl-openstack/config.yaml", "default")
	expect("", "default")
	t.Setenv("KUBECTL_OPENSTACK_CONFIG", write("variable.yaml", "variable"))
	expect("", "variable")
	expect(write("flag.yaml", "flag"), "flag")
	if _, err := Load("missing.yaml"); err == nil {
		t.Error("a named file may be missing")
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sampleText(f)))
	f.Add([]byte(`{"waivers": [{"expires": null}], "ruleTimeout": "1s"}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		config, err := Parse(text)
		if err != nil {
			return
		}
		for _, resource := range config.Collect {
			if resource.Resource == "secrets" {
				t.Error("Secrets would be collected")
			}
		}
		for _, waiver := range config.Waivers {
			if waiver.Expires.IsZero() || waiver.Reason == "" {
				t.Errorf("accepted %+v", waiver)
			}
		}
	})
}
