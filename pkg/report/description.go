package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// Description writes the page of `describe` for a person. Fixes and flags are as for Report.Table.
func Description(out io.Writer, d *views.Description, style Style, fixes func(policy.Finding) bool, flags ...string) error {
	p := newPage(out, style)
	p.line(bold, d.Subject.String())
	p.line(dim, datedHeading(d.Cluster, d.Cloud, d.TakenAt))
	p.unreachable(d.Cluster)
	details := d.Details
	if d.Subject.ID != "" {
		details = append([]views.Detail{{Name: "ID", Values: []string{d.Subject.ID}}}, details...)
	}
	width := 0
	for _, detail := range details {
		width = max(width, len(detail.Name))
	}
	for _, detail := range details {
		p.item(dim, fmt.Sprintf("  %-*s  ", width, detail.Name), plain, p.list(detail.Values))
	}
	p.joined(d.Joined)
	p.comparisons(d.Comparisons)
	p.events(d)
	p.answer(answer{
		findings: d.Findings, fixes: fixes, flags: flags, isOfOne: true,
		rest: func(p *page) { p.gaps(d) }, tally: func(p *page) { p.verdictOn(d) },
	})
	return p.Flush()
}

func (p *page) gaps(d *views.Description) {
	p.skipped(d.Skipped)
	p.notices(d.NotJudged)
	if shown, hidden := fold(p.Style, d.Unknown); len(shown) > 0 {
		p.blank()
		p.line(yellow, "This page may be incomplete: "+strings.Join(shown, "; ")+andMore(len(hidden))+".")
	}
}

func (p *page) verdictOn(d *views.Description) {
	if len(d.Findings)+len(d.Skipped) == 0 && len(d.NotJudged)+len(d.Unknown) > 0 {
		p.line(bold, "There is no finding, but "+d.Subject.String()+" was not fully checked.")
		return
	}
	p.tally(summarize(d.Findings, d.Skipped), "No problems found with "+d.Subject.String()+".")
}

// list joins values, of which only -o wide shows more than a few.
func (p *page) list(values []string) string {
	shown, hidden := fold(p.Style, values)
	return cmp.Or(strings.Join(shown, ", "), "none") + andMore(len(hidden))
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" and %d more (-o wide lists all)", n)
}

func (p *page) joined(all []views.Joined) {
	if len(all) == 0 {
		return
	}
	p.section("joined to")
	for _, ofKind := range groupBy(all, func(j views.Joined) string { return j.Subject.Kind }) {
		shown, hidden := fold(p.Style, ofKind)
		for _, joined := range shown {
			title := joined.Subject.String()
			if joined.Subject.ID != "" && joined.Subject.Name != "" {
				title += " (" + joined.Subject.ID + ")"
			}
			p.item(plain, "  ", plain, title)
			var fields []string
			for _, detail := range joined.Details {
				fields = append(fields, detail.Name+": "+p.list(detail.Values))
			}
			if len(fields) > 0 {
				p.item(plain, "      ", dim, strings.Join(fields, "; "))
			}
		}
		if len(hidden) > 0 {
			p.item(plain, "  ", dim, fmt.Sprintf("and %d more of the kind %s (-o wide lists all)", len(hidden), ofKind[0].Subject.Kind))
		}
	}
}

func (p *page) comparisons(all []views.Comparison) {
	all = slices.DeleteFunc(slices.Clone(all), func(c views.Comparison) bool { return c.Siblings == 0 })
	if len(all) > 0 {
		p.section("compared with its siblings")
	}
	for _, c := range all {
		if len(c.Differences) == 0 {
			p.item(plain, "  ", plain, fmt.Sprintf("%s is like the other %s (%d).", c.Subject, c.Role, c.Siblings))
			continue
		}
		p.item(plain, "  ", plain, fmt.Sprintf("%s differs from the other %s:", c.Subject, c.Role))
		for _, d := range c.Differences {
			p.item(dim, "  - ", plain, fmt.Sprintf("%s: %s here, but %s on %s", d.Name, p.list(d.Here), p.list(d.Usual), others(d.SharedBy, c.Siblings)))
		}
	}
}

func (p *page) events(d *views.Description) {
	// Only Kubernetes objects have Events, and only OpenStack's have an ID.
	hasEvents := d.Subject.ID == "" || slices.ContainsFunc(d.Joined, func(j views.Joined) bool { return j.Part && j.Subject.ID == "" })
	if d.EventsKnown && !hasEvents {
		return
	}
	p.section("Warning Events")
	switch {
	case !d.EventsKnown:
		p.item(plain, "  ", dim, "The cluster's Events were not read.")
	case d.Subject.Kind == views.PodKind:
		p.item(plain, "  ", dim, "Of a pod's own Events, only those about its volumes are read.")
	case len(d.Events) > 0:
	case len(d.NotJudged) > 0:
		p.item(plain, "  ", dim, "None of the Events that were read is about it.")
	default:
		p.item(plain, "  ", dim, "There are none. Kubernetes keeps an Event for about an hour.")
	}
	for _, event := range d.Events {
		when, text := duration.HumanDuration(max(d.TakenAt.Sub(event.LastSeen), time.Second))+" ago", event.Summary
		if event.Count > 1 {
			when += fmt.Sprintf(", %d times", event.Count)
		}
		if p.Wide {
			text = event.Message
		}
		p.item(dim, "  - ", plain, fmt.Sprintf("%s on %s (%s): %s", event.Reason, event.Subject, when, text))
	}
}

func others(some, all int) string {
	if all == 1 {
		return "the other one"
	}
	return fmt.Sprintf("%d of %d others", some, all)
}
