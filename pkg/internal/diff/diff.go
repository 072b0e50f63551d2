// Package diff says what changed between two snapshots, and which findings came and went.
package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Diff is the document that `diff` prints.
type Diff struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Old        Side     `json:"old"`
	New        Side     `json:"new"`
	Changes    []Change `json:"changes"`
	Findings   Findings `json:"findings"`
	// NotCompared names the sources that one side lacks, and the findings whose end could not be checked.
	NotCompared []Gap `json:"not_compared"`
	// Skipped is what could not be checked on the new side, so a new finding may be missing.
	Skipped []policy.Skip `json:"skipped"`
	Notices []string      `json:"notices"`
}

// Side identifies one of the two snapshots.
type Side struct {
	TakenAt time.Time        `json:"takenAt"`
	Cluster snapshot.Cluster `json:"cluster"`
	Cloud   snapshot.Cloud   `json:"cloud"`
}

// Findings holds those that only one side has, or that are worse on the new side.
type Findings struct {
	New   []Finding `json:"new"`
	Fixed []Finding `json:"fixed"`
}

// Finding is a finding with the changed objects that it names.
type Finding struct {
	policy.Finding
	Changes []snapshot.Ref `json:"changes"`
}

// Gap is something that was not compared.
type Gap struct {
	What   string `json:"what"`
	Reason string `json:"reason"`
}

// Judged is a snapshot with what the rules make of it.
type Judged struct {
	State  *snapshot.Snapshot
	Result *policy.Result
}

func (j Judged) side() Side { return Side{j.State.TakenAt, j.State.Cluster, j.State.Cloud} }

// Compare describes the way from one snapshot to another.
func Compare(before, after Judged) *Diff {
	d := &Diff{
		APIVersion: snapshot.APIVersion, Kind: "Diff", Old: before.side(), New: after.side(), Changes: []Change{}, NotCompared: []Gap{},
		Findings: Findings{New: []Finding{}, Fixed: []Finding{}}, Skipped: after.Result.Skipped, Notices: append([]string{}, after.Result.Notices...),
	}
	if mismatch := d.Old.Mismatch(d.New); mismatch != "" {
		d.Notices = append(d.Notices, "The two snapshots are of "+mismatch+".")
	}
	if d.New.TakenAt.Before(d.Old.TakenAt) {
		d.Notices = append(d.Notices, "The first snapshot is the later one, so every change is shown backwards.")
	}
	objects := d.compareSources(before.State, after.State)

	earlier, later := EarlierOf(before.Result.Findings), EarlierOf(after.Result.Findings)
	for _, finding := range after.Result.Findings {
		if !earlier.Covers(finding) {
			finding.Was = earlier.Was(finding)
			d.Findings.New = append(d.Findings.New, Finding{finding, objects.related(finding, d.Changes)})
		}
	}
	for _, finding := range before.Result.Findings {
		switch now, remains := later[finding.Fingerprint]; {
		case remains && now.Severity.Rank() <= finding.Severity.Rank():
		case slices.ContainsFunc(d.Skipped, func(skip policy.Skip) bool { return skip.Rule == finding.Rule }):
			d.NotCompared = append(d.NotCompared, Gap{fmt.Sprintf("%s on %s", finding.Rule, finding.Subject), "the rule was skipped for the new snapshot"})
		case before.State.Probes != nil && after.State.Probes == nil && slices.Contains(after.Result.NotApplicable, finding.Rule),
			strings.HasPrefix(finding.Rule, "probes/") && !wasTriedAgain(finding, after.State.Probes):
			d.NotCompared = append(d.NotCompared, Gap{fmt.Sprintf("%s on %s", finding.Rule, finding.Subject), "no probe of the new snapshot tried those connections"})
		default:
			d.Findings.Fixed = append(d.Findings.Fixed, Finding{finding, objects.related(finding, d.Changes)})
		}
	}
	return d
}

// Mismatch says how two sides differ in what they are of, such as "different clusters". It is empty if they do not.
func (s Side) Mismatch(other Side) string {
	switch {
	case s.Cloud.ProjectID != other.Cloud.ProjectID || s.Cloud.Region != other.Cloud.Region:
		return "different projects or regions"
	case s.Cluster.UID != other.Cluster.UID && s.Cluster.UID != "" && other.Cluster.UID != "":
		return "different clusters"
	}
	return ""
}

// Result holds the new findings alone, since only those count for the exit code.
func (d *Diff) Result() *policy.Result {
	result := &policy.Result{Skipped: d.Skipped}
	for _, finding := range d.Findings.New {
		result.Findings = append(result.Findings, finding.Finding)
	}
	return result
}

func (d *Diff) compareSources(before, after *snapshot.Snapshot) *objectIndex {
	objects := newObjectIndex(before, after)
	sources := maps.Clone(before.Sources)
	maps.Copy(sources, after.Sources)
	for _, source := range slices.Sorted(maps.Keys(sources)) {
		switch was, is := before.Source(source).State, after.Source(source).State; {
		case source == "kubernetes.events", source == shapes.LogsSource, was == snapshot.Absent && is == snapshot.Absent:
		case shapes.IsOnSymptom(source) && (!was.Known() || !is.Known()):
		case was == snapshot.Complete && is == snapshot.Complete && source == snapshot.ProbesSource:
			d.Changes = append(d.Changes, compareProbes(before.Probes, after.Probes)...)
		case was == snapshot.Complete && is == snapshot.Complete:
			d.Changes = append(d.Changes, objects.compare(source)...)
		default:
			d.NotCompared = append(d.NotCompared, Gap{source, fmt.Sprintf("%s in the old snapshot, and %s in the new one", was, is)})
		}
	}
	slices.SortStableFunc(d.Changes, func(a, b Change) int {
		return cmp.Or(strings.Compare(a.Subject.String(), b.Subject.String()), strings.Compare(a.Subject.ID, b.Subject.ID))
	})
	return objects
}
