package policy

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func TestAWaiverReachesTheSameProblemAndNoOther(t *testing.T) {
	finding := func(name, subject, causes, changes string) Finding {
		f := Finding{Fingerprint: name, CausedBy: strings.Fields(causes)}
		f.Subject.Kind, f.Subject.Name, _ = strings.Cut(subject, "/")
		for change := range strings.FieldsSeq(changes) {
			f.Actions = append(f.Actions, verbs.Action{Verb: change, Target: snapshot.Ref{Kind: "Port", ID: "p"}})
		}
		return f
	}
	findings := []Finding{
		finding("waived", "Service/demo", "own-cause listener shared-listener route", "create open-demo"),
		finding("effect", "Ingress/demo", "waived", "a"),
		finding("effect-of-effect", "Node/one", "effect", "b"),
		finding("own-cause", "Service/demo", "", "c"),
		finding("listener", "Listener/demo", "", "d"),
		finding("includes-it", "Node/two", "", "create open-demo e"),

		finding("shared-listener", "Listener/both", "", "f"),
		finding("route", "Node/three", "", "g"),
		finding("shares-a-step", "Service/shop", "shared-listener", "create open-shop"),
		finding("another-problem", "Service/demo", "", "h"),
	}
	got := slices.Sorted(maps.Keys(sameProblems(findings, map[string]*Waiver{"waived": {}})))
	if strings.Join(got, " ") != "effect effect-of-effect includes-it listener own-cause waived" {
		t.Error(got)
	}
}
