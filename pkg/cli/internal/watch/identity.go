package watch

import (
	"cmp"
	"errors"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
)

// identity tells a cluster from another that later appears under the same name in the kubeconfig.
type identity struct{ uid, address string }

var errAnotherCluster = ownError{errors.New("the kubeconfig now leads to another cluster than at the start; to watch that cluster, restart watch")}

// confirmIdentity lets Cluster API build a cluster again under its name, as long as the management cluster is the same.
func (c *cluster) confirmIdentity(s *pipeline.Session) error {
	now := identity{uid: s.State.Cluster.UID}
	if s.Connection.Kube != nil {
		now.address = s.Connection.Kube.Server()
	}
	switch was := c.identity; {
	case s.Target.Connect.CAPICluster != "":
		if !c.watcher.isSameManagement(s.Connection.Management.Server()) {
			return errAnotherCluster
		}
	case was == nil:
	case was.uid != "" && now.uid != "":
		if was.uid != now.uid {
			return errAnotherCluster
		}
	case was.address != now.address:
		return errAnotherCluster
	default:
		now.uid = cmp.Or(now.uid, was.uid)
	}
	c.identity = &now
	return nil
}

func (w *Watcher) isSameManagement(address string) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.management = cmp.Or(w.management, address)
	return w.management == address
}
