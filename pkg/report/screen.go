package report

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

const (
	// mostRowsOfACause and mostRowsOfAdvice leave room for other causes on a small screen.
	mostRowsOfACause = 3
	mostRowsOfAdvice = 7
)

var colorCode = regexp.MustCompile("\x1b\\[[0-9]*m")

// rowsOf counts the rows that text takes on the screen.
func (s Style) rowsOf(text string) (rows int) {
	for line := range strings.Lines(colorCode.ReplaceAllString(text, "")) {
		rows += 1 + max(utf8.RuneCountInString(line)-2, 0)/max(s.Width, 1)
	}
	return rows
}

// draft returns what write would put on the page.
func (p *page) draft(write func(*page)) string {
	var text bytes.Buffer
	other := newPage(&text, p.Style)
	other.clustersOf = p.clustersOf
	write(other)
	_ = other.Flush()
	return text.String()
}

// answer ends a page: the findings, then what follows them, and then the closing lines with the next command.
// If the first findings would scroll off a terminal, their causes are told again in brief, before the closing lines.
type answer struct {
	findings []policy.Finding
	fixes    func(policy.Finding) bool
	// flags follow `reconcile`, and `describe` unless the page is already that of one object.
	flags       []string
	isOfOne     bool
	rest, tally func(*page)
}

func (p *page) answer(a answer) {
	body := p.draft(func(p *page) {
		p.findings(a.findings)
		a.rest(p)
	})
	closing := p.draft(func(p *page) {
		p.blank()
		a.tally(p)
		p.waiting(a.findings)
		p.repairs(a.findings, a.fixes, a.flags)
	})
	_, _ = io.WriteString(p, body)
	// The prompt takes a row.
	room, links := p.Height-1-p.rowsOf(closing), linkCauses(a.findings)
	if causes := links.mainCauses(); p.Height > 0 && p.rowsOf(body) > room && len(causes) > 0 {
		next := p.draft(func(p *page) { p.nextStep(causes, a) })
		p.inBrief(causes, links, room-p.rowsOf(next))
		_, _ = io.WriteString(p, next)
	}
	_, _ = io.WriteString(p, closing)
}

// mainCauses groups the errors and warnings that nothing explains, and whatever explains another finding.
func (l causeLinks) mainCauses() [][]policy.Finding {
	roots := slices.DeleteFunc(slices.Clone(l.roots), func(f policy.Finding) bool {
		return urgency(f) > policy.Warning.Rank() && len(l.effects[f.Fingerprint]) == 0
	})
	return groupBy(roots, func(f policy.Finding) string { return ruleAndStatus(f) + " " + f.Cause })
}

func (p *page) inBrief(causes [][]policy.Finding, links causeLinks, room int) {
	p.section("in brief, worst first")
	room = max(room-2, 2)
	shown := causes
	if len(causes) > room {
		shown, room = causes[:room-1], room-1
	}
	for i, findings := range shown {
		first := findings[0]
		text := p.subject(first) + ": " + first.Message
		if len(findings) > 1 {
			text = fmt.Sprintf("%s (%s)", strings.TrimSuffix(first.Cause, "."), p.subjects(findings))
		}
		if effects := links.effectsOf(findings); len(effects) > 0 {
			text += " (causes " + count(len(effects), "more finding") + ")"
		}
		width, later := max(p.Width-labelWidth, narrowest), len(shown)-1-i
		lines, most := wrap(Escape(text), width), min(mostRowsOfACause, room-later)
		if len(lines) > most {
			lines = append(lines[:most-1], strings.Join(lines[most-1:], " "))
		}
		label := p.paint(statusColor(first), statusLabel(first))
		for _, line := range lines {
			if runes := []rune(line); len(runes) > width {
				line = string(runes[:width-1]) + "…"
			}
			_, _ = p.WriteString(label + line + "\n")
			label = strings.Repeat(" ", labelWidth)
		}
		room -= len(lines)
	}
	if hidden := len(causes) - len(shown); hidden > 0 {
		p.detail(dim, "and "+count(hidden, "more cause")+" above")
	}
}

// nextStep is for the worst cause, if `reconcile` does not repair that. Advice is given whole or not at all, since it may hold a warning.
func (p *page) nextStep(causes [][]policy.Finding, a answer) {
	worst := causes[0][0]
	if len(worst.Actions) > 0 && a.fixes(worst) {
		return
	}
	advice := p.draft(func(p *page) { p.advice(worst, 0, "For "+p.subject(worst)+": ") })
	switch {
	case p.rowsOf(advice) <= mostRowsOfAdvice:
		_, _ = io.WriteString(p, advice)
	case !a.isOfOne:
		p.line(plain, "To see what to do about the first:")
		p.command(2, strings.Join(append([]string{command.Plugin("describe").On(views.Typed(worst.Subject)).String()}, a.flags...), " "))
	}
}
