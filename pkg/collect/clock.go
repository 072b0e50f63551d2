package collect

import (
	"maps"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// stampTime sets takenAt on the clock of the services, which wrote the times that rules compare with it.
// Where their clocks differ it takes the one that is furthest behind, so that no object looks older than it is.
func (r *run) stampTime(s *snapshot.Snapshot, began time.Time) {
	offsets := r.cloud.ClockOffsets()
	for name, client := range map[string]*kube.Client{"kubernetes": r.Kube, "management": r.Management} {
		if client != nil && (name == "kubernetes" || client != r.Kube) {
			if offset, known := client.ClockOffset(); known {
				offsets[name] = offset
			}
		}
	}
	s.TakenAt = began.UTC().Truncate(time.Second)
	all := slices.Collect(maps.Values(offsets))
	if !slices.ContainsFunc(all, func(offset time.Duration) bool { return offset != 0 }) {
		return
	}
	s.TakenAt = began.Add(slices.Min(all)).UTC().Truncate(time.Second)
	s.ClockOffsets = map[string]int{}
	for name, offset := range offsets {
		s.ClockOffsets[name] = int(offset.Round(time.Second).Seconds())
	}
}
