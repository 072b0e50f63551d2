package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/joshdk/go-junit"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/net/html"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const oddName = "a<b id=odd>\"'&]]></script>\\\nb\t\x1b[31m\u009b\u202e"

func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func rendered(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// exported has a rule with each outcome, and the name wherever a cloud, cluster or config can put text.
func exported(name string) report.Export {
	finding := func(rule string, severity policy.Severity, fingerprint string) policy.Finding {
		return policy.Finding{
			Rule: rule, Severity: severity, Fingerprint: fingerprint, Subject: snapshot.Ref{Kind: "Port", ID: name, Name: name},
			Cause: "cause " + name, Message: "message " + name, Advice: "mend " + name,
			Evidence: ok(json.Marshal(map[string]string{"seen": name})),
		}
	}
	waived := finding("routes/waived", policy.Error, "4")
	waived.Waiver = &policy.Waiver{Reason: "because " + name, Expires: "2030-01-01"}
	state := &snapshot.Snapshot{Cluster: snapshot.Cluster{Context: name}, Cloud: snapshot.Cloud{ProjectName: name, Region: name}}
	export := report.Export{Version: "v1.2.3", Report: report.New(state, &policy.Result{
		Facts: map[string]policy.Fact{"cluster_name": {Value: ok(json.Marshal(name)), Origin: name}},
		Findings: []policy.Finding{
			finding("routes/broken", policy.Error, "1"), finding("routes/broken", policy.Warning, "2"),
			finding("acme/minor", policy.Info, "3"), waived,
		},
		Skipped: []policy.Skip{{Rule: "acme/blind", Reason: "forbidden " + name}},
		Checked: []string{"acme/minor", "routes/broken", "routes/clean", "routes/waived"}, NotApplicable: []string{"routes/idle"},
		Notices: []string{"unused waiver " + name},
	})}
	for _, rule := range []string{"acme/blind", "acme/minor", "routes/broken", "routes/clean", "routes/idle", "routes/waived"} {
		export.Rules = append(export.Rules, &policy.Rule{Name: rule, Severity: policy.Error})
	}
	return export
}

func topologyNamed(name string) *views.Topology {
	names := []string{name}
	return &views.Topology{
		Networks:      []views.Network{{ID: name, Name: name, Ranges: names}},
		Routers:       []views.Router{{Name: name, NetworkIDs: names, GatewayNetworkID: name}},
		Nodes:         []views.Node{{Name: name, NetworkID: &name, InternalIPs: names, SecurityGroups: names}},
		LoadBalancers: []views.LoadBalancer{{ID: &name, Name: &name, NetworkID: &name, Services: names}},
		Unknown:       names,
	}
}

func descriptionOf(name string) *views.Description {
	names, ref := []string{name}, snapshot.Ref{Kind: "Port", ID: name, Name: name}
	details := []views.Detail{{Name: "status", Values: names}}
	return &views.Description{
		Subject: ref, Details: details, Joined: []views.Joined{{Subject: ref, Details: details}}, Unknown: names,
		Comparisons: []views.Comparison{{Subject: ref, Role: name, Siblings: 1, Differences: []views.Difference{{Name: name, Here: names}}}},
		Events:      []views.Event{{Subject: ref, Reason: name, Summary: name}}, Findings: exported(name).Findings,
	}
}

// readBack parses a format as its consumers do. It returns the text found, and the structure without the text.
type readBack func(t *testing.T, document string) (text string, structure []string)

func readLines(_ *testing.T, document string) (string, []string) {
	return document, make([]string, strings.Count(document, "\n"))
}

func readYAML(t *testing.T, document string) (text string, structure []string) {
	var root any
	if err := yaml.Unmarshal([]byte(document), &root); err != nil {
		t.Fatal(err)
	}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, child := range value {
				walk(path+"."+key, child)
			}
		case []any:
			for _, child := range value {
				walk(path+"[]", child)
			}
		default:
			text, structure = text+fmt.Sprintln(value), append(structure, path)
		}
	}
	walk("", root)
	slices.Sort(structure)
	return text, structure
}

func readSARIF(t *testing.T, document string) (string, []string) {
	validateSARIF(t, document)
	return readYAML(t, document)
}

func readJUnit(_ *testing.T, document string) (text string, structure []string) {
	for _, suite := range ok(junit.Ingest([]byte(document))) {
		for _, test := range suite.Tests {
			text, structure = text+test.Message, append(structure, fmt.Sprint(suite.Name, " ", test.Classname, " ", test.Status))
		}
	}
	return text, structure
}

