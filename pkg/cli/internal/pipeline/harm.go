package pipeline

import (
	"fmt"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// harm says how the member is worse than before its repair. It is empty if the member is not, or if nothing was written.
func (m *MemberRepair) harm() string {
	switch {
	case m.Applied == nil || m.Applied.Journal == "":
		return ""
	case m.Applied.After == nil:
		return "the cluster could not be checked again"
	}
	return harmBetween(m.Plan, m.Applied.After.Before)
}

// harmBetween does not count an error that the plan foretold, since a repair can uncover an older fault.
func harmBetween(applied *plan.Plan, after *policy.Result) string {
	expected := map[string]bool{}
	for _, finding := range slices.Concat(applied.Before.Findings, applied.Remaining) {
		expected[finding.Fingerprint] = expected[finding.Fingerprint] || finding.Severity == policy.Error
	}
	for _, step := range applied.Actions {
		for _, fingerprint := range step.Findings {
			expected[fingerprint] = true
		}
	}
	for _, finding := range after.Findings {
		if finding.Severity == policy.Error && finding.Waiver == nil && !expected[finding.Fingerprint] {
			return fmt.Sprintf("there is a new error: %s: %s [%s]", finding.Subject, finding.Message, finding.Rule)
		}
	}
	for _, skip := range after.Skipped {
		if slices.Contains(applied.Before.Checked, skip.Rule) {
			return fmt.Sprintf("%s can no longer be checked: %s", skip.Rule, skip.Reason)
		}
	}
	return ""
}
