package policy

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// waive marks the findings that a waiver covers, and returns a notice for each waiver that is expired or unused.
// A waiver holds through its last day, in UTC.
func (e *Engine) waive(waivers []config.Waiver, state *snapshot.Snapshot, findings []linkedFinding, result *Result) (notices []string) {
	covered := map[string]*Waiver{}
	for _, waiver := range waivers {
		subject := cmp.Or(waiver.Subject, "*")
		if waiver.Selector != "" {
			subject += " with the labels " + waiver.Selector
		}
		if !state.TakenAt.Before(waiver.Expires.AddDate(0, 0, 1)) {
			notices = append(notices, fmt.Sprintf("The waiver of %s for %s expired on %s; renew or remove it.", waiver.Rule, subject, waiver.Expires))
			continue
		}
		isRule, isSubject, used := ruleMatcher(waiver.Rule), subjectMatcher(waiver, state), false
		for _, finding := range findings {
			if isRule(finding.Rule) && isSubject(finding.Subject) {
				covered[finding.Fingerprint], used = cmp.Or(covered[finding.Fingerprint], &Waiver{Reason: waiver.Reason, Expires: waiver.Expires.String()}), true
			}
		}
		// A rule that did not run says nothing about whether its waiver is needed.
		ran := slices.ContainsFunc(slices.Concat(result.Checked, result.NotApplicable), isRule) &&
			!slices.ContainsFunc(e.Unfiltered().rules, func(rule *Rule) bool { return isRule(rule.Name) && !slices.Contains(e.rules, rule) })
		if !used && ran && !slices.ContainsFunc(result.Skipped, func(skip Skip) bool { return isRule(skip.Rule) }) {
			notices = append(notices, fmt.Sprintf("The waiver of %s for %s is unused: it matches no finding; correct or remove it.", waiver.Rule, subject))
		}
	}
	if len(covered) == 0 {
		return notices
	}
	// The links must be resolved first, since a waived finding explains nothing.
	same := sameProblems(resolveCauses(findings), covered)
	for i := range findings {
		finding := &findings[i]
		if finding.Waiver = covered[finding.Fingerprint]; finding.Waiver != nil {
			finding.Actions = []verbs.Action{}
		} else if waived := same[finding.Fingerprint]; waived != nil && (len(finding.Actions) > 0 || finding.Patch != nil) {
			finding.Withheld = fmt.Sprintf("it would repair the same problem as %s on %s, which is waived: %s", waived.Rule, waived.Subject, covered[waived.Fingerprint].Reason)
		}
	}
	return notices
}

func subjectMatcher(waiver config.Waiver, state *snapshot.Snapshot) func(snapshot.Ref) bool {
	isNamed := names.Glob(cmp.Or(waiver.Subject, "*")).MatchString
	selector, err := labels.Parse(waiver.Selector)
	return func(subject snapshot.Ref) bool {
		if named := isNamed(subject.String()) || subject.ID != "" && isNamed(subject.Key()); !named || waiver.Selector == "" {
			return named
		}
		var object metav1.PartialObjectMetadata
		raw, found := state.Find(subject)
		return err == nil && found && shapes.Decode(raw, &object) == nil && object.Name != "" && selector.Matches(labels.Set(object.Labels))
	}
}
