package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/diff"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// shownChanges is how many changes of one kind of object are spelled out, unless the style is wide.
const shownChanges = 20

// Diff writes the changes between two snapshots for a person.
func Diff(out io.Writer, style Style, d *diff.Diff) error {
	p := newPage(out, style)
	p.line(bold, diffHeading(d))

	sentences := map[snapshot.Ref][]string{}
	for _, change := range d.Changes {
		sentences[change.Subject] = append(sentences[change.Subject], change.Sentences()...)
	}
	if len(d.Changes) > 0 {
		p.blank()
		p.line(bold, "changes")
	}
	for _, ofKind := range groupBy(d.Changes, func(change diff.Change) string { return change.Subject.Kind }) {
		var lines []string
		for _, change := range ofKind {
			lines = append(lines, change.Sentences()...)
		}
		p.atMost(shownChanges, "  ", lines)
	}
	p.diffFindings("new findings", d.Findings.New, sentences)
	p.diffFindings("fixed findings", d.Findings.Fixed, sentences)

	if len(d.NotCompared) > 0 {
		p.blank()
		p.line(bold, "not compared")
	}
	for _, gaps := range groupBy(d.NotCompared, func(gap diff.Gap) string { return gap.Reason }) {
		var what []string
		for _, gap := range gaps {
			what = append(what, gap.What)
		}
		p.item(plain, "  ", yellow, strings.Join(what, ", ")+": "+gaps[0].Reason)
	}
	p.skipped(d.Skipped)
	p.blank()
	for _, notice := range d.Notices {
		p.line(yellow, notice)
	}
	p.line(bold, diffTally(d))
	return p.Flush()
}

func diffHeading(d *diff.Diff) string {
	return heading(d.New.Cluster, d.New.Cloud) + ", from " + d.Old.TakenAt.UTC().Format(time.DateTime) + " to " + d.New.TakenAt.UTC().Format(time.DateTime) + " UTC"
}

func diffTally(d *diff.Diff) string {
	tally := fmt.Sprintf("%s changed; %s, %d fixed.", count(len(d.Changes), "object"), count(len(d.Findings.New), "new finding"), len(d.Findings.Fixed))
	if len(d.Skipped) > 0 {
		tally += " Something was not checked, so there may be more."
	}
	return tally
}

func (p *page) diffFindings(title string, findings []diff.Finding, sentences map[snapshot.Ref][]string) {
	if len(findings) > 0 {
		p.blank()
		p.line(bold, title)
	}
	for _, ofRule := range groupBy(findings, func(finding diff.Finding) string { return finding.Rule }) {
		shown, hidden := fold(p.Style, ofRule)
		for _, finding := range shown {
			label := fmt.Sprintf("  %-*s", labelWidth-2, status(finding.Finding))
			p.item(severityColor(finding.Severity), label, plain, fmt.Sprintf("%s: %s [%s]", finding.Subject, finding.Message, finding.Rule))
			p.was(finding.Finding, labelWidth)
			var lines []string
			for _, subject := range finding.Changes {
				lines = slices.Concat(lines, sentences[subject])
			}
			p.atMost(shownOfGroup+1, strings.Repeat(" ", labelWidth)+"~ ", lines)
		}
		if len(hidden) > 0 {
			p.detail(dim, fmt.Sprintf("and %d more of %s (-o wide lists all)", len(hidden), ofRule[0].Rule))
		}
	}
}

func (p *page) atMost(limit int, label string, lines []string) {
	for i, line := range lines {
		if i == limit && !p.Wide {
			p.item(dim, label, dim, fmt.Sprintf("and %d more (-o wide lists all)", len(lines)-limit))
			return
		}
		p.item(dim, label, plain, line)
	}
}
