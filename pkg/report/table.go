package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Table writes the report for a person. Fixes says which findings `reconcile` would act on, given the flags.
func (r *Report) Table(out io.Writer, style Style, fixes func(policy.Finding) bool, flags ...string) error {
	p := newPage(out, style)
	p.line(bold, datedHeading(r.Cluster, r.Cloud, r.TakenAt))
	p.unreachable(r.Cluster)
	p.facts(r.Facts)
	p.matrix("who reached whom", r.Probes)
	p.answer(answer{
		findings: r.Findings, fixes: fixes, flags: flags,
		rest: func(p *page) {
			p.skipped(r.Skipped)
			p.notices(r.Notices)
		},
		tally: func(p *page) {
			p.summary(r.Summary, r.Notices)
			p.offerProbe(r, flags)
		},
	})
	return p.Flush()
}

func (p *page) unreachable(cluster snapshot.Cluster) {
	if cluster.Unreachable != "" {
		p.line(red, "The cluster was not read, so everything inside it is unknown: "+cluster.Unreachable)
	}
}

func (p *page) notices(notices []string) {
	if len(notices) > 0 {
		p.blank()
	}
	for _, notice := range notices {
		p.line(yellow, notice)
	}
}

func datedHeading(cluster snapshot.Cluster, cloud snapshot.Cloud, takenAt time.Time) string {
	return heading(cluster, cloud) + ", at " + takenAt.UTC().Format(time.DateTime) + " UTC"
}

func heading(cluster snapshot.Cluster, cloud snapshot.Cloud) string {
	where := "project " + cmp.Or(cloud.ProjectName, cloud.ProjectID)
	if cloud.Region != "" {
		where += " (" + cloud.Region + ")"
	}
	if name := cmp.Or(cluster.Context, cluster.UID); name != "" {
		return "Cluster " + name + " in " + where
	}
	return "In " + where
}

func (p *page) facts(facts map[string]policy.Fact) {
	names := slices.Sorted(maps.Keys(facts))
	width := 0
	for _, name := range names {
		width = max(width, len(name))
	}
	for _, name := range names {
		label := fmt.Sprintf("  %-*s  ", width, strings.ReplaceAll(name, "_", " "))
		p.item(dim, label, plain, fmt.Sprintf("%s (%s)", p.spell(facts[name].Value), facts[name].Origin))
	}
}

// spell writes a fact's value without JSON's punctuation, and an object with a name as that name.
func (p *page) spell(value json.RawMessage) string {
	var (
		text   string
		list   []json.RawMessage
		fields map[string]json.RawMessage
		parts  []string
	)
	switch {
	case json.Unmarshal(value, &text) == nil:
		return text
	case json.Unmarshal(value, &list) == nil:
		shown, hidden := fold(p.Style, list)
		for _, item := range shown {
			parts = append(parts, p.spell(item))
		}
		if len(hidden) > 0 {
			parts = append(parts, fmt.Sprintf("and %d more", len(hidden)))
		}
	case json.Unmarshal(value, &fields) == nil && fields["id"] != nil:
		return cmp.Or(p.spell(fields["name"]), p.spell(fields["id"]))
	case fields != nil:
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			parts = append(parts, key+" "+p.spell(fields[key]))
		}
	default:
		return string(value)
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

// skipped says each reason once, with the rules that it stops.
func (p *page) skipped(skips []policy.Skip) {
	if len(skips) == 0 {
		return
	}
	p.section("not checked")
	var kept []policy.Skip
	more := 0
	for _, ofRule := range groupBy(skips, func(skip policy.Skip) string { return skip.Rule }) {
		shown, hidden := fold(p.Style, ofRule)
		kept, more = append(kept, shown...), more+len(hidden)
	}
	for _, ofReason := range groupBy(kept, func(skip policy.Skip) string { return skip.Reason }) {
		var rules []string
		for _, skip := range ofReason {
			rules = append(rules, skip.Rule)
		}
		p.item(yellow, fmt.Sprintf("  %-*s", labelWidth-2, "skipped"), plain, ofReason[0].Reason+" ["+strings.Join(rules, ", ")+"]")
	}
	if more > 0 {
		p.detail(dim, fmt.Sprintf("and %s like these (-o wide lists all)", count(more, "reason")))
	}
}

func (s Summary) isClean() bool { return s.Errors+s.Warnings+s.Skipped == 0 }

// tally writes the counts, or the given sentence if there is nothing to count.
func (p *page) tally(s Summary, ifNothing string) {
	tally := fmt.Sprintf("%s, %s, %d info", count(s.Errors, "error"), count(s.Warnings, "warning"), s.Info)
	if s.Waived > 0 {
		tally += fmt.Sprintf(", %d waived", s.Waived)
	}
	if s.Known > 0 {
		tally += fmt.Sprintf(", %d known", s.Known)
	}
	switch {
	case s.Skipped > 0:
		p.line(bold, fmt.Sprintf("%s. %s skipped, so there may be more.", tally, count(s.Skipped, "rule")))
	case !s.isClean():
		p.line(bold, tally+".")
	case s.Info+s.Waived+s.Known > 0:
		p.line(green, tally+".")
	default:
		p.line(green, ifNothing)
	}
}

func (p *page) summary(s Summary, notices []string) {
	if len(notices) > 0 {
		p.tally(s, "No problems found in what was checked. Read the notice above.")
	} else {
		p.tally(s, "No problems found.")
	}
	var categories []string
	for _, rules := range groupBy(s.Checked, categoryOf) {
		categories = append(categories, fmt.Sprintf("%s (%d)", categoryOf(rules[0]), len(rules)))
	}
	checked := "Checked " + count(s.Nodes, "node") + " with " + count(len(s.Checked), "rule")
	if len(categories) > 0 {
		checked += ": " + strings.Join(categories, ", ")
	}
	if len(s.NotApplicable) > 0 {
		checked += fmt.Sprintf("; %d more did not apply", len(s.NotApplicable))
	}
	p.line(dim, checked+".")
}

// waiting says that a clean tally may only be early.
func (p *page) waiting(findings []policy.Finding) {
	waiting := 0
	for _, finding := range findings {
		if finding.Transition != "" && finding.Waiver == nil {
			waiting++
		}
	}
	if waiting > 0 {
		p.line(yellow, "Within the grace period, so only info for now: "+count(waiting, "finding")+". To judge at once, add --grace 0s.")
	}
}

func (p *page) repairs(findings []policy.Finding, fixes func(policy.Finding) bool, flags []string) {
	repairable, gates := 0, map[string]bool{}
	for _, finding := range findings {
		// The plan holds the actions of an effect.
		if len(finding.Actions) == 0 || len(finding.CausedBy) > 0 || finding.Withheld != "" || !fixes(finding) {
			continue
		}
		repairable += max(1, len(p.clustersOf[finding.Fingerprint]))
		for _, action := range finding.Actions {
			for _, gate := range action.Needs {
				gates[gate] = true
			}
		}
	}
	if repairable == 0 {
		return
	}
	// No printed command deletes data. The plan shows such a deletion as held, and names its gate.
	delete(gates, verbs.DeleteVolumes)
	command := strings.Join(append([]string{"kubectl openstack reconcile"}, flags...), " ")
	if len(gates) > 0 {
		command += " --allow " + strings.Join(slices.Sorted(maps.Keys(gates)), ",")
	}
	p.line(plain, count(repairable, "finding")+" can be repaired. To see the plan, which changes nothing:")
	p.command(2, command)
}
