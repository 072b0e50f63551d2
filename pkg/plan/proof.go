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
	known := errorsAmong(p.before.Findings)
	harm := newError(known, whole.result)
	if harm == "" {
		return whole, nil
	}
	excluded, err := sift(byRule(whole.repaired), harm, func(excluded map[string]string) (string, error) {
		outcome, err := p.simulate(ctx, excluded)
		if err != nil {
			return "", err
		}
		return newError(known, outcome.result), nil
	})
	if err != nil {
		return nil, err
	}
	return p.simulate(ctx, excluded)
}

// sift finds the repairs to leave out of a whole that does harm, and gives the reason for each.
// Every repair starts out excluded, and is let in with a part that proves harmless beside those already in.
func sift[K comparable](parts [][]K, harm string, without func(excluded map[K]string) (harm string, _ error)) (map[K]string, error) {
	excluded := map[K]string{}
	for _, key := range slices.Concat(parts...) {
		excluded[key] = "it, or another action that is held, would cause " + harm
	}
	for trial := 0; trial < maxTrials && len(parts) > 0; trial++ {
		part := parts[0]
		parts = parts[1:]
		others := maps.Clone(excluded)
		for _, key := range part {
			delete(others, key)
		}
		switch harm, err := without(others); {
		case err != nil:
			return nil, err
		case harm == "":
			excluded = others
		case len(part) == 1:
			excluded[part[0]] = "it would cause " + harm
		default:
			parts = append(parts, part[:len(part)/2], part[len(part)/2:])
		}
	}
	return excluded, nil
}

func byRule(findings []policy.Finding) (fingerprints [][]string) {
	position := map[string]int{}
	for _, finding := range findings {
		if _, seen := position[finding.Rule]; !seen {
			position[finding.Rule] = len(fingerprints)
			fingerprints = append(fingerprints, nil)
		}
		fingerprints[position[finding.Rule]] = append(fingerprints[position[finding.Rule]], finding.Fingerprint)
	}
	return fingerprints
}

func isError(finding policy.Finding) bool {
	return finding.Severity == policy.Error && finding.Waiver == nil
}

func errorsAmong(findings []policy.Finding) map[string]bool {
	fingerprints := map[string]bool{}
	for _, finding := range findings {
		fingerprints[finding.Fingerprint] = fingerprints[finding.Fingerprint] || isError(finding)
	}
	return fingerprints
}

// newError describes an error of the result that is not known, or is empty.
func newError(known map[string]bool, result *policy.Result) string {
	i := slices.IndexFunc(result.Findings, func(finding policy.Finding) bool { return isError(finding) && !known[finding.Fingerprint] })
	if i < 0 {
		return ""
	}
	return "a new error: " + tell(result.Findings[i])
}

func tell(finding policy.Finding) string {
	return fmt.Sprintf("%s: %s [%s]", finding.Subject, finding.Message, finding.Rule)
}