func readPrometheus(_ *testing.T, document string) (text string, structure []string) {
	parser := expfmt.NewTextParser(model.LegacyValidation)
	for name, family := range ok(parser.TextToMetricFamilies(strings.NewReader(document))) {
		for _, metric := range family.GetMetric() {
			sample := strings.TrimPrefix(name, "kubectl_openstack_")
			for _, label := range metric.GetLabel() {
				if text += label.GetValue(); label.GetName() == "rule" || label.GetName() == "severity" {
					sample += " " + label.GetValue()
				}
			}
			structure = append(structure, fmt.Sprint(sample, " ", metric.GetGauge().GetValue()))
		}
	}
	slices.Sort(structure)
	return text, structure
}

func readHTML(_ *testing.T, document string) (text string, structure []string) {
	for node := range ok(html.Parse(strings.NewReader(document))).Descendants() {
		if node.Type == html.TextNode {
			text += node.Data
		} else {
			structure = append(structure, fmt.Sprint(node.Data, len(node.Attr)))
		}
	}
	return text, structure
}

func TestNamesStayTextInEveryFormat(t *testing.T) {
	type writer func(out io.Writer, name string) error
	document := func(format string, of func(name string) any) writer {
		return func(out io.Writer, name string) error { return report.Document(out, format, of(name)) }
	}
	table := func(style report.Style) writer {
		return func(out io.Writer, name string) error {
			return exported(name).Table(out, style, func(policy.Finding) bool { return true })
		}
	}
	grid := func(cells func(name string) []report.Cell) writer {
		return func(out io.Writer, name string) error {
			return report.Grid(out, report.Style{Wide: true}, [][]report.Cell{cells(name)}, true)
		}
	}
	ofReport := func(name string) any { return exported(name).Report }
	escaped := report.Escape(oddName)
	for format, c := range map[string]struct {
		write writer
		read  readBack
		want  string
	}{
		"table":            {table(report.Style{}), readLines, escaped},
		"wide":             {table(report.Style{Wide: true}), readLines, escaped},
		"json":             {document("json", ofReport), readYAML, oddName},
		"yaml":             {document("yaml", ofReport), readYAML, oddName},
		"sarif":            {func(out io.Writer, name string) error { return exported(name).SARIF(out) }, readSARIF, escaped},
		"junit":            {func(out io.Writer, name string) error { return exported(name).JUnit(out, policy.Error) }, readJUnit, escaped},
		"prometheus":       {func(out io.Writer, name string) error { return exported(name).Prometheus(out) }, readPrometheus, escaped},
		"html":             {func(out io.Writer, name string) error { return exported(name).HTML(out, topologyNamed(name)) }, readHTML, escaped},
		"fleet table":      {func(out io.Writer, name string) error { return fleetOf(name).Table(out, report.Style{}) }, readLines, escaped},
		"fleet sarif":      {func(out io.Writer, name string) error { return fleetOf(name).SARIF(out) }, readSARIF, escaped},
		"fleet prometheus": {func(out io.Writer, name string) error { return fleetOf(name).Prometheus(out) }, readPrometheus, escaped},
		"fleet html":       {func(out io.Writer, name string) error { return fleetOf(name).HTML(out) }, readHTML, escaped},
		"describe": {func(out io.Writer, name string) error {
			return report.Description(out, descriptionOf(name), report.Style{}, func(policy.Finding) bool { return true })
		}, readLines, escaped},
		"get yaml":  {document("yaml", func(name string) any { return topologyNamed(name).Nodes }), readYAML, oddName},
		"get nodes": {grid(func(name string) []report.Cell { return report.NodeCells(topologyNamed(name).Nodes[0]) }), readLines, escaped},
		"get loadbalancers": {grid(func(name string) []report.Cell {
			return report.LoadBalancerCells(topologyNamed(name).LoadBalancers[0])
		}), readLines, escaped},
		"get volumes": {grid(func(name string) []report.Cell {
			return report.VolumeCells(views.Volume{Name: &name, Claims: []string{name}})
		}), readLines, escaped},
	} {
		t.Run(format, func(t *testing.T) {
			odd := rendered(t, func(out io.Writer) error { return c.write(out, oddName) })
			if i := strings.IndexFunc(odd, func(r rune) bool { return r != '\n' && (unicode.IsControl(r) || r == '\u202e') }); i >= 0 {
				t.Errorf("a control character gets through: %q", odd[max(i-40, 0):i+1])
			}
			text, structure := c.read(t, odd)
			if !strings.Contains(text, c.want) {
				t.Errorf("the name does not read back as %q from:\n%s", c.want, text)
			}
			_, want := c.read(t, rendered(t, func(out io.Writer) error { return c.write(out, "plain") }))
			if diff := cmp.Diff(want, structure); diff != "" {
				t.Errorf("the name changes the structure:\n%s", diff)
			}
		})
	}
}

