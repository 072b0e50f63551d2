package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

const (
	// shownOfGroup is how many findings of one cause, or causes of one rule, are spelled out.
	shownOfGroup = 3
	// shownCausesOfErrors is higher, since each cause of an outage needs a repair of its own.
	shownCausesOfErrors = 12
)

const labelWidth = len("  warning  ")

// findings writes the categories, and the entries within each, worst first. An effect stands under its cause.
func (p *page) findings(findings []policy.Finding) {
	links := linkCauses(findings)
	for _, category := range groupBy(links.roots, func(f policy.Finding) string { return categoryOf(f.Rule) }) {
		p.section(categoryOf(category[0].Rule))
		for _, ofRule := range groupBy(category, ruleAndStatus) {
			p.rule(ofRule, links)
		}
	}
}

func ruleAndStatus(finding policy.Finding) string { return finding.Rule + " " + status(finding) }

// rule writes findings of one rule and status. However many there are, they take a part of a screen.
func (p *page) rule(findings []policy.Finding, links causeLinks) {
	causes := groupBy(findings, func(f policy.Finding) string {
		if p.Wide {
			return f.Fingerprint
		}
		return f.Cause + "\x00" + f.Transition
	})
	shown, hidden := fold(p.Style, causes)
	if status(findings[0]) == string(policy.Error) {
		shown, hidden = foldAt(p.Style, causes, shownCausesOfErrors)
	}
	for _, ofCause := range shown {
		p.cause(ofCause)
		p.effects(links.effectsOf(ofCause))
	}
	if rest := slices.Concat(hidden...); len(rest) > 0 {
		p.detail(dim, fmt.Sprintf("and %d more of %s%s (-o wide lists all)", len(rest), findings[0].Rule, p.inClusters(rest...)))
		p.effects(links.effectsOf(rest))
	}
}

// effects writes what the entry above causes. Only -o wide gives an effect's advice, since the cause is what to repair.
func (p *page) effects(findings []policy.Finding) {
	if len(findings) == 0 {
		return
	}
	p.detail(plain, "This causes:")
	indent := strings.Repeat(" ", labelWidth)
	for _, ofRule := range groupBy(findings, ruleAndStatus) {
		shown, hidden := fold(p.Style, ofRule)
		for _, finding := range shown {
			label := indent + statusLabel(finding)
			p.item(statusColor(finding), label, plain, fmt.Sprintf("%s: %s [%s]", p.subject(finding), finding.Message, finding.Rule))
			if p.Wide {
				p.advice(finding, len(label), "")
			}
		}
		if len(hidden) > 0 {
			p.item(plain, indent+indent, dim, fmt.Sprintf("and %d more of %s (-o wide lists all)", len(hidden), ofRule[0].Rule))
		}
	}
}

func statusLabel(finding policy.Finding) string {
	return fmt.Sprintf("  %-*s", labelWidth-2, status(finding))
}

func statusColor(finding policy.Finding) color {
	if finding.Waiver != nil {
		return dim
	}
	return severityColor(finding.Severity)
}

func (p *page) cause(findings []policy.Finding) {
	first := findings[0]
	label, look := statusLabel(first), statusColor(first)
	if len(findings) == 1 {
		p.item(look, label, plain, fmt.Sprintf("%s: %s [%s]", p.subject(first), first.Message, first.Rule))
		p.advice(first, labelWidth, "")
		return
	}
	p.item(look, label, plain, fmt.Sprintf("%s (%s) [%s]", strings.TrimSuffix(first.Cause, "."), p.subjects(findings), first.Rule))
	shown, hidden := fold(p.Style, findings)
	for _, finding := range shown {
		text := p.subject(finding)
		if finding.Message != finding.Cause {
			text += ": " + finding.Message
		}
		p.item(dim, strings.Repeat(" ", labelWidth)+"- ", plain, text)
	}
	if len(hidden) > 0 {
		p.detail(dim, fmt.Sprintf("- and %d more (-o wide lists all)", len(hidden)))
	}
	if slices.ContainsFunc(findings, func(f policy.Finding) bool { return f.Advice != first.Advice }) {
		p.advice(first, labelWidth, "For "+p.subject(first)+": ")
		p.detail(dim, "  To see the advice for each of the others, add -o wide.")
	} else {
		p.advice(first, labelWidth, "")
	}
}

