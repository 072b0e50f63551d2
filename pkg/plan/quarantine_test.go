package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func TestQuarantine(t *testing.T) {
	leftover := fault{name: "old", with: []string{"group old"}, actions: []object{
		act("port.remove-security-group", "b", "id", "old"), act("security-group.delete", "old"),
	}}
	options := plan.Options{Allow: []string{"delete"}, Quarantine: time.Hour}
	first := build(t, world(leftover), options)
	const unmarked = `1 SecurityGroup/old: mark for a later deletion
		held Port/b: detach security group old: --quarantine deletes SecurityGroup/old only after it has been marked for 1h0m0s
		held SecurityGroup/old: delete: --quarantine deletes SecurityGroup/old only after it has been marked for 1h0m0s
		fixes 0, leaves 1`
	wantOutline(t, first, unmarked)
	marked := func(age time.Duration, faults ...fault) *snapshot.Snapshot {
		state := world(faults...)
		state.Set("openstack.security_groups", first.Predicted.Items("openstack.security_groups"))
		state.TakenAt = state.TakenAt.Add(age)
		return state
	}

	t.Run("the second read of an apply keeps the mark", func(t *testing.T) {
		reviewed := options
		reviewed.Reviewed = first
		if again := build(t, world(leftover), reviewed); len(again.Actions) != 1 || again.Actions[0].ID != first.Actions[0].ID {
			t.Error(outline(again))
		}
	})
	t.Run("a second too early", func(t *testing.T) {
		wantOutline(t, build(t, marked(time.Hour-time.Second, leftover), options), `
			held Port/b: detach security group old: SecurityGroup/old is in quarantine until 2026-01-02 13:00:00 UTC
			held SecurityGroup/old: delete: SecurityGroup/old is in quarantine until 2026-01-02 13:00:00 UTC
			fixes 0, leaves 1`)
	})
	t.Run("on time", func(t *testing.T) {
		wantOutline(t, build(t, marked(time.Hour, leftover), options), `1 Port/b: detach security group old
			2 SecurityGroup/old: delete <1
			fixes 1, leaves 0`)
	})
	t.Run("in use again", func(t *testing.T) {
		wantOutline(t, build(t, marked(2*time.Hour), options), `1 SecurityGroup/old: remove the mark for a later deletion
			fixes 0, leaves 0`)
	})
	t.Run("without the gate nothing is marked or unmarked", func(t *testing.T) {
		for _, state := range []*snapshot.Snapshot{world(leftover), marked(2*time.Hour, leftover)} {
			if closed := build(t, state, plan.Options{Quarantine: time.Hour}); len(closed.Actions) > 0 {
				t.Error(outline(closed))
			}
		}
	})
	t.Run("another cluster neither counts nor removes the mark", func(t *testing.T) {
		wanted, unwanted := marked(2*time.Hour, leftover), marked(2*time.Hour)
		wanted.Cluster.UID, unwanted.Cluster.UID = "other", "other"
		wantOutline(t, build(t, wanted, options), unmarked)
		wantOutline(t, build(t, unwanted, options), "fixes 0, leaves 0")
	})
	t.Run("a mark that was copied to another resource does not count", func(t *testing.T) {
		state := marked(2*time.Hour, fault{name: "copy", with: []string{"group copy"}, actions: []object{act("security-group.delete", "copy")}})
		original, _ := state.Find(snapshot.Ref{Kind: "SecurityGroup", ID: "old"})
		if err := state.Put(snapshot.Ref{Kind: "SecurityGroup", ID: "copy"}, []byte(strings.ReplaceAll(string(original), `"old"`, `"copy"`))); err != nil {
			t.Fatal(err)
		}
		if got := outline(build(t, state, options)); got[0] != "1 SecurityGroup/copy: mark for a later deletion" {
			t.Error(got)
		}
	})
}
