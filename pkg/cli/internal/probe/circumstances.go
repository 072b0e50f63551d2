package probe

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

var (
	policyResource = kube.Resource{Group: "networking.k8s.io", Version: "v1", Name: "networkpolicies"}
	sliceResource  = kube.Resource{Group: "discovery.k8s.io", Version: "v1", Name: "endpointslices"}
)

// noteCircumstances records what else could explain each failed connection. The probe's own role may list none of it.
func (w *wave) noteCircumstances(ctx context.Context) {
	policies := lister[networkingv1.NetworkPolicy](ctx, w.cluster, policyResource)
	endpoints := lister[discoveryv1.EndpointSlice](ctx, w.cluster, sliceResource)
	pods := lister[metav1.PartialObjectMetadata](ctx, w.cluster, podResource)
	for _, m := range w.members {
		for _, c := range m.connections {
			if !c.Failed() || c.IsWitness() {
				continue
			}
			own, isKnown := policies(w.Namespace, nil)
			applies := isolates(own, networkingv1.PolicyTypeEgress, w.labels()) ||
				c.Kind == snapshot.ProbePod && isolates(own, networkingv1.PolicyTypeIngress, w.labels())
			if namespace, name, found := strings.Cut(c.Service, "/"); found {
				if list, ok := endpoints(namespace, nil); ok {
					c.Endpoints = readiness(list, name, c.Probe)
				}
				theirs, ok := policies(namespace, nil)
				isKnown = isKnown && ok
				selector := w.targets.Selectors[c.Service]
				applies = applies || mayGuard(theirs, selector, func() ([]metav1.PartialObjectMetadata, bool) { return pods(namespace, selector) })
			}
			switch {
			case applies:
				c.Policy = "present"
			case isKnown:
				c.Policy = "none"
			default:
				c.Policy = "unknown"
			}
		}
	}
}

// lister asks for each list once, and also says whether it could be read.
func lister[T any](ctx context.Context, cluster *kube.Client, resource kube.Resource) func(namespace string, selector labels.Set) ([]T, bool) {
	type answer struct {
		items []T
		err   error
	}
	answers := map[[2]string]answer{}
	return func(namespace string, selector labels.Set) ([]T, bool) {
		key := [2]string{namespace, selector.String()}
		found, isRead := answers[key]
		if !isRead {
			objects, err := cluster.ListIn(ctx, resource, namespace, url.Values{"labelSelector": {key[1]}})
			if found.err = err; err == nil {
				found.items, found.err = shapes.Mentioning[T](objects, "")
			}
			answers[key] = found
		}
		return found.items, found.err == nil
	}
}

func isolates(policies []networkingv1.NetworkPolicy, direction networkingv1.PolicyType, pod labels.Set) bool {
	return slices.ContainsFunc(policies, func(policy networkingv1.NetworkPolicy) bool {
		selector, err := metav1.LabelSelectorAsSelector(&policy.Spec.PodSelector)
		return slices.Contains(policy.Spec.PolicyTypes, direction) && (err != nil || selector.Matches(pod))
	})
}

// mayGuard is false only if the policies are shown to select none of a Service's pods.
func mayGuard(policies []networkingv1.NetworkPolicy, selector labels.Set, list func() ([]metav1.PartialObjectMetadata, bool)) bool {
	if !slices.ContainsFunc(policies, func(p networkingv1.NetworkPolicy) bool {
		return slices.Contains(p.Spec.PolicyTypes, networkingv1.PolicyTypeIngress)
	}) {
		return false
	}
	if len(selector) == 0 {
		return true
	}
	pods, isKnown := list()
	return !isKnown || slices.ContainsFunc(pods, func(pod metav1.PartialObjectMetadata) bool {
		return isolates(policies, networkingv1.PolicyTypeIngress, pod.Labels)
	})
}

// readiness says where the Service has a ready endpoint in the connection's family.
func readiness(list []discoveryv1.EndpointSlice, service string, probe snapshot.Probe) string {
	where := "none"
	for _, slice := range list {
		if slice.Labels[discoveryv1.LabelServiceName] != service || string(slice.AddressType) != fmt.Sprint("IPv", probe.Family) {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			switch {
			case endpoint.Conditions.Ready != nil && !*endpoint.Conditions.Ready:
			case endpoint.NodeName != nil && *endpoint.NodeName == cmp.Or(probe.To, probe.From):
				return "local"
			default:
				where = "remote"
			}
		}
	}
	return where
}
