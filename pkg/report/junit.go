package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

type (
	junitSuites struct {
		XMLName xml.Name `xml:"testsuites"`
		Name    string   `xml:"name,attr"`
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}
	junitCounts struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Skipped  int `xml:"skipped,attr"`
	}
	junitSuite struct {
		Name string `xml:"name,attr"`
		junitCounts
		Timestamp string      `xml:"timestamp,attr,omitempty"`
		Cases     []junitCase `xml:"testcase"`
		Output    string      `xml:"system-out,omitempty"`
	}
	junitCase struct {
		Class   string        `xml:"classname,attr"`
		Name    string        `xml:"name,attr"`
		Failure *junitOutcome `xml:"failure"`
		Error   *junitOutcome `xml:"error"`
		Skipped *junitOutcome `xml:"skipped"`
		Output  string        `xml:"system-out,omitempty"`
	}
	junitOutcome struct {
		Message string `xml:"message,attr"`
		Type    string `xml:"type,attr,omitempty"`
		Text    string `xml:",chardata"`
	}
)

// JUnit writes a suite for each category. A finding is a failure, a skipped rule an error, and a waived
// finding skipped. A healthy cluster has info findings, so they pass unless failOn is info.
func (e Export) JUnit(out io.Writer, failOn policy.Severity) error {
	return writeJUnit(out, toolName+" "+e.clusterName(), e.junitSuites(failOn))
}

func writeJUnit(out io.Writer, name string, suites []junitSuite) error {
	var cases []junitCase
	for _, suite := range suites {
		cases = append(cases, suite.Cases...)
	}
	text, err := xml.MarshalIndent(junitSuites{Name: Escape(name), junitCounts: countCases(cases), Suites: suites}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, text)
	return err
}

func (e Export) junitSuites(failOn policy.Severity) []junitSuite {
	findings, skips, links := e.findingsByRule(), e.skipsByRule(), linkCauses(e.Findings)
	var cases []junitCase
	for _, rule := range e.ruleNames() {
		cases = append(cases, junitFindings(findings[rule], links, failOn)...)
		if reasons := skips[rule]; len(reasons) > 0 {
			outcome := &junitOutcome{Escape(reasons[0]), "not-checked", escapeLines(reasons)}
			cases = append(cases, junitCase{Class: rule, Name: rule, Error: outcome})
		} else if len(findings[rule]) == 0 && slices.Contains(e.Summary.Checked, rule) {
			cases = append(cases, junitCase{Class: rule, Name: rule})
		}
	}
	var suites []junitSuite
	for _, ofCategory := range groupBy(cases, func(c junitCase) string { return categoryOf(c.Class) }) {
		suites = append(suites, e.junitSuite(categoryOf(ofCategory[0].Class), ofCategory))
	}
	if len(suites) > 0 {
		suites[0].Output = escapeLines(e.Notices)
	}
	return suites
}

func (e Export) junitSuite(name string, cases []junitCase) junitSuite {
	return junitSuite{Name: name, junitCounts: countCases(cases), Timestamp: e.TakenAt.UTC().Format("2006-01-02T15:04:05"), Cases: cases}
}

func junitFindings(findings []policy.Finding, links causeLinks, failOn policy.Severity) []junitCase {
	var cases []junitCase
	for _, ofSubject := range groupBy(findings, func(f policy.Finding) string { return f.Subject.String() }) {
		for _, finding := range ofSubject {
			result := junitCase{Class: finding.Rule, Name: Escape(finding.Rule + " " + finding.Subject.String())}
			// CI servers merge cases of one name.
			if len(ofSubject) > 1 {
				result.Name += " " + finding.Fingerprint
			}
			lines := append(links.causeLines(finding), adviceLines(finding)...)
			text := strings.TrimSpace(headline(finding) + "\n" + escapeLines(lines) + "\n\n" + evidenceText(finding.Evidence))
			switch {
			case finding.Waiver != nil:
				result.Skipped = &junitOutcome{Message: waiverText(finding.Waiver), Text: headline(finding)}
			case finding.Severity == policy.Info && failOn != policy.Info:
				result.Output = text
			default:
				result.Failure = &junitOutcome{headline(finding), string(finding.Severity), text}
			}
			cases = append(cases, result)
		}
	}
	return cases
}

func countCases(cases []junitCase) junitCounts {
	counts := junitCounts{Tests: len(cases)}
	for _, c := range cases {
		switch {
		case c.Failure != nil:
			counts.Failures++
		case c.Error != nil:
			counts.Errors++
		case c.Skipped != nil:
			counts.Skipped++
		}
	}
	return counts
}
