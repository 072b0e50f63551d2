package views

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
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

// NotFoundError says that nothing in the snapshot has a name.
type NotFoundError struct {
	Message string
	// Unsure is set if a list that could hold the object was not read.
	Unsure bool
}

func (e *NotFoundError) Error() string { return e.Message }

// Find returns the one object of the snapshot that has the name.
func Find(ctx context.Context, engine *policy.Engine, state *snapshot.Snapshot, wanted ObjectName) (Subject, error) {
	var found struct {
		Matches []snapshot.Ref `json:"matches"`
		Known   []string       `json:"known"`
	}
	if err := engine.Query(ctx, state, "data.views.describe.find", wanted, &found); err != nil {
		return Subject{}, err
	}
	switch len(found.Matches) {
	case 0:
		return Subject{}, notFound(wanted, found.Known, state)
	case 1:
		return Subject{Ref: found.Matches[0], Parts: []snapshot.Ref{}}, nil
	}
	return Subject{}, Ambiguous(wanted, found.Matches)
}

func notFound(wanted ObjectName, known []string, state *snapshot.Snapshot) error {
	problem := fmt.Sprintf("no %s has the name, ID or address %q", cmp.Or(wanted.Kind, "object of the cluster or the project"), wanted.Name)
	for _, collection := range shapes.Collections {
		if source := state.Source(collection.Source); collection.Kind == wanted.Kind && !source.State.Known() {
			return &NotFoundError{fmt.Sprintf("cannot look for %s %q, because %s", wanted.Kind, wanted.Name, whyUnknown(collection.Source, source)), true}
		}
	}
	unknown := unknownSources(state)
	unsure := len(unknown) > 0 && wanted.Kind == ""
	if unsure {
		problem += " (but " + unknown[0] + ")"
	}
	if wanted.IsAddress() {
		return &NotFoundError{problem + "; check the address, --context and --os-cloud", unsure}
	}
	return &NotFoundError{problem + "; " + names.Suggest(wanted.Name, known, NameForms), unsure}
}

// Ambiguous is the error for a name that several objects have.
func Ambiguous(wanted ObjectName, matches []snapshot.Ref) error {
	const most = 20
	lines := []string{fmt.Sprintf("%d objects match %q; describe one of these:", len(matches), wanted.Name)}
	for _, ref := range matches[:min(len(matches), most)] {
		lines = append(lines, "  "+strings.ReplaceAll(Typed(ref), "\n", `\n`))
	}
	if len(matches) > most {
		lines = append(lines, fmt.Sprintf("  and %d more", len(matches)-most))
	}
	return fmt.Errorf("%s", strings.Join(lines, "\n"))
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
	d.Findings, d.Skipped = findingsAbout(page.Subjects, in.Result.Findings), skipsAbout(page.Subjects, in)
	return d, nil
}

// findingsAbout keeps the order of the findings.
func findingsAbout(subjects []snapshot.Ref, all []policy.Finding) []policy.Finding {
	isSubject, byFingerprint, kept := map[string]bool{}, map[string]policy.Finding{}, map[string]bool{}
	for _, subject := range subjects {
		isSubject[subject.Key()] = true
	}
	var queue []string
	for _, finding := range all {
		if byFingerprint[finding.Fingerprint] = finding; isSubject[finding.Subject.Key()] {
			queue = append(queue, finding.Fingerprint)
		}
	}
	for next := 0; next < len(queue); next++ {
		if fingerprint := queue[next]; !kept[fingerprint] {
			kept[fingerprint], queue = true, append(queue, byFingerprint[fingerprint].CausedBy...)
		}
	}
	return slices.DeleteFunc(append([]policy.Finding{}, all...), func(finding policy.Finding) bool { return !kept[finding.Fingerprint] })
}

// viewOfKind says which value of custom.shown_in covers the objects of a kind.
var viewOfKind = map[string]string{
	"Node": "nodes", "Machine": "nodes", "Server": "nodes", "Service": "loadbalancers", "Ingress": "loadbalancers", "LoadBalancer": "loadbalancers",
	"PersistentVolumeClaim": "volumes", "PersistentVolume": "volumes", "Volume": "volumes", "Network": "networks", "Router": "routers",
}

// skipsAbout leaves out a skipped rule only if its METADATA says that it judges other kinds of objects.
func skipsAbout(subjects []snapshot.Ref, in Input) []policy.Skip {
	shown, elsewhere := map[string]bool{}, map[string]bool{}
	for _, subject := range subjects {
		if view, ok := viewOfKind[subject.Kind]; ok {
			shown[view] = true
		}
	}
	for _, rule := range in.Engine.Rules() {
		elsewhere[rule.Name] = len(shown) > 0 && len(rule.ShownIn) > 0 && !slices.ContainsFunc(rule.ShownIn, func(view string) bool { return shown[view] })
	}
	return slices.DeleteFunc(append([]policy.Skip{}, in.Result.Skipped...), func(skip policy.Skip) bool { return elsewhere[skip.Rule] })
}

func unknownSources(state *snapshot.Snapshot) []string {
	sources := maps.Clone(state.Sources)
	// A snapshot of an earlier release has no entry for these, and the page would read as if there were none.
	for _, name := range []string{EventsSource, "kubernetes.persistentvolumeclaims"} {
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

// EventsSource starts the entry of Description.Unknown that says why there are no Events.
const EventsSource = "kubernetes.events"

func whyUnknown(name string, source snapshot.Source) string {
	if source.State == snapshot.NotCollected && source.Detail == "" {
		return "the snapshot does not hold " + name
	}
	return strings.TrimSuffix(fmt.Sprintf("%s is %s (%s)", name, source.State, source.Detail), " ()")
}
