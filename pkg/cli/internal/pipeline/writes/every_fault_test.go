//go:build e2e

package writes_test

import (
	"maps"
	"slices"
	"testing"
)

// This needs no lab, and has the tag only because it is slow.
func TestEveryFaultAtEveryRequest(t *testing.T) {
	b := newFaultBench(t)
	for _, i := range b.everyInjection() {
		b.try(t, i)
	}
	writes := slices.DeleteFunc(slices.Clone(b.positions), func(p position) bool { return !p.isWrite() })
	t.Logf("%d requests, %d of them writes", len(b.positions), len(writes))
	for _, fault := range slices.Sorted(maps.Keys(b.runs)) {
		t.Logf("%-14s %4d runs, %4d exited 0", fault, b.runs[fault], b.survived[fault])
	}
}
