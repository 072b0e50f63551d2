//go:build unix

package bench

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
)

const mostGigabytes = 1.6

// inTurn runs the commands one after another, so that all meet the same load on the machine. It returns the median of each.
func inTurn(b *testing.B, times int, commands ...func() *exec.Cmd) (medians []cost) {
	b.Helper()
	costs := make([][]cost, len(commands))
	for range times {
		for i, command := range commands {
			costs[i] = append(costs[i], measure(b, command()))
		}
	}
	for _, all := range costs {
		slices.SortFunc(all, func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
		medians = append(medians, all[len(all)/2])
	}
	return medians
}

func againstRelease(b *testing.B, name string, times int, args ...string) cost {
	b.Helper()
	costs := inTurn(b, times, released(b, args...), plugin(b, args...))
	before, now := costs[0], costs[1]
	atMost(name+", CPU against the release", ratio(now.cpu, before.cpu), 1, "x", "%.2f s and %.0f MB, against %.2f s and %.0f MB",
		now.cpu.Seconds(), now.megabytes, before.cpu.Seconds(), before.megabytes)
	return now
}

func BenchmarkStartup(b *testing.B) {
	againstRelease(b, "completion", 9, "__complete", "check", "--rule", "")
	againstRelease(b, "policy list", 9, "policy", "list")
	small := snapshotFile(b, 20, synthetic.SharedGroups, synthetic.FewFaults)
	againstRelease(b, "20 nodes", 9, "check", "--snapshot", small)
	againstRelease(b, "20 nodes and the example policies", 9, "check", "--snapshot", small, "--policy", filepath.Join(filepath.Dir(*releasedBinary), "docs/example/acme"))
	againstRelease(b, "200 nodes", 5, "check", "--snapshot", snapshotFile(b, 200, synthetic.SharedGroups, synthetic.FewFaults))
}

func BenchmarkLarge(b *testing.B) {
	name := fmt.Sprint(*nodes, " nodes")
	took := againstRelease(b, name, *runs, "check", "--snapshot", snapshotFile(b, *nodes, synthetic.SharedGroups, synthetic.FewFaults))
	atMost(name+", memory", took.megabytes/1000, mostGigabytes, "GB", "")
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
		atMost(name+"memory", large.megabytes/1000, mostGigabytes, "GB", "")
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
