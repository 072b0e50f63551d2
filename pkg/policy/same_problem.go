package policy

import "slices"

// partsOfService exist only for the Services that use them.
var partsOfService = []string{"LoadBalancer", "Listener", "Pool", "Member", "HealthMonitor", "FloatingIP"}

// sameProblems gives, by fingerprint, the waived finding whose problem another finding's repair would change.
func sameProblems(findings []Finding, waived map[string]*Waiver) map[string]*Finding {
	byFingerprint, effects, askers := map[string]*Finding{}, map[string][]*Finding{}, map[string][]*Finding{}
	changes := map[*Finding][]string{}
	for i := range findings {
		finding := &findings[i]
		byFingerprint[finding.Fingerprint] = finding
		for _, cause := range finding.CausedBy {
			effects[cause] = append(effects[cause], finding)
		}
		for _, action := range finding.Actions {
			change := action.Verb + " " + action.Target.Key() + " " + string(action.Params)
			changes[finding], askers[change] = append(changes[finding], change), append(askers[change], finding)
		}
	}
	same := map[string]*Finding{}
	var withEffects func(finding, origin *Finding)
	withEffects = func(finding, origin *Finding) {
		if same[finding.Fingerprint] == nil {
			same[finding.Fingerprint] = origin
			for _, effect := range effects[finding.Fingerprint] {
				withEffects(effect, origin)
			}
		}
	}
	for i := range findings {
		origin := &findings[i]
		if waived[origin.Fingerprint] == nil {
			continue
		}
		withEffects(origin, origin)
		for _, fingerprint := range origin.CausedBy {
			cause := byFingerprint[fingerprint]
			servesOthers := slices.ContainsFunc(effects[fingerprint], func(effect *Finding) bool { return waived[effect.Fingerprint] == nil })
			if cause.Subject.Key() == origin.Subject.Key() || slices.Contains(partsOfService, cause.Subject.Kind) && !servesOthers {
				withEffects(cause, origin)
			}
		}
		if len(changes[origin]) == 0 {
			continue
		}
		// Two repairs may share some steps, such as creating the plugin's security group, and still be for different problems.
		rarest := slices.MinFunc(changes[origin], func(a, b string) int { return len(askers[a]) - len(askers[b]) })
		for _, other := range askers[rarest] {
			if !slices.ContainsFunc(changes[origin], func(change string) bool { return !slices.Contains(changes[other], change) }) {
				withEffects(other, origin)
			}
		}
	}
	return same
}
