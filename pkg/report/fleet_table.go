package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// Table writes a row for each cluster, and then the findings. Flags are those that make `reconcile` read the same fleet.
func (f *Fleet) Table(out io.Writer, style Style, flags ...string) error {
	if err := Grid(out, style, f.rows(), true); err != nil {
		return err
	}
	p, merged := newPage(out, style), f.merge()
	p.clustersOf = merged.clusters
	p.failures(f.Clusters)
	for _, cluster := range f.checked() {
		p.matrix("who reached whom in "+cluster.Name, cluster.Report.Probes)
	}
	p.answer(answer{
		findings: merged.findings, fixes: func(finding policy.Finding) bool { return merged.fixable[finding.Fingerprint] }, flags: flags,
		rest: func(p *page) {
			p.skipped(f.skips(p))
			p.notices(f.notices(p))
		},
		tally: func(p *page) { p.fleetSummary(f.Summary) },
	})
	return p.Flush()
}

// Plans writes a row for each cluster, and then each plan that has something to show, or what applying it did.
// Next is the closing advice, printed if anything is left to run.
func (f *Fleet) Plans(out io.Writer, style Style, next string) error {
	p, pending := newPage(out, style), false
	if err := Grid(p, style, f.rows(), true); err != nil {
		return err
	}
	p.failures(f.Clusters)
	for _, cluster := range f.checked() {
		var err error
		switch document, applied := cluster.Plan, cluster.Report.Applied; {
		case applied != nil:
			p.section(heading(document.Cluster, document.Cloud))
			if applied.After != nil {
				p.findings(cluster.Report.Findings)
				p.skipped(cluster.Report.Skipped)
			}
			err = Applied(p, applied, style)
		case len(document.Actions)+len(document.Held)+len(document.Dropped)+len(document.Warnings) > 0 || cluster.Exit != exitClean:
			p.blank()
			pending, err = pending || document.Pending(), Plan(p, document, style, "")
		}
		if err != nil {
			return err
		}
	}
	p.notices(f.Notices)
	p.blank()
	p.fleetSummary(f.Summary)
	if pending && next != "" {
		p.line(plain, next)
	}
	return p.Flush()
}

func (f *Fleet) rows() [][]Cell {
	hasPlans := slices.ContainsFunc(f.Clusters, func(cluster FleetCluster) bool { return cluster.Plan != nil })
	rows := make([][]Cell, len(f.Clusters))
	for i, cluster := range f.Clusters {
		r := cmp.Or(cluster.Report, &Report{})
		cell := func(heading, text string) Cell {
			if cluster.Report == nil {
				text = unknownText
			}
			return Cell{heading: heading, text: cmp.Or(text, noneText)}
		}
		nodes := strconv.Itoa(r.Summary.Nodes)
		if r.Cluster.Unreachable != "" {
			nodes = unknownText
		}
		rows[i] = []Cell{
			ClusterCell(cluster.Name),
			cell("PROJECT", cmp.Or(r.Cloud.ProjectName, r.Cloud.ProjectID)).name(),
			cell("REGION", r.Cloud.Region).onlyWide(),
			cell("NODES", nodes),
			cell("ERRORS", strconv.Itoa(r.Summary.Errors)),
			cell("WARNINGS", strconv.Itoa(r.Summary.Warnings)),
			cell("SKIPPED", strconv.Itoa(r.Summary.Skipped)),
		}
		if hasPlans {
			rows[i] = append(rows[i], cell("ACTIONS", cluster.actions()))
		}
		state, text := cluster.result()
		looks := map[string]color{"error": red, "warning": yellow, "unproven": yellow, "clean": green}
		rows[i] = append(rows[i], Cell{heading: "RESULT", text: text, look: looks[state]})
	}
	return rows
}

func (c FleetCluster) actions() string {
	switch {
	case c.Plan == nil:
		return ""
	case c.Report.Applied != nil:
		return fmt.Sprintf("%d done", c.Report.Applied.Count(apply.Done))
	}
	return fmt.Sprintf("%d planned", len(c.Plan.Actions))
}

// failures says each error once, with the clusters that have it.
func (p *page) failures(clusters []FleetCluster) {
	failed := slices.DeleteFunc(slices.Clone(clusters), func(cluster FleetCluster) bool { return cluster.Error == "" })
	if len(failed) > 0 {
		p.section("failed")
	}
	for _, alike := range groupBy(failed, func(cluster FleetCluster) string { return cluster.Error }) {
		var names []string
		for _, cluster := range alike {
			names = append(names, cluster.Name)
		}
		p.item(red, fmt.Sprintf("  %-*s", labelWidth-2, "error"), plain, p.list(names)+": "+alike[0].Error)
	}
}

// shared returns the distinct items of the clusters' reports, each with the names of the clusters that have it.
func shared[T comparable](f *Fleet, itemsOf func(*Report) []T) (items []T, clusters map[T][]string) {
	clusters = map[T][]string{}
	for _, cluster := range f.checked() {
		for _, item := range itemsOf(cluster.Report) {
			if clusters[item] == nil {
				items = append(items, item)
			}
			clusters[item] = append(clusters[item], cluster.Name)
		}
	}
	return items, clusters
}

func (f *Fleet) skips(p *page) []policy.Skip {
	skips, clusters := shared(f, func(r *Report) []policy.Skip { return r.Skipped })
	for i, skip := range skips {
		skips[i].Reason = "in " + p.list(clusters[skip]) + ": " + skip.Reason
	}
	return skips
}

func (f *Fleet) notices(p *page) []string {
	notices, clusters := shared(f, func(r *Report) []string { return r.Notices })
	for i, notice := range notices {
		notices[i] = "In " + p.list(clusters[notice]) + ": " + notice
	}
	return append(notices, f.Notices...)
}

func (p *page) fleetSummary(s FleetSummary) {
	look := bold
	if s.Clean == s.Clusters && s.Errors+s.Warnings == 0 {
		look = green
	}
	p.line(look, s.sentence())
}

func (s FleetSummary) sentence() string {
	var parts []string
	for _, part := range []struct {
		n    int
		text string
	}{{s.Failed, "failed"}, {s.WithFindings, "with findings"}, {s.Unproven, "not fully checked"}, {s.Clean, "passed"}} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.n, part.text))
		}
	}
	return fmt.Sprintf("%s: %s. %s, %s, %d info.", count(s.Clusters, "cluster"), strings.Join(parts, ", "),
		count(s.Errors, "error"), count(s.Warnings, "warning"), s.Info)
}
