package policy

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

func TestTheCacheAnswersAsOPAsOwn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	// Some of these share a hash.
	starts := []string{"data", "data.a.b", "data.b.a", "data.a"}
	steps := []string{`"a"`, `"b"`, `1`, `1.0`, `[1, 2]`, `[2, 1]`, `{1, 2}`, `{"a": "b"}`, `{"b": "a"}`, `null`}
	var ours, theirs topdown.VirtualCache = newResultCache(), topdown.NewVirtualCache()
	key, depth := make(ast.Ref, 3), 0
	for i := range 20000 {
		key = append(key[:0], ast.MustParseTerm(starts[random.IntN(len(starts))]))
		for range random.IntN(3) {
			key = append(key, ast.MustParseTerm(steps[random.IntN(len(steps))]))
		}
		got, gotUndefined := ours.Get(key)
		want, wantUndefined := theirs.Get(key)
		if got != want || gotUndefined != wantUndefined {
			t.Fatalf("step %d, %v: got %v, %t; want %v, %t", i, key, got, gotUndefined, want, wantUndefined)
		}
		value := []*ast.Term{nil, ast.IntNumberTerm(i)}[random.IntN(2)]
		switch choice := random.IntN(400); {
		case choice == 0:
			ours.Push()
			theirs.Push()
			depth++
		case choice == 1 && depth > 0:
			ours.Pop()
			theirs.Pop()
			depth--
		case choice < 100 && want == nil && !wantUndefined:
			ours.Put(key, value)
			theirs.Put(slices.Clone(key), value)
		}
	}
	if got, want := len(ours.Keys()), len(theirs.Keys()); got != want || want == 0 {
		t.Errorf("%d keys, want %d", got, want)
	}
}

func TestForgettingCallsKeepsTheDocuments(t *testing.T) {
	cache, document := newResultCache(), ast.MustParseRef("data.lib.index")
	cache.Put(document, ast.StringTerm("kept"))
	cache.Put(ast.Ref{ast.MustParseTerm("data.lib.f"), ast.IntNumberTerm(1)}, ast.NullTerm())
	cache.forgetCalls()
	if keys := cache.Keys(); len(keys) != 1 || !keys[0].Equal(document) {
		t.Errorf("%v are left, want only %v", keys, document)
	}
}
