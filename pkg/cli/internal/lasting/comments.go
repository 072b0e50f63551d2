package lasting

import (
	"slices"
	"strings"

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
		if item.Resource == nil && item.Patch == nil {
			paragraphs = append(paragraphs, f.about(item.About))
		}
	}
	return paragraphs
}

// rest lists the findings and the steps that no item covers, and what the plan could not check.
func (f *Fix) rest() (paragraphs []string) {
	covered := map[string]bool{}
	for _, item := range append(slices.Clone(f.Items), item{Covers: f.Covers}) {
		for _, id := range item.Covers {
			covered[id] = true
		}
	}
	// Each step is told once, under the first of its findings.
	findings, steps := map[string]policy.Finding{}, map[string][]string{}
	for _, finding := range slices.Concat(f.plan.Before.Findings, f.plan.Remaining) {
		findings[finding.Fingerprint] = finding
	}
	var order []string
	tellStep := func(step plan.Step, text string) {
		key := step.Why
		if at := slices.IndexFunc(step.Findings, func(id string) bool { return findings[id].Rule != "" }); at >= 0 {
			key = step.Findings[at]
		}
		order, steps[key] = append(order, key), append(steps[key], text)
	}
	for _, step := range f.plan.Actions {
		if !covered[step.ID] {
			tellStep(step, "With --apply: "+step.String())
		}
	}
	for _, held := range f.plan.Held {
		tellStep(held.Step, "Held: "+held.String()+": "+held.Reason)
	}
	for _, finding := range f.plan.Remaining {
		order = append(order, finding.Fingerprint)
	}
	for _, key := range order {
		if covered[key] {
			continue
		}
		covered[key] = true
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
