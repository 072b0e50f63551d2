package trace

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

var pods = kube.Resource{Version: "v1", Name: "pods"}

// LookUpPod reads where a pod runs. Nothing else of it reaches the policies.
func (e *End) LookUpPod(ctx context.Context, cluster *kube.Client, run command.Run) error {
	namespace, name, whole := strings.Cut(e.Name, "/")
	if !whole {
		return missingPod(ctx, cluster, run, e.String()+" names no namespace", "", e.Name)
	}
	raw, err := cluster.Get(ctx, pods, namespace, name)
	if httpapi.IsGone(err) {
		return missingPod(ctx, cluster, run, "there is no pod "+e.Name, namespace, name)
	}
	var pod corev1.Pod
	if err == nil {
		err = shapes.Decode(raw, &pod)
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w; give its IP address in place of its name", e, err)
	}
	e.Node, e.HostNetwork = pod.Spec.NodeName, pod.Spec.HostNetwork
	for _, podIP := range append(pod.Status.PodIPs, corev1.PodIP{IP: pod.Status.PodIP}) {
		if address, err := netip.ParseAddr(podIP.IP); err == nil {
			e.Addresses = append(e.Addresses, address.String())
		}
	}
	switch {
	case pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		return fmt.Errorf("%s has ended, and another pod may have its address now; choose a running pod", e)
	case e.Node == "" || len(e.Addresses) == 0 && !e.HostNetwork:
		describe := command.New("kubectl", "describe", "pod").With(command.Option("-n", namespace)).On(name)
		return fmt.Errorf("%s has no address yet; see why with: %s", e, run.Line(describe))
	}
	return nil
}

// missingPod offers the pods of that name in any namespace, or else those of the namespace.
func missingPod(ctx context.Context, cluster *kube.Client, run command.Run, problem, namespace, name string) error {
	refused := refusal{Problem: problem, Name: name}
	selectors := []string{"metadata.name=" + name}
	if namespace != "" {
		selectors = append(selectors, "metadata.namespace="+namespace)
	}
	for _, selector := range selectors {
		// Candidates are a courtesy, so a list that is refused gives none.
		found, _ := cluster.List(ctx, pods, url.Values{"fieldSelector": {selector}})
		for _, raw := range found {
			var pod corev1.Pod
			if shapes.Decode(raw, &pod) == nil {
				refused.Candidates = append(refused.Candidates, "pod/"+pod.Namespace+"/"+pod.Name)
			}
		}
		if len(refused.Candidates) > 0 {
			return &refused
		}
	}
	return fmt.Errorf("%s; list the pods with: %s", problem, run.Line(command.New("kubectl", "get", "pods", "--all-namespaces")))
}
