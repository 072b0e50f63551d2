//go:build unix

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
)

// fleetFolder writes clusters of 5 nodes, each in a project of its own.
func fleetFolder(b *testing.B, size int) string {
	b.Helper()
	folder := b.TempDir()
	for i := range size {
		state, _, err := synthetic.Generate(synthetic.Options{Nodes: 5, Layout: synthetic.SharedGroups, Health: synthetic.FewFaults, Seed: uint64(i)})
		if err != nil {
			b.Fatal(err)
		}
		name := fmt.Sprint("cluster-", i)
		state.Cluster.Context, state.Cluster.UID = name, name
		text, err := json.Marshal(state)
		if err == nil {
			text = bytes.ReplaceAll(text, []byte(state.Cloud.ProjectID), fmt.Appendf(nil, "%032d", i))
			err = os.WriteFile(filepath.Join(folder, name+".json"), text, 0o600)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	return folder
}

func BenchmarkFleet(b *testing.B) {
	run := func(size int, folder string) cost {
		took := quickest(b, *runs, plugin(b, "check", "--snapshot", folder, "-o", "json"))
		var report struct{ Summary struct{ Clusters int } }
		if err := json.Unmarshal(took.stdout, &report); err != nil || report.Summary.Clusters != size {
			b.Fatalf("%d of %d clusters were checked: %v", report.Summary.Clusters, size, err)
		}
		fmt.Printf("a fleet of %d: %.1f s of CPU, %.1f s on the clock, %.0f MB, a report of %.1f MB\n",
			size, took.cpu.Seconds(), took.wall.Seconds(), took.megabytes, float64(len(took.stdout))/1e6)
		return took
	}
	hundred := run(100, fleetFolder(b, 100))
	atMost("100 clusters, memory", hundred.megabytes, 500, "MB", "")
	thousand := run(1000, fleetFolder(b, 1000))
	atMost("from 100 to 1,000 clusters, CPU", ratio(thousand.cpu, hundred.cpu), 10, "x", "")
}
