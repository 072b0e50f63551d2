package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/lease"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
)

// stopWatchTimeout is short, because the change that is being undone may have cut the cluster off.
const stopWatchTimeout = 20 * time.Second

// stopWatch notes in the cluster that repairs of watch are being undone, so that no replica makes them again.
func (u *Undo) stopWatch(ctx context.Context) (err error) {
	stops := map[string]lease.Stop{}
	for _, fingerprint := range u.Findings() {
		stops[fingerprint] = lease.Undone
	}
	if u.Journal.LeaseNamespace == "" || len(stops) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, stopWatchTimeout)
	defer cancel()
	connection := u.Connection
	if connection.Kube == nil {
		if connection, err = collect.Connect(ctx, u.runner.ConnectOptions(u.target, u.Journal.Cluster.Context)); err != nil {
			return err
		}
		defer connection.Close()
	}
	if connection.Kube == nil {
		return errors.New("the cluster's kubeconfig cannot be used")
	}
	if err := plan.SameTarget("journal", u.Journal.Cluster, u.Journal.Cloud, connection.Cluster(), connection.Cloud()); err != nil {
		return err
	}
	return lease.SetStops(ctx, connection.Kube, u.Journal.LeaseNamespace, stops)
}