func (p *page) advice(finding policy.Finding, indent int, lead string) {
	label := strings.Repeat(" ", indent) + "> "
	if finding.Waiver != nil {
		p.item(dim, label, dim, waiverText(finding.Waiver))
		return
	}
	p.was(finding, indent)
	lines := adviceLines(finding)
	p.item(green, label, plain, lead+lines[0])
	for _, line := range lines[1:] {
		if isCommandOf(finding, line) {
			p.command(len(label), line)
		} else {
			p.verbatim(len(label), line)
		}
	}
}

// was shows why a finding that an earlier check had too is not known.
func (p *page) was(finding policy.Finding, indent int) {
	if finding.Was != "" {
		p.item(dim, strings.Repeat(" ", indent), dim, wasText(finding))
	}
}

func wasText(finding policy.Finding) string {
	if finding.Was == string(finding.Severity)+": "+finding.Message {
		return "Its evidence has changed, so it counts as new."
	}
	return "It has changed, so it counts as new. It was: " + finding.Was
}

// adviceLines is what to do about a finding, and never empty.
func adviceLines(finding policy.Finding) []string {
	// Only the rule's own line breaks count, not those in a name.
	advice := strings.ReplaceAll(finding.Advice, finding.Subject.Name, Escape(finding.Subject.Name))
	return strings.Split(strings.TrimRight(cmp.Or(advice, "See: kubectl openstack policy explain "+finding.Rule), "\n"), "\n")
}

func (p *page) detail(look color, text string) {
	p.item(plain, strings.Repeat(" ", labelWidth), look, text)
}

func fold[T any](style Style, items []T) (shown, hidden []T) {
	return foldAt(style, items, shownOfGroup)
}

// foldAt never hides a single item, since saying so would take the same line.
func foldAt[T any](style Style, items []T, most int) (shown, hidden []T) {
	if style.Wide || len(items) <= most+1 {
		return items, nil
	}
	return items[:most], items[most:]
}

// groupBy keeps the order of the groups' first members.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	positions := map[string]int{}
	for _, item := range items {
		name := key(item)
		position, seen := positions[name]
		if !seen {
			position, positions[name] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[position] = append(groups[position], item)
	}
	return groups
}

func (p *page) subject(finding policy.Finding) string {
	return finding.Subject.String() + p.inClusters(finding)
}

// subjects is "3 Nodes", or in a fleet "3 Nodes in alpha, beta".
func (p *page) subjects(findings []policy.Finding) string {
	distinct, kind := groupBy(findings, func(f policy.Finding) string { return f.Subject.Key() }), findings[0].Subject.Kind
	if len(groupBy(findings, func(f policy.Finding) string { return f.Subject.Kind })) > 1 {
		kind = "object"
	}
	return count(len(distinct), kind) + p.inClusters(findings...)
}

// inClusters is empty unless the page is a fleet's.
func (p *page) inClusters(findings ...policy.Finding) string {
	var names []string
	for _, finding := range findings {
		names = append(names, p.clustersOf[finding.Fingerprint]...)
	}
	if slices.Sort(names); len(names) == 0 {
		return ""
	}
	shown, hidden := fold(p.Style, slices.Compact(names))
	if len(hidden) > 0 {
		return fmt.Sprintf(" in %s and %s", strings.Join(shown, ", "), count(len(hidden), "other cluster"))
	}
	return " in " + strings.Join(shown, ", ")
}

func categoryOf(rule string) string {
	category, _, _ := strings.Cut(rule, "/")
	return category
}

func status(finding policy.Finding) string {
	switch {
	case finding.Known:
		return "known"
	case finding.Waiver != nil:
		return "waived"
	}
	return string(finding.Severity)
}

func urgency(finding policy.Finding) int {
	if finding.Waiver != nil {
		return policy.Info.Rank() + 1
	}
	return finding.Severity.Rank()
}
