package policy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// cluster returns the same small cluster each time, in new bytes.
func cluster() *snapshot.Snapshot {
	state, _, err := synthetic.Generate(synthetic.Options{Nodes: 6, Layout: synthetic.SharedGroups, Health: synthetic.Healthy, Seed: 1})
	return must(state, err)
}

func onCores(c *Catalog, count int) *Catalog {
	limited := *c
	limited.cores = make(cores, count)
	return &limited
}

// plainOPA evaluates a document with OPA's own cache and decoder, and with nothing of the evaluator.
func plainOPA(t *testing.T, e *Engine, state *snapshot.Snapshot) func(ast.Ref) (*ast.Term, error) {
	input, cache := ast.NewTerm(must(ast.ValueFromReader(bytes.NewReader(must(json.Marshal(state)))))), topdown.NewVirtualCache()
	return func(ref ast.Ref) (*ast.Term, error) {
		transaction := must(e.store.NewTransaction(t.Context()))
		defer e.store.Abort(t.Context(), transaction)
		results, err := topdown.NewQuery(ast.NewBody(ast.Equality.Expr(ast.VarTerm("x"), ast.NewTerm(ref)))).
			WithCompiler(e.catalog.compiler).WithStore(e.store).WithTransaction(transaction).
			WithInput(input).WithVirtualCache(cache).WithStrictBuiltinErrors(true).Run(t.Context())
		if err != nil {
			cache = topdown.NewVirtualCache()
		}
		if len(results) == 0 {
			return nil, err
		}
		return results[0][ast.Var("x")], err
	}
}

// mutate removes an object, gives it a field of another, loses a source, or lets time pass.
func mutate(random *rand.Rand, state *snapshot.Snapshot) string {
	sources := slices.DeleteFunc(slices.Sorted(maps.Keys(state.Sources)), func(source string) bool { return len(state.Items(source)) == 0 })
	// Most changes to the other sources, such as quotas and flavors, alter no finding.
	telling := []string{"kubernetes.nodes", "openstack.ports", "openstack.servers", "openstack.routers", "openstack.members"}
	if telling = slices.DeleteFunc(telling, func(source string) bool { return len(state.Items(source)) == 0 }); random.IntN(4) > 0 {
		sources = telling
	}
	source := sources[random.IntN(len(sources))]
	items := slices.Clone(state.Items(source))
	switch choice := random.IntN(10); {
	case choice == 0:
		state.SetMissing(source, snapshot.Forbidden, "")
		return "lose " + source
	case choice == 1:
		state.TakenAt = state.TakenAt.Add(time.Duration(random.IntN(48)-24) * time.Hour)
		return "move the clock"
	case choice < 6:
		i := random.IntN(len(items))
		state.Set(source, slices.Delete(items, i, i+1))
		return fmt.Sprint("remove ", source, i)
	}
	var object, other map[string]json.RawMessage
	i := random.IntN(len(items))
	_, _ = json.Unmarshal(items[i], &object), json.Unmarshal(items[random.IntN(len(items))], &other)
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(other)), func(key string) bool { return bytes.Equal(object[key], other[key]) })
	if len(keys) == 0 {
		return mutate(random, state)
	}
	key := keys[random.IntN(len(keys))]
	object[key] = other[key]
	items[i] = must(json.Marshal(object))
	state.Set(source, items)
	return fmt.Sprint("change ", source, i, key)
}

func TestAnEngineThatRemembersAgreesWithPlainOPAOnAnyNumberOfCores(t *testing.T) {
	catalog, random := must(LoadRules(nil, "testdata/idioms", "../../docs/example/acme")), rand.New(rand.NewPCG(1, 2))
	engines := []*Engine{must(onCores(catalog, 1).Engine(Options{})), must(onCores(catalog, 8).Engine(Options{}))}
	state, compared, different := cluster(), 0, map[string]bool{}
	for round := range 24 {
		if state = state.Clone(); round%8 == 0 {
			state = cluster()
		}
		change := mutate(random, state)
		var printed []string
		for _, e := range engines {
			result, err := e.Evaluate(t.Context(), state)
			printed = append(printed, fmt.Sprint(string(must(json.Marshal(result))), err))
		}
		if different[printed[0]] = true; printed[0] != printed[1] {
			t.Fatalf("round %d, %s: one core gives\n%s\nand eight give\n%s", round, change, printed[0], printed[1])
		}
		if round == 0 && !strings.Contains(printed[0], "the lookups gave") {
			t.Fatal("the organisation's rule did not run: ", printed[0])
		}
		e := engines[round%2]
		plain := plainOPA(t, e, state)
		for _, doc := range catalog.definitions.all {
			if c := &e.cells[doc.number]; c.checkedAt == e.revision {
				compared++
				if want, err := plain(doc.ref); (err == nil) != (c.err == nil) || err == nil && !sameValue(want, c.value) {
					t.Fatalf("round %d, %s: %s is\n%v, %v\nand plain OPA gives\n%v, %v", round, change, doc.ref, c.value, c.err, want, err)
				}
			}
		}
	}
	if compared < 5000 || len(different) < 10 {
		t.Errorf("only %d documents were compared, in %d different results", compared, len(different))
	}
}

