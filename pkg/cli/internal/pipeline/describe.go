package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Describe returns the page of one object. The session must have read Everything. Narrowed says that the user chose only some rules.
func (s *Session) Describe(ctx context.Context, wanted views.ObjectName, narrowed bool) (description *views.Description, err error) {
	subjects, err := s.focusOn(ctx, []views.ObjectName{wanted})
	if err != nil {
		return nil, err
	}
	result, err := s.Check(ctx)
	if err != nil {
		return nil, err
	}
	err = s.Step(ctx, "Describing", func(ctx context.Context) error {
		description, err = views.Describe(ctx, views.Input{Engine: s.Engine, State: s.State, Result: result, Narrowed: narrowed}, subjects[0])
		return err
	})
	return description, err
}

// focusOn finds the objects. From then on, each repair that the session suggests is for them alone.
func (s *Session) focusOn(ctx context.Context, wanted []views.ObjectName) (subjects []views.Subject, err error) {
	run := s.Engine.Run()
	run.Objects = nil
	for _, name := range wanted {
		var subject views.Subject
		err := s.Runner.Limit(ctx, func(ctx context.Context) error {
			subject, err = s.find(ctx, name)
			return err
		})
		if _, missing := errors.AsType[*views.NotFoundError](err); missing {
			subject, err = s.amongFindings(ctx, name, err)
		}
		if err != nil {
			return nil, err
		}
		subjects, run.Objects = append(subjects, subject), append(run.Objects, views.Typed(subject.Ref))
	}
	s.Engine = s.Engine.Suggesting(run)
	return subjects, nil
}

// amongFindings finds a subject that is no object of the snapshot, such as a quota, or a load balancer that is gone.
func (s *Session) amongFindings(ctx context.Context, wanted views.ObjectName, notFound error) (views.Subject, error) {
	result, err := s.Check(ctx)
	if err != nil {
		return views.Subject{}, err
	}
	var matches []snapshot.Ref
	for _, finding := range result.Findings {
		if wanted.Spells(finding.Subject) && !slices.Contains(matches, finding.Subject) {
			matches = append(matches, finding.Subject)
		}
	}
	return views.OneOf(wanted, matches, notFound)
}

// subjectsOf returns what the findings of the objects can be about.
func (s *Session) subjectsOf(ctx context.Context, wanted []views.ObjectName) (all []snapshot.Ref, err error) {
	subjects, err := s.focusOn(ctx, wanted)
	if err != nil {
		return nil, err
	}
	err = s.Runner.Limit(ctx, func(ctx context.Context) error {
		for _, subject := range subjects {
			refs, err := views.WithParts(ctx, s.Engine, s.State, subject)
			if err != nil {
				return err
			}
			all = append(all, refs...)
		}
		return nil
	})
	return all, err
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
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !wanted.Allows(podSubject(pod).Ref) })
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
