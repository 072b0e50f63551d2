//go:build unix

package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// probeCost counts what a probe asks of the Kubernetes API.
type probeCost struct{ pods, podsAtOnce, requests int }

// costOfProbe cuts off one node's pods, so that the second round and the judgement are part of the run.
func costOfProbe(b *testing.B, size int) (cost probeCost) {
	b.Helper()
	world := serve(b, size, 10)
	bad := world.List("alpha/nodes")[size/2]
	world.Configure(func(o *testcloud.Options) {
		o.ProbeLetter = func(node, connection string) string {
			isCut := node == bad.Text("metadata.name") && strings.HasPrefix(connection, "pod ")
			return map[bool]string{true: "l", false: "p"}[isCut]
		}
	})
	result := world.Run("probe", "--rule", "probes", "--timeout", "0", "-o", "json")
	if findings := result.JSON().Objects("findings"); len(findings) != 1 || findings[0].Text("subject.name") != bad.Text("metadata.name") {
		summary, _ := json.Marshal(result.JSON().Only("findings", "skipped"))
		b.Fatalf("exit %d: %.3000s%s", result.Code, summary, result.Stderr)
	}
	existing := 0
	for _, request := range world.Requests() {
		if request.Service != "alpha" {
			continue
		}
		switch cost.requests++; request.Method {
		case http.MethodPost:
			cost.pods, existing = cost.pods+1, existing+1
		case http.MethodDelete:
			existing--
		}
		cost.podsAtOnce = max(cost.podsAtOnce, existing)
	}
	if existing != 0 {
		b.Fatalf("%d pods are left", existing)
	}
	return cost
}

func BenchmarkProbe(b *testing.B) {
	const smallest = 50
	first := costOfProbe(b, smallest)
	for _, size := range []int{500, 5000} {
		cost, times := costOfProbe(b, size), float64(size/smallest)
		name := fmt.Sprintf("probe of %d nodes: ", size)
		atMost(name+"pods, against 50 nodes", float64(cost.pods)/float64(first.pods), times, "x", "%d against %d", cost.pods, first.pods)
		atMost(name+"requests, against 50 nodes", float64(cost.requests)/float64(first.requests), times, "x", "%d against %d", cost.requests, first.requests)
		atMost(name+"pods at once", float64(cost.podsAtOnce), 201, "", "")
	}
}
