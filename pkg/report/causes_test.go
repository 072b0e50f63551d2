package report

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func outage() *Report {
	finding := func(name, rule string, severity policy.Severity, causes ...string) policy.Finding {
		return policy.Finding{
			Rule: rule, Severity: severity, Fingerprint: name, Subject: snapshot.Ref{Kind: "Node", Name: name},
			Message: "it is " + name, Cause: name, Advice: "Repair " + name + ".", CausedBy: causes,
		}
	}
	return New(&snapshot.Snapshot{}, &policy.Result{Checked: []string{"a/alone"}, Notices: []string{"Events were not read."}, Findings: []policy.Finding{
		finding("alone", "a/alone", policy.Error),
		finding("last", "b/symptom", policy.Error, "middle"),
		finding("middle", "c/effect", policy.Error, "root"),
		finding("orphan", "c/effect", policy.Error, "not-in-this-report"),
		finding("root", "d/cause", policy.Warning),
	}})
}

func TestTheTableLeadsWithTheCauseAndFoldsItsEffects(t *testing.T) {
	var out strings.Builder
	p := newPage(&out, Style{})
	p.findings(outage().Findings)
	if err := p.Flush(); err != nil {
		t.Fatal(err)
	}
	want := `
d
  warning  Node/root: it is root [d/cause]
           > Repair root.
           This causes:
             error    Node/middle: it is middle [c/effect]
             error    Node/last: it is last [b/symptom]

a
  error    Node/alone: it is alone [a/alone]
           > Repair alone.

c
  error    Node/orphan: it is orphan [c/effect]
           > Repair orphan.
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestEveryFormatCarriesCausesAndNotices(t *testing.T) {
	export := Export{Report: outage(), Rules: []*policy.Rule{{Name: "c/effect"}}}
	for format, test := range map[string]struct {
		write func(*strings.Builder) error
		cause string
	}{
		"sarif": {func(out *strings.Builder) error { return export.SARIF(out) }, "Caused by Node/root: it is root"},
		"junit": {func(out *strings.Builder) error { return export.JUnit(out, policy.Error) }, "Caused by Node/root: it is root"},
		"html":  {func(out *strings.Builder) error { return export.HTML(out, &views.Topology{}) }, `<dt>Caused by</dt><dd><ul><li><a href="#root">`},
		"yaml":  {func(out *strings.Builder) error { return Document(out, "yaml", export.Report) }, "caused_by:\n  - root"},
	} {
		var out strings.Builder
		if err := test.write(&out); err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{test.cause, "Events were not read."} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
	}
}
