package watch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// findings holds the findings that have started and are not known to have ended, by fingerprint.
type findings map[string]sighting

// sighting is a finding, and what the check that last found it could not see.
type sighting struct {
	finding policy.Finding
	unknown []string
	skipped bool
}

// change is something that happened to a finding.
type change struct {
	what    transition
	finding policy.Finding
}

type transition string

const (
	started  transition = "started"
	ended    transition = "ended"
	repaired transition = "repaired"
)

// update compares a result with what is known. A finding that the result lacks has ended only if this check could see
// as much as the one that found it. Otherwise update puts the finding back into the result.
func (known findings) update(result *policy.Result, state *snapshot.Snapshot, engine *policy.Engine, acted map[string]bool) (changes []change) {
	unknown := slices.DeleteFunc(engine.Sources(), func(name string) bool {
		// A source that is read only for a symptom goes with that symptom.
		outcome := state.Source(name).State
		return outcome.Known() || outcome == snapshot.NotCollected && shapes.IsOnSymptom(name)
	})
	skipped, present := map[string]bool{}, map[string]bool{}
	for _, skip := range result.Skipped {
		skipped[skip.Rule] = true
	}
	for _, finding := range result.Findings {
		before, seen := known[finding.Fingerprint]
		if !seen || before.finding.Severity != finding.Severity {
			changes = append(changes, change{started, finding})
		}
		known[finding.Fingerprint], present[finding.Fingerprint] = sighting{finding, unknown, skipped[finding.Rule]}, true
	}
	var kept []policy.Finding
	for _, fingerprint := range slices.Sorted(maps.Keys(known)) {
		last := known[fingerprint]
		isNewlyUnknown := func(source string) bool {
			return !slices.Contains(last.unknown, source) && reads(engine, last.finding.Rule, source)
		}
		switch {
		case present[fingerprint]:
		case skipped[last.finding.Rule] && !last.skipped, slices.ContainsFunc(unknown, isNewlyUnknown):
			// Its actions are out of date.
			last.finding.Actions = last.finding.Actions[:0]
			kept = append(kept, last.finding)
		case acted[fingerprint]:
			changes = append(changes, change{repaired, last.finding})
			delete(known, fingerprint)
		default:
			changes = append(changes, change{ended, last.finding})
			delete(known, fingerprint)
		}
	}
	for i := range kept {
		// A cause from this check could lead back to the finding, so only those that were kept with it remain.
		kept[i].CausedBy = slices.DeleteFunc(slices.Clone(kept[i].CausedBy), func(cause string) bool {
			_, stands := known[cause]
			return !stands || present[cause]
		})
	}
	if len(kept) > 0 {
		result.Notices = append(slices.Clone(result.Notices), fmt.Sprintf(
			"%d of the findings come from an earlier check. The latest check could not read enough to tell whether they have ended.", len(kept)))
	}
	result.Findings = append(append([]policy.Finding{}, result.Findings...), kept...)
	slices.SortStableFunc(result.Findings, func(a, b policy.Finding) int { return cmp.Compare(a.Severity.Rank(), b.Severity.Rank()) })
	return changes
}

// reads is true for the finding that watch adds, which rests on another finding of any rule.
func reads(engine *policy.Engine, rule, source string) bool {
	i := slices.IndexFunc(engine.Rules(), func(r *policy.Rule) bool { return r.Name == rule })
	return rule == undoneRule.Name || i >= 0 && slices.Contains(engine.Rules()[i].Sources(), source)
}

// signature is the same in two checks only if both ask for the same repair.
func signature(finding policy.Finding) string {
	actions, _ := json.Marshal(finding.Actions) //nolint:errchkjson // valid actions always encode
	return finding.Fingerprint + string(actions)
}

func signatures(all []policy.Finding) map[string]bool {
	set := map[string]bool{}
	for _, finding := range all {
		if len(finding.Actions) > 0 {
			set[signature(finding)] = true
		}
	}
	return set
}
