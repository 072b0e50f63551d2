package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// maxTrials bounds the search for harmful repairs. It finds one among a million; what it cannot clear stays held.
const maxTrials = 48

// prove returns a simulation that ends with no new error. If the whole plan has one, it looks for the repairs to leave out.
func (p *planner) prove(ctx context.Context) (*simulation, error) {
	whole, err := p.simulate(ctx, nil)
	if err != nil {
		return nil, err
	}
	harm := p.newError(whole)
	if harm == "" {
		return whole, nil
	}

	// Every repair starts out excluded, and is let in with a part that proves harmless beside those already in.
	excluded := map[string]string{}
	for _, finding := range whole.repaired {
		excluded[finding.Fingerprint] = "it, or another action that is held, would cause " + harm
	}
	parts := byRule(whole.repaired)
	for trial := 0; trial < maxTrials && len(parts) > 0; trial++ {
		part := parts[0]
		parts = parts[1:]
		others := maps.Clone(excluded)
		for _, finding := range part {
			delete(others, finding.Fingerprint)
		}
		outcome, err := p.simulate(ctx, others)
		if err != nil {
			return nil, err
		}
		switch harm := p.newError(outcome); {
		case harm == "":
			excluded = others
		case len(part) == 1:
			excluded[part[0].Fingerprint] = "it would cause " + harm
		default:
			parts = append(parts, part[:len(part)/2], part[len(part)/2:])
		}
	}
	return p.simulate(ctx, excluded)
}

func byRule(findings []policy.Finding) [][]policy.Finding {
	var parts [][]policy.Finding
	position := map[string]int{}
	for _, finding := range findings {
		if _, seen := position[finding.Rule]; !seen {
			position[finding.Rule] = len(parts)
			parts = append(parts, nil)
		}
		parts[position[finding.Rule]] = append(parts[position[finding.Rule]], finding)
	}
	return parts
}

// newError describes an error that a simulation ends with and the snapshot does not have, or is empty.
func (p *planner) newError(outcome *simulation) string {
	isError := func(finding policy.Finding) bool { return finding.Severity == policy.Error && finding.Waiver == nil }
	known := map[string]bool{}
	for _, finding := range p.before.Findings {
		known[finding.Fingerprint] = isError(finding)
	}
	i := slices.IndexFunc(outcome.result.Findings, func(finding policy.Finding) bool { return isError(finding) && !known[finding.Fingerprint] })
	if i < 0 {
		return ""
	}
	return "a new error: " + tell(outcome.result.Findings[i])
}

func tell(finding policy.Finding) string {
	return fmt.Sprintf("%s: %s [%s]", finding.Subject, finding.Message, finding.Rule)
}
