package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Fleet is the document that `check` and `reconcile` print for many clusters.
type Fleet struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Summary    FleetSummary `json:"summary"`
	// Clusters has the worst first, and is otherwise sorted by name.
	Clusters []FleetCluster `json:"clusters"`
	// Notices tell of clusters that count once, and of a run that stopped early.
	Notices []string `json:"notices"`
}

// FleetCluster is one cluster of a fleet.
type FleetCluster struct {
	Name string `json:"name"`
	// Exit is the exit code that the command has for this cluster alone.
	Exit int `json:"exit"`
	// Error says why the command failed for this cluster. There is no Report unless the cluster was checked before that.
	Error  string  `json:"error,omitempty"`
	Report *Report `json:"report,omitempty"`
	// Plan is set by `reconcile`. It has been run only if the report has `applied`.
	Plan *plan.Plan `json:"plan,omitempty"`

	// Fixes says which findings `reconcile` would act on. Topology is needed only for HTML. Both may be nil.
	Fixes    func(policy.Finding) bool `json:"-"`
	Topology *views.Topology           `json:"-"`
}

// FleetSummary counts clusters by their exit code, and adds up their findings.
type FleetSummary struct {
	Clusters     int `json:"clusters"`
	Failed       int `json:"failed"`
	WithFindings int `json:"with_findings"`
	Unproven     int `json:"unproven"`
	Clean        int `json:"clean"`
	Errors       int `json:"errors"`
	Warnings     int `json:"warnings"`
	Info         int `json:"info"`
	Waived       int `json:"waived"`
	Nodes        int `json:"nodes"`
}

// The exit codes of one cluster.
const (
	exitClean    = 0
	exitFailed   = 1
	exitFindings = 3
	exitUnproven = 4
)

// NewFleet sorts and counts the clusters.
func NewFleet(clusters []FleetCluster, notices ...string) *Fleet {
	f := &Fleet{
		APIVersion: snapshot.APIVersion, Kind: "FleetReport",
		Clusters: append([]FleetCluster{}, clusters...), Notices: append([]string{}, notices...),
	}
	order := []int{exitFailed, exitFindings, exitUnproven, exitClean}
	slices.SortStableFunc(f.Clusters, func(a, b FleetCluster) int {
		return cmp.Or(
			cmp.Compare(slices.Index(order, a.Exit), slices.Index(order, b.Exit)),
			cmp.Compare(b.summary().Errors, a.summary().Errors), cmp.Compare(b.summary().Warnings, a.summary().Warnings),
			strings.Compare(a.Name, b.Name))
	})
	total, byExit := &f.Summary, map[int]int{}
	for _, cluster := range f.Clusters {
		s := cluster.summary()
		byExit[cluster.Exit]++
		total.Errors, total.Warnings, total.Info = total.Errors+s.Errors, total.Warnings+s.Warnings, total.Info+s.Info
		total.Waived, total.Nodes = total.Waived+s.Waived, total.Nodes+s.Nodes
	}
	total.Clusters, total.Failed, total.WithFindings = len(f.Clusters), byExit[exitFailed], byExit[exitFindings]
	total.Unproven, total.Clean = byExit[exitUnproven], byExit[exitClean]
	return f
}

func (c FleetCluster) summary() Summary {
	if c.Report == nil {
		return Summary{}
	}
	return c.Report.Summary
}

// result is the cluster's outcome in words, with the style that suits it.
func (c FleetCluster) result() (state, text string) {
	switch s := c.summary(); {
	case c.Report == nil:
		return "error", "not checked"
	case c.Exit == exitFailed:
		return "error", "the repair failed"
	case c.Report.Cluster.Unreachable != "":
		return "error", "not reached"
	case s.Errors > 0:
		return "error", "has errors"
	case s.Warnings > 0:
		return "warning", "has warnings"
	case c.Exit == exitFindings:
		return "warning", "has findings"
	case c.Exit == exitUnproven:
		return "unproven", "not fully checked"
	}
	return "clean", "no problems found"
}

// mergedFindings says once what several clusters have in the same words.
type mergedFindings struct {
	findings []policy.Finding
	// clusters holds the names of the clusters that have each finding, by its new fingerprint.
	clusters map[string][]string
	fixable  map[string]bool
}

func (f *Fleet) merge() mergedFindings {
	merged := mergedFindings{clusters: map[string][]string{}, fixable: map[string]bool{}}
	for _, cluster := range f.checked() {
		keys := map[string]string{}
		for _, finding := range cluster.Report.Findings {
			keys[finding.Fingerprint] = strings.Join(append([]string{finding.Fingerprint, status(finding), finding.Message}, finding.CausedBy...), "\x00")
		}
		for _, finding := range cluster.Report.Findings {
			key := keys[finding.Fingerprint]
			if merged.clusters[key] == nil {
				merged.findings = append(merged.findings, relabel(finding, func(fingerprint string) string { return keys[fingerprint] }))
			}
			merged.clusters[key] = append(merged.clusters[key], cluster.Name)
			merged.fixable[key] = merged.fixable[key] || cluster.Fixes != nil && cluster.Fixes(finding)
		}
	}
	return merged
}

// relabel returns the finding with other fingerprints, since those of two clusters can be the same.
func relabel(finding policy.Finding, label func(fingerprint string) string) policy.Finding {
	finding.Fingerprint, finding.CausedBy = label(finding.Fingerprint), slices.Clone(finding.CausedBy)
	for i, cause := range finding.CausedBy {
		finding.CausedBy[i] = label(cause)
	}
	return finding
}

func (f *Fleet) checked() []FleetCluster {
	return slices.DeleteFunc(slices.Clone(f.Clusters), func(cluster FleetCluster) bool { return cluster.Report == nil })
}
