package probe

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

// fuse is a pod that owns the listeners of a wave, each of which owns its node's clients. It is bound to a node that does not exist.
// Kubernetes deletes such a pod after 40 to 80 seconds, and its dependents with it. So a run that is killed leaves nothing.
type fuse struct {
	// safeUntil is well before Kubernetes can delete the fuse. It is zero if the cluster has refused the fuse.
	safeUntil time.Time
	listeners []string
}

const safeTime = 25 * time.Second

// light creates the fuse, and returns the owners of the listeners.
func (s *podSet) light(ctx context.Context) []metav1.OwnerReference {
	name, now := s.prefix+"-owner", time.Now()
	pod, err := s.create(ctx, s.pod(name, name, "true"))
	if err == nil || httpapi.MayHaveApplied(err) {
		s.made = append(s.made, name)
	}
	if err != nil {
		return nil
	}
	s.fuse.safeUntil = now.Add(safeTime)
	return ownedBy(pod)
}

func ownedBy(pod *corev1.Pod) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}}
}

// outliveFuse hands the listeners of a slow wave to their kubelets, by deleting them with a grace period that covers their life.
// The garbage collector passes over such a pod, and the kubelet removes it when it ends.
// If a request fails, the next call repeats it. A listener that the fuse takes first has unknown results.
func (s *podSet) outliveFuse(ctx context.Context) {
	if time.Now().Before(s.fuse.safeUntil) {
		return
	}
	var names []string
	for _, name := range s.fuse.listeners {
		if s.isStill(name, isListening) && !isHandedOver(s.seen[name]) {
			names = append(names, name)
		}
	}
	inParallel(len(names), func(i int) {
		_ = s.cluster.Delete(ctx, podResource, s.Namespace, names[i], metav1.DeleteOptions{GracePeriodSeconds: new(int64(podLife.Seconds()))})
	})
}

func isHandedOver(pod *corev1.Pod) bool {
	return pod.DeletionGracePeriodSeconds != nil && *pod.DeletionGracePeriodSeconds == int64(podLife.Seconds())
}

func isDeleted(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil && !isHandedOver(pod) }
