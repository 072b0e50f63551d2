package report

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/cli-runtime/pkg/printers"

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
		rows = append(rows, []string{name, string(source.State), objects, source.Detail})
	}
	return columns(out, rows)
}

// columns writes rows as kubectl does.
func columns(out io.Writer, rows [][]string) error {
	writer := printers.GetNewTabWriter(out)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Escape(cell)
		}
		if _, err := io.WriteString(writer, strings.Join(cells, "\t")+"\n"); err != nil {
			return err
		}
	}
	return writer.Flush()
}
