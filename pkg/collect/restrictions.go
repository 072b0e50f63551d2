package collect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/redact"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// readRestrictions keeps only what takes actions away, so the ConfigMap can load no policy and change no fact.
func readRestrictions(ctx context.Context, r *run, _ source) (objects, error) {
	const key = "config.yaml"
	kept := shapes.Restrictions{Waivers: []shapes.Waiver{}, Fixes: []shapes.Fix{}}
	kept.Metadata.Namespace, kept.Metadata.Name, _ = strings.Cut(shapes.RestrictionsName, "/")
	configMap, err := r.Kube.Get(ctx, kube.ConfigMaps, kept.Metadata.Namespace, kept.Metadata.Name)
	if httpapi.IsGone(err) {
		return objects{}, nil
	}
	if err != nil {
		return nil, err
	}
	text, found := view[configMapView](configMap).Data[key]
	if !found {
		return nil, fmt.Errorf("it has no key %s; add that key, or delete the ConfigMap", key)
	}
	file, err := config.Parse([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	for _, w := range file.Waivers {
		kept.Waivers = append(kept.Waivers, shapes.Waiver{
			Rule: w.Rule, Subject: w.Subject, Selector: w.Selector, Context: w.Context, Reason: redact.Mask(w.Reason), Expires: w.Expires.String(),
		})
	}
	for _, pattern := range slices.Sorted(maps.Keys(file.Rules)) {
		if fix := file.Rules[pattern].Fix; fix != nil {
			kept.Fixes = append(kept.Fixes, shapes.Fix{Rule: pattern, Fix: *fix})
		}
	}
	return marshalAll([]shapes.Restrictions{kept})
}