// Each rule reads the change in a way that the evaluator could overlook.
func TestAChangeIsSeenHoweverItIsRead(t *testing.T) {
	const finding = `findings contains {"subject": {"kind": "Port", "id": "1"}, "message": "m"} if `
	for _, rules := range [][]string{{
		"indexed if input.cloud.region == \"new\"\n" + finding + "indexed",
		finding + "data.acme.costly(1)",
		finding + "data.acme.costly(1)",
		finding + "data.acme.indexed_inside(1)",
		finding + "data.acme.indexed_inside(1)",
		finding + `object.get(input, ["cloud", "region"], "") == "new"`,
		"a.b[k] := 1 if k := input.cloud.region\na.b.c := 2\n" + finding + "a.b.new",
		"s contains input.cloud.region\n" + finding + `s["new"]`,
	}, {
		finding + `{ data.acme.region == "new" with input.cluster.uid as "x" }`,
		finding + `{ data.acme.costly(1) with data.lib.ip.covers as true }`,
	}} {
		dir := t.TempDir()
		files := map[string]string{"acme": `package acme
region := input.cloud.region
is_new if input.cloud.region == "new"
costly(x) := count([n | some n in numbers.range(x, 20); region == "new"]) > 0
indexed_inside(x) := count([n | some n in numbers.range(x, 20); is_new]) > 0`}
		for i, text := range rules {
			files[fmt.Sprint("r", i)] = fmt.Sprintf("# METADATA\n# title: T\n# custom: {severity: error, optional: ['*']}\npackage rules.acme.r%d\n%s\n", i, text)
		}
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(dir, name+".rego"), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		e, state := must(must(LoadRules(nil, dir)).Engine(Options{Rules: []string{"acme"}})), cluster()
		for _, step := range []struct {
			region string
			want   int
		}{{"old", 0}, {"new", len(rules)}, {"new", len(rules)}, {"old", 0}} {
			state.Cloud.Region = step.region
			if result := must(e.Evaluate(t.Context(), state)); len(result.Findings) != step.want || len(result.Skipped) > 0 {
				t.Errorf("in the region %s: %v, skipped %v", step.region, result.Findings, result.Skipped)
			}
		}
	}
}

func TestOnlyWhatReadAChangeIsEvaluatedAgain(t *testing.T) {
	ran := 0
	e := must(must(LoadRules(nil)).Engine(Options{Timed: func(_ string, took time.Duration) {
		if took > 0 {
			ran++
		}
	}}))
	first := must(e.Evaluate(t.Context(), cluster()))
	ran = 0
	if again := must(e.Evaluate(t.Context(), cluster())); ran > 0 || len(again.Findings) != len(first.Findings) {
		t.Errorf("%d rules ran for the same snapshot, and gave %d findings after %d", ran, len(again.Findings), len(first.Findings))
	}

	later := cluster()
	later.TakenAt = later.TakenAt.Add(time.Minute)
	must(e.Evaluate(t.Context(), later))
	for name, changes := range map[string]bool{"data.lib.lifecycle.now_ns": true, "data.lib.lifecycle.node_transition": false, "data.lib.nodes.ports": false} {
		c := &e.cells[e.catalog.definitions.find(ast.MustParseRef(name)).number]
		if c.checkedAt != e.revision || (c.changedAt == e.revision) != changes {
			t.Errorf("a minute later, %s was checked in revision %d and changed in %d, of %d", name, c.checkedAt, c.changedAt, e.revision)
		}
	}
}

func TestOnlyTheKeyThatIsLookedUpMustBeSound(t *testing.T) {
	e := must(must(LoadRules(nil, "testdata/idioms")).Engine(Options{Rules: []string{"idioms"}}))
	for name, sound := range map[string]bool{"keyed": true, "keyed_member": true, "conflicting": false, "whole": false, "iterated": false} {
		var value any
		if err := e.Query(t.Context(), cluster(), "data.rules.idioms.lookups."+name, nil, &value); (err == nil) != sound {
			t.Errorf("%s: %v, %v", name, value, err)
		}
	}
}
