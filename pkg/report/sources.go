package report

import (
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Sources writes what a snapshot holds.
func Sources(out io.Writer, state *snapshot.Snapshot) error {
	rows := [][]string{{"SOURCE", "STATE", "OBJECTS", "DETAIL"}}
	for _, name := range slices.Sorted(maps.Keys(state.Sources)) {
		source, objects := state.Sources[name], "-"
		if source.State == snapshot.Complete {
			objects = strconv.Itoa(len(state.Items(name)))
		}
		if name == snapshot.ProbesSource && state.Probes != nil {
			objects = strconv.Itoa(len(state.Probes))
		}
		rows = append(rows, []string{name, string(source.State), objects, source.Detail})
	}
	return columns(out, rows)
}
