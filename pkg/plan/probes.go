package plan

import (
	"cmp"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// keepProbed completes the result for a changed snapshot, which has no probes any more.
// What the packets held stays held, and what they showed stays a finding unless its causes are repaired.
func (p *planner) keepProbed(result *policy.Result) {
	if p.state.Source(snapshot.ProbesSource).State != snapshot.Complete {
		return
	}
	readsProbes, remaining := map[string]bool{}, map[string]int{}
	for _, rule := range p.engine.Rules() {
		readsProbes[rule.Name] = slices.Contains(rule.Sources(), snapshot.ProbesSource)
	}
	for i, finding := range result.Findings {
		remaining[finding.Fingerprint] = i
	}
	remains := func(fingerprint string) bool { _, found := remaining[fingerprint]; return found }
	for _, finding := range p.before.Findings {
		if i, found := remaining[finding.Fingerprint]; found {
			result.Findings[i].Withheld = cmp.Or(result.Findings[i].Withheld, finding.Withheld)
		} else if readsProbes[finding.Rule] && (len(finding.CausedBy) == 0 || slices.ContainsFunc(finding.CausedBy, remains)) {
			result.Findings = append(result.Findings, finding)
		}
	}
}
