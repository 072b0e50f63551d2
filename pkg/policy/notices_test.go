package policy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func TestNoticesAndCausesReachTheResult(t *testing.T) {
	const subject = `{"kind": "Port", "id": "1"}`
	e := engine(t, "", tree{
		"p/a.rego": rule("a", `findings contains {"subject": `+subject+`, "message": "m", "explains": [{"subject": `+subject+`}]}`+"\nnotices contains \"Said twice.\""),
		"p/b.rego": rule("b", everyPort+"\nnotices contains \"Said twice.\""),
		"p/c.rego": rule("c", "findings := set()\nnotices contains \"Unknown.\" if count(input.openstack.routers) >= 0"),
		"p/d.rego": rule("d", "findings := set()\nnot_applicable := true\nnotices contains \"Not judged.\""),
		"p/e.rego": rule("e", "findings := set()\nnotices contains 1"),
	}, "acme")
	result := evaluate(t, e, twoPorts())
	if len(result.Skipped) > 0 || len(result.Notices) != 3 || !slices.Equal(result.Notices[:2], []string{"Said twice.", "Not judged."}) ||
		!strings.Contains(result.Notices[2], "acme/e") {
		t.Errorf("skipped %v, notices %q", result.Skipped, result.Notices)
	}
	cause := result.Findings[0]
	for _, finding := range result.Findings {
		if explained := finding.Rule == "acme/b" && finding.Subject.ID == "1"; slices.Equal(finding.CausedBy, []string{cause.Fingerprint}) != explained {
			t.Errorf("%s on %s is caused by %v", finding.Rule, finding.Subject, finding.CausedBy)
		}
	}
	if !slices.Contains(e.Sources(), "openstack.routers") {
		t.Errorf("what a notice reads is not collected: %v", e.Sources())
	}
}

func TestARuleTakesWhereItIsShownFromItsCategory(t *testing.T) {
	catalog, err := policy.Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	rules, err := catalog.Match("routes/missing-route")
	if err != nil || !rules[0].CutsTraffic || !slices.Contains(rules[0].ShownIn, "routers") {
		t.Errorf("%+v, %v", rules, err)
	}
}
