//go:build unix

package bench

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// BenchmarkCycle gives one engine a snapshot in new bytes each minute, as watch does. Reading the APIs is left out.
// It is in the last file, because a child's peak memory starts from that of its parent.
func BenchmarkCycle(b *testing.B) {
	text := must(os.ReadFile(snapshotFile(b, *nodes, synthetic.SharedGroups, synthetic.FewFaults)))
	engine, minutes := must(must(policy.LoadRules(nil)).Engine(policy.Options{})), 0
	cycle := func(text []byte) (time.Duration, int) {
		state := must(snapshot.Parse(bytes.Clone(text)))
		minutes++
		state.TakenAt = state.TakenAt.Add(time.Duration(minutes) * time.Minute)
		began := time.Now()
		findings := must(engine.Evaluate(b.Context(), state)).Findings
		return time.Since(began), len(findings)
	}
	full, before := cycle(text)
	idle, _ := cycle(text)
	changed, after := cycle(bytes.Replace(text, []byte(`"ip_address":"10.128.9.0/24"`), []byte(`"ip_address":"10.127.9.0/24"`), 1))
	if after <= before {
		b.Fatalf("%d findings before a port lost its address pair, and %d after", before, after)
	}
	atMost("a cycle with no change, against a full evaluation", ratio(idle, full), 0.5, "x", "%.1f s against %.1f s", idle.Seconds(), full.Seconds())
	atMost("a cycle after one port changes, against the same", ratio(changed, full), 0.5, "x", "%.1f s", changed.Seconds())
}
