package lasting

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

// comment serves HCL and YAML alike. Each text stays on its line, whatever a name in it holds.
func comment(lines ...string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString("# " + report.Escape(line) + "\n")
	}
	return text.String()
}

func (f *Fix) about(advice command.Advice) string {
	var lines []string
	for _, hint := range advice {
		lines = slices.Concat(lines, []string{hint.Text}, indented(f.run.Lines(hint.Commands)))
	}
	return comment(lines...)
}

func indented(lines []string) (shifted []string) {
	for _, line := range lines {
		if line != "" {
			shifted = append(shifted, "  "+line)
		}
	}
	return shifted
}

// notes has the items that are no code.
func (f *Fix) notes() (paragraphs []string) {
	for _, item := range f.Items {
		if !item.isCode() {
			paragraphs = append(paragraphs, f.about(item.About))
		}
	}
	return paragraphs
}

func fingerprints(findings []policy.Finding) sets.Set[string] {
	all := sets.New[string]()
	for _, finding := range findings {
		all.Insert(finding.Fingerprint)
	}
	return all
}

// rest lists each step and finding that neither the code repairs nor a note covers, and what the plan could not check.
func (f *Fix) rest() (paragraphs []string) {
	covered, stopgaps := sets.New[string](), sets.New(f.Stopgaps...)
	for _, item := range f.Items {
		covered.Insert(item.Covers...)
	}
	findings := map[string]policy.Finding{}
	for _, finding := range slices.Concat(f.plan.Before.Findings, f.plan.Remaining, f.left) {
		findings[finding.Fingerprint] = finding
	}
	// What only the plan would uncover is left too.
	left := fingerprints(f.plan.Remaining).Difference(fingerprints(f.plan.Before.Findings)).Union(fingerprints(f.left))
	// Each step is told once, under the first of its findings.
	var order []string
	steps, noted := map[string][]string{}, sets.New[string]()
	tellStep := func(step plan.Step, text string) {
		key := step.Why
		if at := slices.IndexFunc(step.Findings, left.Has); at >= 0 {
			key = step.Findings[at]
		}
		order, steps[key] = append(order, key), append(steps[key], text)
	}
	for _, step := range f.plan.Actions {
		switch {
		case covered.Has(step.ID):
			noted.Insert(step.Findings...)
		case !stopgaps.Has(step.ID) || left.HasAny(step.Findings...):
			tellStep(step, "With --apply: "+step.String())
		}
	}
	for _, held := range f.plan.Held {
		tellStep(held.Step, "Held: "+held.String()+": "+held.Reason)
	}
	noted = noted.Difference(fingerprints(f.plan.Remaining))
	for _, finding := range slices.Concat(f.plan.Before.Findings, f.plan.Remaining) {
		if finding.Waiver == nil && left.Has(finding.Fingerprint) && !noted.Has(finding.Fingerprint) {
			order = append(order, finding.Fingerprint)
		}
	}
	for _, key := range order {
		if covered.Has(key) {
			continue
		}
		covered.Insert(key)
		why, advice := key, []string{}
		if finding, known := findings[key]; known {
			why, advice = tell(finding), append(strings.Split(finding.Advice, "\n"), finding.Withheld)
		}
		paragraphs = append(paragraphs, comment("No code for "+why)+comment(indented(slices.Concat(advice, steps[key]))...))
	}
	for _, skip := range f.plan.Skipped {
		paragraphs = append(paragraphs, comment("Not checked: "+skip.Reason+" ["+skip.Rule+"]"))
	}
	for _, warning := range f.plan.Warnings {
		paragraphs = append(paragraphs, comment("Warning: "+warning))
	}
	return paragraphs
}