// validateSARIF holds our own bytes against the OASIS schema, which go-sarif ships as its one raw string in schema.go.
func validateSARIF(t *testing.T, document string) {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-find", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif")
	source := string(ok(os.ReadFile(filepath.Join(strings.TrimSpace(string(ok(list.Output()))), "schema.go"))))
	text := source[strings.Index(source, "`")+1 : strings.LastIndex(source, "`")]
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("sarif.json", ok(jsonschema.UnmarshalJSON(strings.NewReader(text)))); err != nil {
		t.Fatal(err)
	}
	if err := ok(compiler.Compile("sarif.json")).Validate(ok(jsonschema.UnmarshalJSON(strings.NewReader(document)))); err != nil {
		t.Error(err)
	}
}

func TestSARIFShowsEveryOutcome(t *testing.T) {
	document := rendered(t, exported("web [x](y) {0}").SARIF)
	validateSARIF(t, document)
	run := ok(sarif.FromString(document)).Runs[0]
	var got []string
	for _, result := range run.Results {
		got = append(got, fmt.Sprint(*result.RuleID, " ", result.Level, " ", len(result.Suppressions)))
	}
	skip := run.Invocations[0].ToolExecutionNotifications[0]
	got = append(got, skip.Level+" "+*skip.AssociatedRule.ID+": "+*skip.Message.Text)
	want := []string{
		"routes/broken error 0", "routes/broken warning 0", "acme/minor note 0", "routes/waived error 1",
		`error acme/blind: acme/blind was skipped: forbidden web \[x\](y) {{0}}`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	validateSARIF(t, rendered(t, report.Export{Report: &report.Report{}}.SARIF))
}

func TestJUnitShowsEveryOutcome(t *testing.T) {
	for failOn, ofInfo := range map[policy.Severity]string{policy.Error: "passed", policy.Info: "failed"} {
		document := rendered(t, func(out io.Writer) error { return exported("web").JUnit(out, failOn) })
		_, got := readJUnit(t, document)
		want := []string{
			"acme acme/blind error", "acme acme/minor " + ofInfo, "routes routes/broken failed", "routes routes/broken failed",
			"routes routes/clean passed", "routes routes/waived skipped",
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		for _, part := range []string{`name="routes" tests="4" failures="2" errors="0" skipped="1"`, `name="routes/broken Port/web 2"`} {
			if !strings.Contains(document, part) {
				t.Errorf("no %s in:\n%s", part, document)
			}
		}
	}
}

func TestPrometheusHasZerosOnlyForWhatWasChecked(t *testing.T) {
	_, samples := readPrometheus(t, rendered(t, exported("web").Prometheus))
	for _, want := range []string{
		"findings routes/broken error 1", "findings routes/broken warning 1", "findings routes/clean error 0",
		"findings routes/waived error 0", "waived_findings routes/waived 1", "rule_skipped acme/blind 1", "rule_skipped routes/clean 0",
	} {
		if !slices.Contains(samples, want) {
			t.Errorf("no %q in %q", want, samples)
		}
	}
	if slices.ContainsFunc(samples, func(sample string) bool { return strings.HasPrefix(sample, "findings acme/blind") }) {
		t.Errorf("a skipped rule reads as clean in %q", samples)
	}
}

func TestEveryFormatShowsASkipThatIsNoRules(t *testing.T) {
	export := exported("name")
	export.Skipped = append(export.Skipped, policy.Skip{Rule: "terraform/plan", Reason: "left out"}, policy.Skip{Rule: "*", Reason: "not read"})
	for want, write := range map[string]func(io.Writer) error{
		`errors="3"`: func(out io.Writer) error { return export.JUnit(out, policy.Error) },
		`rule_skipped{cluster="name",rule="terraform/plan"} 1`: export.Prometheus,
		`rule_skipped{cluster="name",rule="*"} 1`:              export.Prometheus,
		"terraform/plan was skipped: left out":                 export.SARIF,
		"<code>terraform/plan</code> left out":                 func(out io.Writer) error { return export.HTML(out, topologyNamed("name")) },
	} {
		if got := rendered(t, write); !strings.Contains(got, want) {
			t.Errorf("%s is not in %s", want, got)
		}
	}
}

func TestHTMLShowsEveryOutcome(t *testing.T) {
	export := exported("web")
	page := func() string {
		text, _ := readHTML(t, rendered(t, func(out io.Writer) error { return export.HTML(out, topologyNamed("web")) }))
		return text
	}
	text := page()
	for _, want := range []string{"1 error found", "mend web", "seen: web", "because web", "acme/blind forbidden web", "not fully checked"} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	export.Report = report.New(&snapshot.Snapshot{}, &policy.Result{Skipped: export.Skipped})
	if text := page(); strings.Contains(text, "No problems found") || !strings.Contains(text, "Not fully checked") {
		t.Error("a skipped rule reads as clean")
	}
}
