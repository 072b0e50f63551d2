package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// FleetExport is a fleet's report with what other tools' formats need besides.
type FleetExport struct {
	*Fleet
	// Rules are those that were chosen to run.
	Rules   []*policy.Rule
	Version string
}

// export gives a cluster that was not checked an empty report and no rules, so that nothing of it reads as clean.
func (e FleetExport) export(cluster FleetCluster) Export {
	if cluster.Report == nil {
		return Export{Report: &Report{}, Version: e.Version, Name: cluster.Name}
	}
	return Export{Report: cluster.Report, Rules: e.Rules, Version: e.Version, Name: cluster.Name}
}

// SARIF writes one log with a run for each cluster. The run of a cluster that was not checked has failed, and has no results.
func (e FleetExport) SARIF(out io.Writer) error {
	runs := make([]sarifRun, len(e.Clusters))
	for i, cluster := range e.Clusters {
		if runs[i] = e.export(cluster).sarifRun(); cluster.Report == nil {
			failure := sarifNotification{Level: "error", Message: sarifMessage(Escape(cluster.Name + " was not checked: " + cluster.Error))}
			runs[i].Invocations, runs[i].Results = []sarifInvocation{{Notifications: []sarifNotification{failure}}}, nil
		}
	}
	return writeSARIF(out, runs...)
}

// JUnit writes a suite for each cluster and category. A cluster that was not checked is one error.
func (e FleetExport) JUnit(out io.Writer, failOn policy.Severity) error {
	var all []junitSuite
	for _, cluster := range e.Clusters {
		suites := e.export(cluster).junitSuites(failOn)
		if cluster.Report == nil {
			outcome := &junitOutcome{Message: Escape(cluster.Error), Type: "not-checked", Text: Escape(cluster.Error)}
			cases := []junitCase{{Class: "connection", Name: "the cluster can be checked", Error: outcome}}
			suites = []junitSuite{{Name: "connection", junitCounts: countCases(cases), Cases: cases}}
		}
		// CI servers merge cases of one class and name.
		prefix := Escape(cluster.Name) + "/"
		for _, suite := range suites {
			suite.Name = prefix + suite.Name
			for i := range suite.Cases {
				suite.Cases[i].Class = prefix + suite.Cases[i].Class
			}
			all = append(all, suite)
		}
	}
	return writeJUnit(out, toolName, all)
}

type htmlFleet struct {
	FleetExport
	htmlAssets
	State, Verdict string
	Sections       []htmlCluster
	Shared         []htmlShared
}

type htmlCluster struct {
	FleetCluster
	Anchor, State, Result string
	// Cause is the worst one, and OtherCauses counts the rest.
	Cause       string
	OtherCauses int
	// Page is nil for a cluster that was not checked.
	Page *htmlPage
}

// htmlShared is a cause that several clusters have.
type htmlShared struct {
	htmlGroup
	Clusters []htmlCluster
}

// HTML writes one page: an overview whose rows lead to a section for each cluster.
func (e FleetExport) HTML(out io.Writer) error {
	p := htmlFleet{FleetExport: e, State: "clean", Verdict: e.Summary.sentence()}
	var all []policy.Finding
	positions := map[[3]string]int{}
	for i, cluster := range e.Clusters {
		section := htmlCluster{FleetCluster: cluster, Anchor: fmt.Sprint("cluster-", i+1)}
		if section.State, section.Result = cluster.result(); i == 0 {
			p.State = section.State
		}
		if cluster.Report != nil {
			section.Page = e.htmlSection(cluster, section.Anchor)
			all = append(all, section.Page.Findings...)
			if causes := linkCauses(cluster.Report.Findings).mainCauses(); len(causes) > 0 {
				section.Cause, section.OtherCauses = strings.TrimSuffix(causes[0][0].Cause, "."), len(causes)-1
			}
			for _, group := range section.Page.Groups {
				key := [3]string{group.Rule, group.Status, group.Cause}
				if _, seen := positions[key]; !seen {
					positions[key], p.Shared = len(p.Shared), append(p.Shared, htmlShared{htmlGroup: group})
				}
				p.Shared[positions[key]].Clusters = append(p.Shared[positions[key]].Clusters, section)
			}
		}
		p.Sections = append(p.Sections, section)
	}
	p.Shared = slices.DeleteFunc(p.Shared, func(s htmlShared) bool { return len(s.Clusters) < 2 || s.Status == "info" })
	var err error
	if p.htmlAssets, err = inlineAssets(); err != nil {
		return err
	}
	return writeHTML(out, "fleet.html", linkCauses(all), p)
}

func (e FleetExport) htmlSection(cluster FleetCluster, anchor string) *htmlPage {
	export, own := e.export(cluster), *cluster.Report
	own.Findings = slices.Clone(own.Findings)
	for i, finding := range own.Findings {
		own.Findings[i] = relabel(finding, func(fingerprint string) string { return anchor + "-" + fingerprint })
	}
	export.Report = &own
	return export.htmlPage(cmp.Or(cluster.Topology, &views.Topology{}), linkCauses(own.Findings))
}
