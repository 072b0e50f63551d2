package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Describe returns the page of one object. The session must have read Everything.
func (s *Session) Describe(ctx context.Context, wanted views.ObjectName) (description *views.Description, err error) {
	var subject views.Subject
	if err := s.Runner.Limit(ctx, func(ctx context.Context) error {
		subject, err = s.find(ctx, wanted)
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

// JudgeDescription returns the verdict on the findings of one object.
func JudgeDescription(description *views.Description, failOn policy.Severity) Verdict {
	return Judge(&policy.Result{Findings: description.Findings, Skipped: description.Skipped}, failOn)
}

// find looks among the pods only if a pod is wanted, or if the snapshot has nothing of that name.
func (s *Session) find(ctx context.Context, wanted views.ObjectName) (views.Subject, error) {
	isLive := s.Connection != nil && s.Connection.Kube != nil
	listPods := s.Engine.Run().Line(command.New("kubectl", "get", "pods", "--all-namespaces"))
	var notFound error = &views.NotFoundError{Message: fmt.Sprintf("there is no pod %q; list the pods with: %s", wanted.Name, listPods)}
	switch {
	case wanted.Kind == views.PodKind && !isLive:
		return views.Subject{}, errors.New("a snapshot holds no pods; describe the pod's Node or its PersistentVolumeClaim, or leave out --snapshot")
	case wanted.Kind != views.PodKind:
		subject, err := views.Find(ctx, s.Engine, s.State, wanted)
		if _, missing := errors.AsType[*views.NotFoundError](err); !missing || wanted.Kind != "" || !isLive {
			return subject, err
		}
		notFound = err
	}
	pods, err := findPods(ctx, s.Connection.Kube, wanted)
	switch {
	case err != nil && wanted.Kind == views.PodKind:
		return views.Subject{}, fmt.Errorf("cannot read pod %s: %w; describe the pod's Node in its place", wanted.Name, err)
	case len(pods) == 0:
		return views.Subject{}, notFound
	case len(pods) == 1:
		return podSubject(pods[0]), nil
	}
	refs := make([]snapshot.Ref, len(pods))
	for i, pod := range pods {
		refs[i] = podSubject(pod).Ref
	}
	return views.Subject{}, views.Ambiguous(wanted, refs)
}
