package pipeline

import (
	"context"
	"maps"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/anonymize"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Anonymous is a copy of a snapshot that can be shared.
type Anonymous struct {
	State *snapshot.Snapshot
	// Pseudonyms maps each original word, ID and address to what stands in its place.
	Pseudonyms map[string]string
	// Differing names the rules that judge the copy otherwise than the original.
	Differing []string
}

// Anonymize makes the copy, and checks both snapshots to see whether the copy still shows what the original does.
func (s *Session) Anonymize(ctx context.Context) (*Anonymous, error) {
	state, pseudonyms, err := anonymize.Snapshot(s.State)
	if err != nil {
		return nil, err
	}
	original, err := s.Check(ctx)
	if err != nil {
		return nil, err
	}
	copied, err := s.With(state).Check(ctx)
	if err != nil {
		return nil, err
	}
	before, after := severitiesByRule(original), severitiesByRule(copied)
	anonymous := &Anonymous{State: state, Pseudonyms: pseudonyms}
	for _, rule := range s.Engine.Rules() {
		if !maps.Equal(before[rule.Name], after[rule.Name]) {
			anonymous.Differing = append(anonymous.Differing, rule.Name)
		}
	}
	return anonymous, nil
}

func severitiesByRule(result *policy.Result) map[string]map[policy.Severity]int {
	counts := map[string]map[policy.Severity]int{}
	add := func(rule string, severity policy.Severity) {
		if counts[rule] == nil {
			counts[rule] = map[policy.Severity]int{}
		}
		counts[rule][severity]++
	}
	for _, finding := range result.Findings {
		add(finding.Rule, finding.Severity)
	}
	for _, skip := range slices.CompactFunc(slices.Clone(result.Skipped), func(a, b policy.Skip) bool { return a.Rule == b.Rule }) {
		add(skip.Rule, "skipped")
	}
	return counts
}
