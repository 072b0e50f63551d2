package report_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func TestMarkdownHoldsANameOnlyInCodeSpans(t *testing.T) {
	for _, name := range []string{"@team", "#12", "[a](http://b)", "<img/src=x>", "**a**", "www.example.org", ":tada:", "a|b", "a\n#\tb", "$x$", "a@example.org"} {
		page := rendered(t, exported("x"+name+" "+name).Markdown)
		outside := regexp.MustCompile("`[^`\n]*`|(?m)^### |\\*\\*[\\w ,.]+\\*\\*").ReplaceAllString(page, "")
		if found := regexp.MustCompile(`[@#\[<*|$\\]|www|:\w+:`).FindString(outside); found != "" {
			t.Errorf("%q leaves %q outside a code span:\n%s", name, found, page)
		}
	}
	if page := rendered(t, exported("a``b").Markdown); !strings.Contains(page, "``` Port/a``b ```") {
		t.Errorf("backticks end a code span:\n%s", page)
	}
}

func TestALongMarkdownReportIsCutAfterItsVerdictAndSkips(t *testing.T) {
	export := exported("name")
	for i := range 2000 {
		export.Findings = append(export.Findings, policy.Finding{Rule: fmt.Sprint("acme/", i), Severity: policy.Error, Fingerprint: fmt.Sprint("f", i), Message: "broken"})
	}
	page := rendered(t, export.Markdown)
	if len(page) > 65536 || !strings.Contains(page, "cut here") || !strings.Contains(page, "1 rule skipped") || !strings.Contains(page, "`acme/blind`: forbidden name") {
		t.Errorf("%d bytes: %.2000s", len(page), page)
	}
}
