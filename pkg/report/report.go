// Package report renders results for people and for programs.
package report

import (
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Report is the document that `check` prints.
type Report struct {
	APIVersion string                 `json:"apiVersion"`
	Kind       string                 `json:"kind"`
	TakenAt    time.Time              `json:"takenAt"`
	Cluster    snapshot.Cluster       `json:"cluster"`
	Cloud      snapshot.Cloud         `json:"cloud"`
	Facts      map[string]policy.Fact `json:"facts"`
	Findings   []policy.Finding       `json:"findings"`
	Skipped    []policy.Skip          `json:"skipped"`
	// Notices say what was not looked at, and name expired and unused waivers. They never change the exit code.
	Notices []string `json:"notices"`
	Summary Summary  `json:"summary"`
	// Probes is set if the snapshot has the results of a probe.
	Probes *Matrix `json:"probes,omitempty"`
	// Applied is what an apply did before this check.
	Applied *apply.Result `json:"applied,omitempty"`
}

// Summary counts findings by severity, with the waived ones apart, and names the rules by their outcome.
type Summary struct {
	Errors   int `json:"errors"`
	Warnings int `json:"warnings"`
	Info     int `json:"info"`
	Waived   int `json:"waived"`
	// Known counts the findings that a baseline has too, or that a Terraform plan does not cause.
	Known int `json:"known,omitempty"`
	// Skipped counts rules.
	Skipped       int      `json:"skipped"`
	Nodes         int      `json:"nodes"`
	Checked       []string `json:"checked"`
	NotApplicable []string `json:"not_applicable"`
}

// New describes the result of evaluating a snapshot.
func New(state *snapshot.Snapshot, result *policy.Result) *Report {
	r := &Report{
		APIVersion: snapshot.APIVersion, Kind: "Report", TakenAt: state.TakenAt, Cluster: state.Cluster, Cloud: state.Cloud,
		Facts: result.Facts, Findings: result.Findings, Skipped: result.Skipped, Notices: append([]string{}, result.Notices...),
		Summary: summarize(result.Findings, result.Skipped), Probes: newMatrix(state),
	}
	// The report's format gives the reason for every finding that does not count under `waiver`.
	r.Findings = slices.Clone(r.Findings)
	for i, finding := range r.Findings {
		if finding.Known {
			r.Findings[i].Waiver = &policy.Waiver{Reason: result.KnownBecause}
		}
	}
	r.Summary.Nodes = len(state.Items("kubernetes.nodes"))
	r.Summary.Checked, r.Summary.NotApplicable = append([]string{}, result.Checked...), append([]string{}, result.NotApplicable...)
	return r
}

func summarize(findings []policy.Finding, skips []policy.Skip) (s Summary) {
	for _, finding := range findings {
		switch {
		case finding.Known:
			s.Known++
		case finding.Waiver != nil:
			s.Waived++
		case finding.Severity == policy.Error:
			s.Errors++
		case finding.Severity == policy.Warning:
			s.Warnings++
		default:
			s.Info++
		}
	}
	s.Skipped = len(slices.CompactFunc(slices.Clone(skips), func(a, b policy.Skip) bool { return a.Rule == b.Rule }))
	return s
}

// SetSkipped replaces the skips, and counts them again.
func (r *Report) SetSkipped(skips []policy.Skip) {
	r.Skipped, r.Summary.Skipped = skips, summarize(nil, skips).Skipped
}
