package snapshot_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

type named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

func TestARemovedObjectIsKnownToBeGoneUntilItIsPutBack(t *testing.T) {
	original, ref := must(snapshot.Parse([]byte(small))), snapshot.Ref{Kind: "Port", ID: "1", Name: "é"}
	state := original.Clone()
	for _, want := range []string{"not-found", "found", "not-found"} {
		if want == "not-found" {
			state.Remove(ref)
		} else if err := state.Store(ref, named{ID: "1"}); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(state.Lookups, []snapshot.Lookup{{Kind: "Port", ID: "1", Result: want}}) || len(original.Lookups) > 0 {
			t.Fatalf("want only %s in the copy: %v, and in the original %v", want, state.Lookups, original.Lookups)
		}
	}
	if _, err := snapshot.Get[named](state, ref); !errors.Is(err, snapshot.ErrNoObject) {
		t.Errorf("reading a removed object: %v", err)
	}
}

func TestAnEditKeepsTheFieldsThatItsTypeLacks(t *testing.T) {
	state, ref := must(snapshot.Parse([]byte(small))), snapshot.Ref{Kind: "Port", ID: "1"}
	type partial struct {
		Status string `json:"status"`
		MTU    int    `json:"mtu"`
	}
	if err := snapshot.Edit(state, ref, func(port *partial) { port.Status = "DOWN" }); err != nil {
		t.Fatal(err)
	}
	if got, _ := state.Find(ref); string(got) != `{"id":"1","name":"é","status":"DOWN"}` {
		t.Errorf("got %s", got)
	}
}

func TestAnUnknownListIsNotEmpty(t *testing.T) {
	state := must(snapshot.Parse([]byte(small)))
	if _, err := snapshot.List[named](state, "kubernetes.nodes"); err == nil || err.Error() != "kubernetes.nodes is forbidden" {
		t.Errorf("got %v", err)
	}
	if got := must(snapshot.List[named](state, "openstack.ports")); !slices.Equal(got, []named{{"1", "é"}}) {
		t.Errorf("got %v", got)
	}
}

func TestAPortWrittenAsTextIsRefused(t *testing.T) {
	groups := strings.NewReplacer("ports", "security_groups", `"name": "é"`, `"security_group_rules": [{"port_range_max": "80"}]`).Replace(small)
	if _, err := snapshot.Parse([]byte(groups)); err == nil || !strings.Contains(err.Error(), "not a number") {
		t.Errorf("got %v", err)
	}
}
