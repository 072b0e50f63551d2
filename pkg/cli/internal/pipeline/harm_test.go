package pipeline

import (
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func TestOnlyWhatThePlanDidNotForetellIsHarm(t *testing.T) {
	finding := func(fingerprint string, severity policy.Severity) []policy.Finding {
		return []policy.Finding{{Fingerprint: fingerprint, Severity: severity}}
	}
	applied := &plan.Plan{
		Before:    &policy.Result{Findings: append(finding("old", policy.Error), finding("minor", policy.Warning)...), Checked: []string{"a/b"}},
		Remaining: finding("uncovered", policy.Error),
	}
	for name, test := range map[string]struct {
		after policy.Result
		want  string
	}{
		"an old error":        {policy.Result{Findings: finding("old", policy.Error)}, ""},
		"a foretold error":    {policy.Result{Findings: finding("uncovered", policy.Error)}, ""},
		"a new warning":       {policy.Result{Findings: finding("new", policy.Warning)}, ""},
		"an old skip":         {policy.Result{Skipped: []policy.Skip{{Rule: "c/d"}}}, ""},
		"a new error":         {policy.Result{Findings: finding("new", policy.Error)}, "there is a new error"},
		"a warning got worse": {policy.Result{Findings: finding("minor", policy.Error)}, "there is a new error"},
		"a new skip":          {policy.Result{Skipped: []policy.Skip{{Rule: "a/b"}}}, "a/b can no longer be checked"},
	} {
		if got := harmBetween(applied, &test.after); !strings.HasPrefix(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAFleetsVerdictIsItsWorst(t *testing.T) {
	worstLast := []Verdict{Clean, Unproven, Findings, Failed}
	for i, want := range worstLast {
		for _, milder := range worstLast[:i+1] {
			if Worst(want, milder) != want || Worst(milder, want) != want {
				t.Errorf("%d does not win over %d", want, milder)
			}
		}
	}
}
