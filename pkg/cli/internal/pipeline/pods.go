package pipeline

import (
	"context"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func findPods(ctx context.Context, cluster *kube.Client, wanted views.ObjectName) ([]corev1.Pod, error) {
	selector := fields.Set{"metadata.name": wanted.Name}
	if namespace, name, ok := strings.Cut(wanted.Name, "/"); ok {
		return getPod(ctx, cluster, namespace, name)
	} else if wanted.IsAddress() {
		selector = fields.Set{"status.podIP": wanted.Name}
	}
	found, err := cluster.List(ctx, podResource, url.Values{"fieldSelector": {selector.AsSelector().String()}})
	pods := make([]corev1.Pod, len(found))
	for i, raw := range found {
		if err := shapes.Decode(raw, &pods[i]); err != nil {
			return nil, err
		}
	}
	return pods, err
}

var podResource = kube.Resource{Version: "v1", Name: "pods"}

// getPod needs only the right to get pods in one namespace.
func getPod(ctx context.Context, cluster *kube.Client, namespace, name string) ([]corev1.Pod, error) {
	raw, err := cluster.Get(ctx, podResource, namespace, name)
	if httpapi.IsGone(err) {
		return nil, nil
	}
	var pod corev1.Pod
	if err == nil {
		err = shapes.Decode(raw, &pod)
	}
	if err != nil {
		return nil, err
	}
	return []corev1.Pod{pod}, nil
}

// podSubject keeps where the pod runs and which claims it mounts. Nothing else of a pod reaches the policies.
func podSubject(pod corev1.Pod) views.Subject {
	subject := views.Subject{
		Ref:     snapshot.Ref{Kind: views.PodKind, Namespace: pod.Namespace, Name: pod.Name},
		Parts:   []snapshot.Ref{{Kind: "Node", Name: pod.Spec.NodeName}},
		Details: []views.Detail{{Name: "phase", Values: []string{string(pod.Status.Phase)}}},
	}
	addresses := views.Detail{Name: "addresses"}
	for _, address := range pod.Status.PodIPs {
		addresses.Values = append(addresses.Values, address.IP)
	}
	if addresses.Values != nil {
		subject.Details = append(subject.Details, addresses)
	}
	for _, volume := range pod.Spec.Volumes {
		claim := snapshot.Ref{Kind: "PersistentVolumeClaim", Namespace: pod.Namespace}
		switch {
		case volume.PersistentVolumeClaim != nil:
			claim.Name = volume.PersistentVolumeClaim.ClaimName
		case volume.Ephemeral != nil:
			claim.Name = pod.Name + "-" + volume.Name
		default:
			continue
		}
		subject.Parts = append(subject.Parts, claim)
	}
	return subject
}
