package pipeline

import (
	"context"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// addLogs reads the logs that the policies want for a snapshot's symptoms. Logs only explain, so nothing here fails a command.
func (s *Session) addLogs(ctx context.Context) {
	sources, _ := s.wanted()
	if s.Connection == nil || s.State.Source(shapes.LogsSource).State != snapshot.NotCollected || sources != nil && !slices.Contains(sources, shapes.LogsSource) {
		return
	}
	var wanted collect.WantedLogs
	if err := s.Query(ctx, "data.lib.internal.logs.wanted", nil, &wanted); err == nil && len(wanted.Workloads) > 0 {
		defer s.Target.Progress.step("Reading the controllers' logs")()
		s.State = s.Connection.WithLogs(ctx, s.State, wanted)
	}
}
