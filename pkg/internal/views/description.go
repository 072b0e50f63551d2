package views

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Description is the document that `describe` prints.
type Description struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	TakenAt    time.Time        `json:"takenAt"`
	Cluster    snapshot.Cluster `json:"cluster"`
	Cloud      snapshot.Cloud   `json:"cloud"`
	Subject    snapshot.Ref     `json:"subject"`
	Details    []Detail         `json:"details"`
	Joined     []Joined         `json:"joined"`
	// Comparisons has an entry for the subject, and for each of its parts, that has siblings.
	Comparisons []Comparison `json:"comparisons"`
	// Events has the oldest first.
	Events []Event `json:"events"`
	// EventsKnown is false if the cluster's Events were not read.
	EventsKnown bool `json:"events_known"`
	// NotJudged says what of the subject no rule looked at, so that the lack of a finding proves nothing there.
	NotJudged []string `json:"not_judged"`
	// Findings holds those about the subject and its parts, and the findings that cause them.
	Findings []policy.Finding `json:"findings"`
	Skipped  []policy.Skip    `json:"skipped"`
	// Unknown names the lists that could not be read, so that the page may lack something.
	Unknown []string `json:"unknown"`
}

// Detail is one field of an object.
type Detail struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

// Joined is an object that the subject is joined to.
type Joined struct {
	Subject snapshot.Ref `json:"subject"`
	// Part is set if the subject needs this object to work, so that findings about it are the subject's own.
	Part    bool     `json:"part"`
	Details []Detail `json:"details"`
}

// Comparison says how one object differs from the others of its kind and role.
type Comparison struct {
	Subject     snapshot.Ref `json:"subject"`
	Role        string       `json:"role"`
	Siblings    int          `json:"siblings"`
	Differences []Difference `json:"differences"`
}

// Difference is a trait in which most siblings agree, and the object does not.
type Difference struct {
	Name  string   `json:"name"`
	Here  []string `json:"here"`
	Usual []string `json:"usual"`
	// SharedBy counts the siblings that have the usual value.
	SharedBy int `json:"shared_by"`
}

// Event is a Warning Event.
type Event struct {
	Subject  snapshot.Ref `json:"subject"`
	LastSeen time.Time    `json:"last_seen"`
	Count    int          `json:"count"`
	Reason   string       `json:"reason"`
	// Summary is the part of Message that gives the cause.
	Summary string `json:"summary"`
	Message string `json:"message"`
}

// Subject is an object to describe. Details and Parts are set only for a pod, which the snapshot does not hold.
type Subject struct {
	Ref     snapshot.Ref   `json:"subject"`
	Parts   []snapshot.Ref `json:"parts"`
	Details []Detail       `json:"-"`
}

// Describe returns the page of one object.
func Describe(ctx context.Context, in Input, subject Subject) (*Description, error) {
	page := struct {
		Description
		Subjects []snapshot.Ref `json:"subjects"`
	}{Description: Description{
		APIVersion: snapshot.APIVersion, Kind: "Description", TakenAt: in.State.TakenAt, Cluster: in.State.Cluster, Cloud: in.State.Cloud,
		Subject: subject.Ref, Unknown: unknownSources(in.State),
	}}
	if err := in.Engine.Query(ctx, in.State, "data.views.describe.page", subject, &page); err != nil {
		return nil, err
	}
	d := &page.Description
	d.Details = append(d.Details, subject.Details...)
	slices.SortStableFunc(d.Events, func(a, b Event) int { return a.LastSeen.Compare(b.LastSeen) })
	own := About(page.Subjects, in.Engine.Rules(), in.Result)
	d.Findings, d.Skipped, d.EventsKnown = own.Findings, own.Skipped, in.State.Source(eventsSource).State == snapshot.Complete && in.State.Cluster.Unreachable == ""
	if in.Narrowed {
		d.NotJudged = append(d.NotJudged, "Only the rules that --rule names were run.")
	}
	return d, nil
}

func unknownSources(state *snapshot.Snapshot) []string {
	sources := maps.Clone(state.Sources)
	// A snapshot of an earlier release has no entry for these, and the page would read as if there were none.
	for _, name := range []string{eventsSource, "kubernetes.persistentvolumeclaims"} {
		sources[name] = state.Source(name)
	}
	unknown := []string{}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		if !sources[name].State.Known() {
			unknown = append(unknown, whyUnknown(name, sources[name]))
		}
	}
	return unknown
}

const eventsSource = "kubernetes.events"

func whyUnknown(name string, source snapshot.Source) string {
	if source.State == snapshot.NotCollected && source.Detail == "" {
		return "the snapshot does not hold " + name
	}
	return strings.TrimSuffix(fmt.Sprintf("%s is %s (%s)", name, source.State, source.Detail), " ()")
}
