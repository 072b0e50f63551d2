package policy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
)

// waive marks the findings that a waiver covers, and returns a notice for each waiver that is expired or unused.
// A waiver holds through its last day, in UTC.
func waive(waivers []config.Waiver, findings []linkedFinding, result *Result, now time.Time) (notices []string) {
	for _, waiver := range waivers {
		subject := cmp.Or(waiver.Subject, "*")
		if !now.Before(waiver.Expires.AddDate(0, 0, 1)) {
			notices = append(notices, fmt.Sprintf("The waiver of %s for %s expired on %s; renew or remove it.", waiver.Rule, subject, waiver.Expires))
			continue
		}
		isRule, isSubject, used := ruleMatcher(waiver.Rule), names.Glob(subject).MatchString, false
		for i := range findings {
			finding := &findings[i]
			if isRule(finding.Rule) && (isSubject(finding.Subject.String()) || (finding.Subject.ID != "" && isSubject(finding.Subject.Key()))) {
				finding.Waiver = cmp.Or(finding.Waiver, &Waiver{Reason: waiver.Reason, Expires: waiver.Expires.String()})
				finding.Actions, used = []verbs.Action{}, true
			}
		}
		// A rule that did not run says nothing about whether its waiver is needed.
		ran := slices.ContainsFunc(slices.Concat(result.Checked, result.NotApplicable), isRule)
		if !used && ran && !slices.ContainsFunc(result.Skipped, func(skip Skip) bool { return isRule(skip.Rule) }) {
			notices = append(notices, fmt.Sprintf("The waiver of %s for %s is unused: it matches no finding; correct or remove it.", waiver.Rule, subject))
		}
	}
	return notices
}
