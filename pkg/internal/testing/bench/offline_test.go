//go:build unix

package bench

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
)

func BenchmarkStartup(b *testing.B) {
	version := quickest(b, 20, plugin(b, "version"))
	fmt.Printf("version: %.0f ms of CPU\n", milliseconds(version.cpu))
	demo := quickest(b, 20, plugin(b, "check", "--demo"))
	fmt.Printf("check --demo: %.0f ms of CPU, %.0f ms on the clock\n", milliseconds(demo.cpu), milliseconds(demo.wall))
	for _, size := range []int{50, 500} {
		small := quickest(b, 5, plugin(b, "check", "--snapshot", snapshotFile(b, size, synthetic.SharedGroups, synthetic.FewFaults)))
		fmt.Printf("check on %d nodes: %.2f s of CPU, %.0f MB\n", size, small.cpu.Seconds(), small.megabytes)
	}
}

// BenchmarkRelease takes turns, so that both binaries meet the same load on the machine.
func BenchmarkRelease(b *testing.B) {
	args := []string{"check", "--snapshot", snapshotFile(b, *nodes, synthetic.SharedGroups, synthetic.FewFaults)}
	for range *runs {
		before, now := measure(b, released(b, args...)()), measure(b, plugin(b, args...)())
		size := fmt.Sprintf("%d nodes, ", *nodes)
		atMost(size+"wall time against the first release", ratio(now.wall, before.wall), 0.55, "x", "%.1f s against %.1f s", now.wall.Seconds(), before.wall.Seconds())
		atMost(size+"CPU against the first release", ratio(now.cpu, before.cpu), 1, "x", "%.1f s against %.1f s", now.cpu.Seconds(), before.cpu.Seconds())
		atMost(size+"memory", now.megabytes/1000, 1.25, "GB", "against %.2f GB", before.megabytes/1000)
	}
}

func eachCluster(b *testing.B, healths []synthetic.Health, run func(*testing.B, synthetic.Layout, synthetic.Health)) {
	b.Helper()
	for _, layout := range synthetic.Layouts {
		for _, health := range healths {
			b.Run(fmt.Sprintf("%s/%s", layout, health), func(b *testing.B) {
				run(b, layout, health)
			})
		}
	}
}

func BenchmarkGrowth(b *testing.B) {
	eachCluster(b, synthetic.Healths, func(b *testing.B, layout synthetic.Layout, health synthetic.Health) {
		check := func(size int) func() *exec.Cmd {
			return plugin(b, "check", "--snapshot", snapshotFile(b, size, layout, health))
		}
		small, large := quickest(b, 3, check(*nodes/10)), quickest(b, *runs, check(*nodes))
		name := fmt.Sprintf("%s, %s: ", layout, health)
		atMost(name+"CPU for 10x the nodes", ratio(large.cpu, small.cpu), 12, "x", "%.1f s against %.2f s", large.cpu.Seconds(), small.cpu.Seconds())
		atMost(name+"memory", large.megabytes/1000, 1.25, "GB", "")
	})
}

// BenchmarkRules runs without the garbage collector, whose second or two would count against whichever rule it meets.
func BenchmarkRules(b *testing.B) {
	eachCluster(b, synthetic.Healths, func(b *testing.B, layout synthetic.Layout, health synthetic.Health) {
		times := func(size int) []byte {
			command := plugin(b, "check", "-v", "--snapshot", snapshotFile(b, size, layout, health))()
			command.Env = append(command.Env, "GOGC=off")
			return measure(b, command).stderr
		}
		rule, growth := steepestRule(times(*nodes/10), times(*nodes))
		atMost(fmt.Sprintf("%s, %s: the steepest rule", layout, health), growth, 20, "x", "%s", rule)
	})
}

var ruleTime = regexp.MustCompile(`(?m)^rule +(\S+) +([\d.]+) ms$`)

// noiseMilliseconds is the least that a rule counts for. One pause of the scheduler can take as long.
const noiseMilliseconds = 10

// steepestRule compares the times that -v printed.
func steepestRule(small, large []byte) (description string, growth float64) {
	times := func(output []byte) map[string]float64 {
		byRule := map[string]float64{}
		for _, match := range ruleTime.FindAllSubmatch(output, -1) {
			byRule[string(match[1])], _ = strconv.ParseFloat(string(match[2]), 64)
		}
		return byRule
	}
	before := times(small)
	for rule, after := range times(large) {
		if factor := after / max(before[rule], noiseMilliseconds); factor > growth {
			description, growth = fmt.Sprintf("%s, %.0f ms against %.0f ms", rule, after, before[rule]), factor
		}
	}
	return description, growth
}

func BenchmarkPlan(b *testing.B) {
	faulty := []synthetic.Health{synthetic.FewFaults, synthetic.AllBlocked, synthetic.AllUnrouted}
	eachCluster(b, faulty, func(b *testing.B, layout synthetic.Layout, health synthetic.Health) {
		file := snapshotFile(b, *nodes, layout, health)
		check := quickest(b, *runs, plugin(b, "check", "--snapshot", file))
		plan := quickest(b, *runs, plugin(b, "reconcile", "--snapshot", file))
		atMost(fmt.Sprintf("%s, %s: plan against check", layout, health), ratio(plan.cpu, check.cpu), 1.4, "x",
			"%.1f s against %.1f s, %.0f MB; %d and %d lines", plan.cpu.Seconds(), check.cpu.Seconds(), plan.megabytes,
			strings.Count(string(plan.stdout), "\n"), strings.Count(string(check.stdout), "\n"))
	})
}
