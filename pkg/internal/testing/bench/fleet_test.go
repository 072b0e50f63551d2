//go:build unix

package bench

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
)

var loopBinary = flag.String("loop", "", "the `binary` whose shell loop BenchmarkFleet compares with (default: this one)")

// fleetFolder writes clusters of 3 nodes, each in a project of its own.
func fleetFolder(b *testing.B, size int) string {
	b.Helper()
	folder := b.TempDir()
	for i := range size {
		state, _, err := synthetic.Generate(synthetic.Options{Nodes: 3, Layout: synthetic.SharedGroups, Health: synthetic.FewFaults, Seed: uint64(i)})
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
	folder := fleetFolder(b, 100)
	hundred, loop := run(100, folder), cost{}
	for i := range 100 {
		command := plugin(b, "check", "--snapshot", filepath.Join(folder, fmt.Sprintf("cluster-%d.json", i)), "-o", "json")()
		if *loopBinary != "" {
			command = exec.CommandContext(b.Context(), *loopBinary, command.Args[1:]...)
		}
		one := measure(b, command)
		loop.cpu, loop.wall = loop.cpu+one.cpu, loop.wall+one.wall
	}
	fmt.Printf("a loop over the 100: %.1f s of CPU (%.1f times the fleet's), %.1f s on the clock (%.1f times)\n",
		loop.cpu.Seconds(), ratio(loop.cpu, hundred.cpu), loop.wall.Seconds(), ratio(loop.wall, hundred.wall))
	thousand := run(1000, fleetFolder(b, 1000))
	fmt.Printf("from 100 to 1,000: %.1f times the CPU\n", ratio(thousand.cpu, hundred.cpu))
}
