package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/redact"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

var podResource = kube.Resource{Version: "v1", Name: "pods"}

// requestsAtOnce is what the client sends to one API at a time.
const requestsAtOnce = 8

// podSet is the pods of one wave.
type podSet struct {
	*run
	prefix string
	// made names each pod that the API server may have stored, and that has not been deleted.
	made []string
	// seen is the last list of the run's pods.
	seen map[string]*corev1.Pod
	fuse fuse
}

// outcome is a pod that has reached its goal, or why it has not.
type outcome struct {
	pod     *corev1.Pod
	problem string
}

// launch creates pods, and waits until each has reached the goal or cannot any more. After an error it gives no outcomes.
func (s *podSet) launch(ctx context.Context, wanted []*corev1.Pod, patience time.Duration, goal func(*corev1.Pod) bool) ([]outcome, error) {
	outcomes, end := make([]outcome, len(wanted)), time.Now().Add(patience)
	stored := make([]bool, len(wanted))
	inParallel(len(wanted), func(i int) {
		pod, err := s.create(ctx, wanted[i])
		if stored[i] = err == nil || httpapi.MayHaveApplied(err); err != nil {
			outcomes[i].problem = "the pod could not be created: " + brief(wanted[i].Name, reasonOf(err))
		} else {
			outcomes[i].problem = alteration(wanted[i], pod)
		}
	})
	for i, pod := range wanted {
		if stored[i] {
			s.made = append(s.made, pod.Name)
		}
	}
	isOpen := func(o outcome) bool { return o == outcome{} }
	// A few pods are polled often, and many at a pace that the API server can bear.
	interval := 250*time.Millisecond + time.Duration(len(wanted))*10*time.Millisecond
	for pause := time.Duration(0); slices.ContainsFunc(outcomes, isOpen); pause = interval {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
		isLate := time.Now().After(end)
		if err := s.look(ctx); err != nil {
			return nil, fmt.Errorf("the pods could not be listed: %w", err)
		}
		for i := range outcomes {
			if isOpen(outcomes[i]) {
				outcomes[i] = outcomeOf(s.seen[wanted[i].Name], goal, isLate)
			}
		}
		s.outliveFuse(ctx)
	}
	return outcomes, ctx.Err()
}

func outcomeOf(pod *corev1.Pod, goal func(*corev1.Pod) bool, isLate bool) outcome {
	switch {
	case pod == nil:
		return outcome{problem: "the pod was deleted"}
	case goal(pod):
		return outcome{pod: pod}
	case isLate:
		return outcome{problem: cmp.Or(failure(pod), delay(pod))}
	}
	return outcome{problem: failure(pod)}
}

// create finishes a request that has started, so that no pod arrives after its deletion.
func (s *podSet) create(ctx context.Context, wanted *corev1.Pod) (*corev1.Pod, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeToWrite)
	defer cancel()
	raw, err := s.cluster.Create(ctx, podResource, s.Namespace, wanted)
	if err != nil {
		return nil, err
	}
	stored := &corev1.Pod{}
	if err := shapes.Decode(raw, stored); err != nil {
		return nil, &httpapi.TransportError{Sent: true, Err: err}
	}
	return stored, nil
}

func (s *podSet) look(ctx context.Context) (err error) {
	s.seen, err = s.list(ctx, nameLabel+"="+podName+","+runLabel+"="+s.id)
	return err
}

func (s *podSet) isStill(name string, state func(*corev1.Pod) bool) bool {
	return s.seen[name] != nil && state(s.seen[name])
}

func (r *run) list(ctx context.Context, selector string) (map[string]*corev1.Pod, error) {
	objects, err := r.cluster.ListIn(ctx, podResource, r.Namespace, url.Values{"labelSelector": {selector}})
	pods := map[string]*corev1.Pod{}
	for _, raw := range objects {
		pod := &corev1.Pod{}
		err = cmp.Or(err, shapes.Decode(raw, pod))
		pods[pod.Name] = pod
	}
	return pods, err
}

func (s *podSet) delete(ctx context.Context, pods []*corev1.Pod) {
	var names []string
	s.made = slices.DeleteFunc(s.made, func(name string) bool {
		found := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == name })
		if found {
			names = append(names, name)
		}
		return found
	})
	left, _ := s.remove(ctx, names)
	s.made = append(s.made, left...)
}

// deleteAll tries twice, since a deletion that may have arrived is not repeated by the client.
func (s *podSet) deleteAll(ctx context.Context) {
	left, _ := s.remove(ctx, s.made)
	if left, err := s.remove(ctx, left); err != nil {
		s.Warn(fmt.Sprintf("%d pods with the label %s=%s could not be deleted from the namespace %s: %s. They stop within %s, and the next probe deletes them.",
			len(left), runLabel, s.id, s.Namespace, reasonOf(err), podLife))
	}
}

// remove deletes pods also after the context has ended, and does not wait for their kubelets. It returns those that are left.
func (r *run) remove(ctx context.Context, names []string) (left []string, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeToWrite)
	defer cancel()
	errs := make([]error, len(names))
	inParallel(len(names), func(i int) {
		options := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground)}
		errs[i] = r.cluster.Delete(ctx, podResource, r.Namespace, names[i], options)
	})
	for i, name := range names {
		if errs[i] != nil {
			left = append(left, name)
		}
	}
	return left, cmp.Or(errs...)
}

// sweep deletes what killed runs have left. A run needs no pod that has outlived its deadline, so one that is still going loses none.
func (r *run) sweep(ctx context.Context) error {
	pods, err := r.list(ctx, nameLabel+"="+podName)
	if err != nil {
		return err
	}
	offset, _ := r.cluster.ClockOffset()
	var expired []string
	for name, pod := range pods {
		life := pod.Spec.ActiveDeadlineSeconds
		isOurs := strings.HasPrefix(name, podName+"-"+pod.Labels[runLabel]+"-") && life != nil && len(pod.Spec.Containers) > 0 && pod.Spec.Containers[0].Name == container
		if isOurs && time.Since(pod.CreationTimestamp.Time)+offset > time.Duration(*life)*time.Second {
			expired = append(expired, name)
		}
	}
	if left, err := r.remove(ctx, expired); err != nil {
		r.Warn(fmt.Sprintf("%d pods of an earlier probe could not be deleted from the namespace %s: %s", len(left), r.Namespace, reasonOf(err)))
	}
	return nil
}

func inParallel(count int, work func(i int)) {
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	for i := range count {
		group.Go(func() error { work(i); return nil })
	}
	_ = group.Wait()
}

// reasonOf prefers Kubernetes' own sentence, which names the user, the quota or the policy.
func reasonOf(err error) string {
	if refusal, ok := errors.AsType[*httpapi.StatusError](err); ok && refusal.Message != "" {
		return redact.Mask(refusal.Message)
	}
	return redact.Mask(err.Error())
}
