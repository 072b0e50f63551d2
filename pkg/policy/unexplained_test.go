package policy

import "testing"

func TestOnlyARuleThatRanAndCountsRulesSomethingOut(t *testing.T) {
	ruledOut := map[string]string{"": "its name", "a/ran": "the server", "a/skipped": "the ports", "a/waived": "the routes"}
	linked := []linkedFinding{{ruledOut: ruledOut}, {ruledOut: ruledOut}, {}}
	result := &Result{Checked: []string{"a/ran", "a/waived"}, Findings: []Finding{
		{Advice: "Look."}, {Advice: "Look.", CausedBy: []string{"other"}}, {Advice: "Look.", Rule: "a/waived", Waiver: &Waiver{}},
	}}
	noteUnknownCauses(linked, result)
	for i, want := range []string{"The cause is unknown. No fault was found in: its name; the server. Look.", "Look.", "Look."} {
		if got := result.Findings[i].Advice; got != want {
			t.Errorf("finding %d: got %q, want %q", i, got, want)
		}
	}
}
