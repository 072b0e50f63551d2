//go:build unix

package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
)

// Each command that can read a file, with the most CPU that it should take against check. A word in capitals is filled in.
var commands = []struct {
	line string
	most float64
}{
	{"check -o json", 1.1},
	{"check -o html", 1.4},
	{"reconcile", 1.4},
	{"reconcile NODE", 1.4},
	{"get nodes", 1},
	{"get loadbalancers", 1},
	{"describe NODE", 1.1},
	{"describe SERVICE", 1.1},
	{"trace NODE PEER --port 80", 1},
	{"trace internet SERVICE", 1},
	{"audit", 1},
	{"cleanup --cluster-name gone --no-network", 1},
	{"snapshot --anonymize --out OUT", 2.2},
	{"diff HEALTHY FAULTY", 1.7},
}

func BenchmarkCommands(b *testing.B) {
	for _, size := range []int{20, 200, 2000} {
		faulty := snapshotFile(b, size, synthetic.SharedGroups, synthetic.FewFaults)
		workers := regexp.MustCompile(`(?m)^\S*pool\S*`).FindAllString(string(measure(b, plugin(b, "get", "nodes", "--snapshot", faulty)()).stdout), 2)
		words := strings.NewReplacer("NODE", "node/"+workers[0], "PEER", "node/"+workers[1], "SERVICE", "service/team-0/app-0",
			"OUT", filepath.Join(b.TempDir(), "out.json"), "FAULTY", faulty, "HEALTHY", snapshotFile(b, size, synthetic.SharedGroups, synthetic.Healthy))
		all := []func() *exec.Cmd{plugin(b, "check", "--snapshot", faulty)}
		for _, command := range commands {
			args := strings.Fields(words.Replace(command.line))
			if !slices.Contains(args, faulty) {
				args = append(args, "--snapshot", faulty)
			}
			all = append(all, plugin(b, args...))
		}
		costs := inTurn(b, *runs, all...)
		for i, command := range commands {
			atMost(fmt.Sprintf("%d nodes, %s", size, command.line), ratio(costs[i+1].cpu, costs[0].cpu), command.most, "x",
				"%.2f s and %.0f MB, against %.2f s for check", costs[i+1].cpu.Seconds(), costs[i+1].megabytes, costs[0].cpu.Seconds())
		}
	}
}
