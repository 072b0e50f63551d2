//go:build unix

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
)

func BenchmarkStartup(b *testing.B) {
	version := quickest(b, 20, plugin(b, "version"))
	atMost("version, CPU", milliseconds(version.cpu), 30, "ms", "%.0f ms on the clock", milliseconds(version.wall))
	demo := quickest(b, 20, plugin(b, "check", "--demo"))
	atMost("check --demo, CPU", milliseconds(demo.cpu), 250, "ms", "%.0f ms on the clock", milliseconds(demo.wall))
	for _, size := range []int{50, 500} {
		small := quickest(b, 5, plugin(b, "check", "--snapshot", snapshotFile(b, size, synthetic.SharedGroups, synthetic.FewFaults)))
		fmt.Printf("check on %d nodes: %.2f s of CPU, %.0f MB\n", size, small.cpu.Seconds(), small.megabytes)
	}
}

// stockQuery asks for what `check` does: the rule of `cleanup` alone has no findings without its data.user.
const stockQuery = `{
	"findings": [object.union(f, {"rule": replace(concat("/", [c, n]), "_", "-")}) | some c, n; some f in data.rules[c][n].findings],
	"skipped": [reason | some reason in data.rules[_][_].skipped],
}`

func BenchmarkFile(b *testing.B) {
	file := snapshotFile(b, *nodes, synthetic.SharedGroups, synthetic.FewFaults)
	ours := quickest(b, *runs, plugin(b, "check", "--snapshot", file, "-o", "json"))
	decoding := quickest(b, *runs, func() *exec.Cmd {
		command := exec.CommandContext(b.Context(), os.Args[0])
		command.Env = []string{decodeVariable + "=" + file}
		return command
	})
	stock := quickest(b, *runs, func() *exec.Cmd {
		return exec.CommandContext(b.Context(), "opa", "eval", "--format=raw", "--strict-builtin-errors",
			"--data", "../../../../policies", "--input", file, stockQuery)
	})
	found := findings(b, ours.stdout)
	if want := findings(b, stock.stdout); len(found) == 0 || !slices.Equal(found, want) {
		b.Fatalf("check found\n%s\nand opa eval found\n%s", strings.Join(found, "\n"), strings.Join(want, "\n"))
	}
	size := fmt.Sprintf("%d nodes, ", *nodes)
	atMost(size+"CPU against encoding/json", ratio(ours.cpu, decoding.cpu), 3, "x", "%.1f s against %.1f s", ours.cpu.Seconds(), decoding.cpu.Seconds())
	atLeast(size+"speed against opa eval", ratio(stock.cpu, ours.cpu), 2, "x", "%.1f s against %.1f s, the same %d findings",
		ours.cpu.Seconds(), stock.cpu.Seconds(), len(found))
	atMost(size+"memory against opa eval", 100*ours.megabytes/stock.megabytes, 60, "%", "%.0f MB against %.0f MB", ours.megabytes, stock.megabytes)
}

func findings(b *testing.B, output []byte) []string {
	b.Helper()
	var report struct {
		Findings []struct {
			Rule, Message string
			Subject       struct{ Kind, Namespace, Name, ID string }
			Evidence      any
		}
	}
	if err := json.Unmarshal(output, &report); err != nil {
		b.Fatal(err)
	}
	var lines []string
	for _, finding := range report.Findings {
		lines = append(lines, fmt.Sprint(finding))
	}
	slices.Sort(lines)
	return lines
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
		atMost(name+"CPU for 10x the nodes", ratio(large.cpu, small.cpu), 13, "x", "%.1f s against %.2f s", large.cpu.Seconds(), small.cpu.Seconds())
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
		atMost(fmt.Sprintf("%s, %s: plan against check", layout, health), ratio(plan.cpu, check.cpu), 3, "x",
			"%.1f s against %.1f s, %.0f MB; %d and %d lines", plan.cpu.Seconds(), check.cpu.Seconds(), plan.megabytes,
			strings.Count(string(plan.stdout), "\n"), strings.Count(string(check.stdout), "\n"))
	})
}
