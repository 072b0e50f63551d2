//go:build unix

package bench

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
)

var (
	nodes = flag.Int("nodes", 5000, "the size of the large clusters")
	runs  = flag.Int("runs", 1, "how often a run on a large cluster is repeated")
	seed  = flag.String("seed", "1", "the seed of the generated clusters")

	releasedBinary = flag.String("released", "", "the `binary` of the latest release, at the root of that release's source")
)

// cost is what one process took, and what it printed.
type cost struct {
	cpu, wall      time.Duration
	megabytes      float64
	stdout, stderr []byte
}

func measure(b *testing.B, command *exec.Cmd) cost {
	b.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	began := time.Now()
	err := command.Run()
	wall, state := time.Since(began), command.ProcessState
	// For trace, 4 is a verdict. For any other command, it means that work was skipped.
	if code := state.ExitCode(); err != nil && code != 3 && (code != 4 || command.Args[1] != "trace") {
		b.Fatalf("%s: %v\n%.2000s\n%.2000s", command, err, &stdout, &stderr)
	}
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return cost{state.UserTime() + state.SystemTime(), wall, peak / 1e6, stdout.Bytes(), stderr.Bytes()}
}

// quickest takes the least CPU of several runs, since other work on the machine only ever adds to it.
func quickest(b *testing.B, times int, command func() *exec.Cmd) cost {
	b.Helper()
	best := measure(b, command())
	for range times - 1 {
		if next := measure(b, command()); next.cpu < best.cpu {
			best = next
		}
	}
	return best
}

func plugin(b *testing.B, args ...string) func() *exec.Cmd {
	b.Helper()
	return isolated(b, scenario.Binary(b), args)
}

func released(b *testing.B, args ...string) func() *exec.Cmd {
	b.Helper()
	if *releasedBinary == "" {
		b.Fatal("this benchmark needs -released BINARY; make bench builds that binary")
	}
	return isolated(b, *releasedBinary, args)
}

// isolated runs with nothing of the user's own environment.
func isolated(b *testing.B, binary string, args []string) func() *exec.Cmd {
	b.Helper()
	home := b.TempDir()
	return func() *exec.Cmd {
		command := exec.CommandContext(b.Context(), binary, args...)
		command.Env = []string{"HOME=" + home}
		return command
	}
}

// snapshotFile generates in another process, because a child's peak memory starts from that of its parent.
func snapshotFile(b *testing.B, size int, layout synthetic.Layout, health synthetic.Health) string {
	b.Helper()
	file, err := os.Create(filepath.Join(b.TempDir(), "snapshot.json"))
	if err != nil {
		b.Fatal(err)
	}
	command := exec.CommandContext(b.Context(), "go", "run", "../synthetic/generate",
		"-nodes", strconv.Itoa(size), "-layout", string(layout), "-health", string(health), "-seed", *seed)
	command.Stdout, command.Stderr = file, os.Stderr
	if err := command.Run(); err != nil {
		b.Fatal(err)
	}
	if err := file.Close(); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

// atMost prints one row of the result. Missing a target fails nothing.
func atMost(what string, value, target float64, unit, format string, arguments ...any) {
	verdict := map[bool]string{true: "met", false: "MISSED"}[value <= target]
	fmt.Printf("%-62s %7.2f %-2s  <= %-5g %-6s %s\n", what, value, unit, target, verdict, fmt.Sprintf(format, arguments...))
}

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }
