package pipeline

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Describe returns the page of one thing. The session must have read Everything.
func (s *Session) Describe(ctx context.Context, thing views.Thing) (description *views.Description, err error) {
	var subject views.Subject
	if err := s.Runner.Limit(ctx, func(ctx context.Context) error {
		subject, err = s.find(ctx, thing)
		return err
	}); err != nil {
		return nil, err
	}
	result, err := s.Check(ctx)
	if err != nil {
		return nil, err
	}
	err = s.Step(ctx, "Describing", func(ctx context.Context) error {
		description, err = views.Describe(ctx, views.Input{Engine: s.Engine, State: s.State, Result: result}, subject)
		return err
	})
	return description, err
}

// JudgeDescription returns the verdict on the findings of one thing.
func JudgeDescription(description *views.Description, failOn policy.Severity) Verdict {
	return Judge(&policy.Result{Findings: description.Findings, Skipped: description.Skipped}, failOn)
}

// find looks among the pods only if the thing is a pod, or if the snapshot has nothing of that name.
func (s *Session) find(ctx context.Context, thing views.Thing) (views.Subject, error) {
	isLive := s.Connection != nil && s.Connection.Kube != nil
	notFound := fmt.Errorf("there is no pod %q; list the pods with: kubectl get pods --all-namespaces", thing.Name)
	switch {
	case thing.Kind == views.PodKind && !isLive:
		return views.Subject{}, errors.New("a snapshot holds no pods; describe the pod's Node or its PersistentVolumeClaim, or leave out --snapshot")
	case thing.Kind != views.PodKind:
		subject, err := views.Find(ctx, s.Engine, s.State, thing)
		if _, missing := errors.AsType[*views.NotFoundError](err); !missing || thing.Kind != "" || !isLive {
			return subject, err
		}
		notFound = err
	}
	pods, err := findPods(ctx, s.Connection.Kube, thing)
	switch {
	case err != nil && thing.Kind == views.PodKind:
		return views.Subject{}, fmt.Errorf("cannot read pod %s: %w; describe the pod's Node in its place", thing.Name, err)
	case len(pods) == 0:
		return views.Subject{}, notFound
	case len(pods) == 1:
		return podSubject(pods[0]), nil
	}
	refs := make([]snapshot.Ref, len(pods))
	for i, pod := range pods {
		refs[i] = podSubject(pod).Ref
	}
	return views.Subject{}, views.Ambiguous(thing, refs)
}

func findPods(ctx context.Context, cluster *kube.Client, thing views.Thing) ([]corev1.Pod, error) {
	selector := fields.Set{"metadata.name": thing.Name}
	if namespace, name, ok := strings.Cut(thing.Name, "/"); ok {
		return getPod(ctx, cluster, namespace, name)
	} else if thing.IsAddress() {
		selector = fields.Set{"status.podIP": thing.Name}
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
