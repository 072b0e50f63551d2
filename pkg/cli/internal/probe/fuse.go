package probe

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

// fuse is a pod that owns the other pods of a wave, and is bound to a node that does not exist.
// Kubernetes deletes such a pod after 40 to 80 seconds, and its dependents with it. So a run that is killed leaves nothing.
type fuse struct {
	litAt time.Time
	// owners is empty if the cluster has refused the fuse, and once a slow wave has put it out.
	owners []metav1.OwnerReference
}

// safeTime ends well before Kubernetes can delete the fuse.
const safeTime = 30 * time.Second

// owners returns the owners of a new pod, and lights the fuse for the first.
func (s *podSet) owners(ctx context.Context) []metav1.OwnerReference {
	if !s.fuse.litAt.IsZero() {
		s.defuseIfDue(ctx)
		return s.fuse.owners
	}
	name := s.prefix + "-owner"
	s.fuse.litAt = time.Now()
	pod, err := s.create(ctx, s.pod(name, name, "true"))
	if err == nil || httpapi.MayHaveApplied(err) {
		s.made = append(s.made, name)
	}
	if err == nil {
		s.fuse.owners = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: name, UID: pod.UID}}
	}
	return s.fuse.owners
}

// defuseIfDue lets the pods of a slow wave outlive the fuse. If that fails, they are deleted early, and their results are unknown.
func (s *podSet) defuseIfDue(ctx context.Context) {
	if len(s.fuse.owners) > 0 && time.Since(s.fuse.litAt) > safeTime {
		options := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationOrphan)}
		_ = s.cluster.Delete(ctx, podResource, s.Namespace, s.fuse.owners[0].Name, options)
		s.fuse.owners = nil
	}
}
