package views

import (
	"context"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// WithParts returns an object and what it needs to work. The findings about these are the object's own.
func WithParts(ctx context.Context, engine *policy.Engine, state *snapshot.Snapshot, subject Subject) (subjects []snapshot.Ref, err error) {
	err = engine.Query(ctx, state, "data.views.describe.subjects", subject, &subjects)
	return subjects, err
}

// About keeps of a result the findings of the subjects, their causes, and the skips that may hide more.
// `describe` shows just this, and `reconcile THING` repairs just this.
func About(subjects []snapshot.Ref, rules []*policy.Rule, result *policy.Result) *policy.Result {
	kept := *result
	kept.Findings, kept.Skipped = findingsAbout(subjects, result.Findings), skipsAbout(subjects, rules, result.Skipped)
	return &kept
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
func skipsAbout(subjects []snapshot.Ref, rules []*policy.Rule, all []policy.Skip) []policy.Skip {
	shown, elsewhere := map[string]bool{}, map[string]bool{}
	for _, subject := range subjects {
		if view, ok := viewOfKind[subject.Kind]; ok {
			shown[view] = true
		}
	}
	for _, rule := range rules {
		elsewhere[rule.Name] = len(shown) > 0 && len(rule.ShownIn) > 0 && !slices.ContainsFunc(rule.ShownIn, func(view string) bool { return shown[view] })
	}
	return slices.DeleteFunc(append([]policy.Skip{}, all...), func(skip policy.Skip) bool { return elsewhere[skip.Rule] })
}
