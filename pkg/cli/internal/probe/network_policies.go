package probe

import (
	"context"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

var policyResource = kube.Resource{Group: "networking.k8s.io", Version: "v1", Name: "networkpolicies"}

// policyList is the NetworkPolicies of a namespace. The probe's own role may not list them.
type policyList struct {
	items   []networkingv1.NetworkPolicy
	isKnown bool
}

// notePolicies says of each failed connection whether a NetworkPolicy selects the probe's pods, or may select those of the Service.
func (w *wave) notePolicies(ctx context.Context) {
	for _, m := range w.members {
		for _, c := range m.connections {
			if !c.Failed() || c.IsWitness() {
				continue
			}
			own, target := w.policiesIn(ctx, w.Namespace), policyList{isKnown: true}
			if namespace, _, found := strings.Cut(c.Service, "/"); found {
				target = w.policiesIn(ctx, namespace)
			}
			switch {
			case len(target.items) > 0 || slices.ContainsFunc(own.items, w.selectsOurPods):
				c.Policy = "present"
			case own.isKnown && target.isKnown:
				c.Policy = "none"
			default:
				c.Policy = "unknown"
			}
		}
	}
}

func (r *run) selectsOurPods(policy networkingv1.NetworkPolicy) bool {
	selector, err := metav1.LabelSelectorAsSelector(&policy.Spec.PodSelector)
	return err != nil || selector.Matches(labels.Set(r.labels()))
}

func (r *run) policiesIn(ctx context.Context, namespace string) policyList {
	list, isRead := r.policies[namespace]
	if !isRead {
		objects, err := r.cluster.ListIn(ctx, policyResource, namespace, nil)
		if err == nil {
			list.items, err = shapes.Mentioning[networkingv1.NetworkPolicy](objects, "")
		}
		list.isKnown = err == nil
		r.policies[namespace] = list
	}
	return list
}
