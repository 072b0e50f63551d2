package policy

import (
	"maps"
	"slices"
	"strings"
)

// noteUnknownCauses says so in the advice of each symptom that has `ruled_out`, and that no other finding explains.
// The findings of the result are in the order of linked.
func noteUnknownCauses(linked []linkedFinding, result *Result) {
	// A rule that was skipped rules nothing out. Nor does one whose findings do not count, since one of them may be the cause.
	rulesOut := map[string]bool{"": true}
	for _, rule := range result.Checked {
		rulesOut[rule] = true
	}
	for _, finding := range result.Findings {
		if finding.Waiver != nil || finding.Transition != "" {
			delete(rulesOut, finding.Rule)
		}
	}
	for i := range result.Findings {
		finding, ruledOut := &result.Findings[i], linked[i].ruledOut
		if ruledOut == nil || finding.CausedBy != nil || finding.Transition != "" {
			continue
		}
		var sound []string
		for _, rule := range slices.Sorted(maps.Keys(ruledOut)) {
			if rulesOut[rule] && ruledOut[rule] != "" {
				sound = append(sound, ruledOut[rule])
			}
		}
		sentence := "The cause is unknown. "
		if len(sound) > 0 {
			sentence += "No fault was found in: " + strings.Join(sound, "; ") + ". "
		}
		finding.Advice = sentence + finding.Advice
	}
}
