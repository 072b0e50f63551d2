package pipeline

import (
	"cmp"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// Verdict is the outcome of a run. Its value is the command's exit code.
type Verdict int

// The verdicts.
const (
	// Clean means that everything was checked, and that nothing reaches the threshold.
	Clean Verdict = 0
	// Failed means that the run ended with an error.
	Failed Verdict = 1
	// Findings means that something is wrong, or is still to be done.
	Findings Verdict = 3
	// Unproven means that nothing was found, but that something could not be checked.
	Unproven Verdict = 4
)

// Judge returns the verdict on a check. An empty threshold means errors.
func Judge(result *policy.Result, failOn policy.Severity) Verdict {
	switch {
	case result.Fails(cmp.Or(failOn, policy.Error)):
		return Findings
	case len(result.Skipped) > 0:
		return Unproven
	}
	return Clean
}

// Worst returns the verdict on several targets: Failed comes first, then Findings, Unproven and Clean.
func Worst(verdicts ...Verdict) Verdict {
	worst := Clean
	for _, verdict := range verdicts {
		if worst == Clean || verdict != Clean && verdict < worst {
			worst = verdict
		}
	}
	return worst
}
