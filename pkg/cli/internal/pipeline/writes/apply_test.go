package writes_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// before lets another writer act just ahead of a request.
func before(pattern string, times int, other func()) testcloud.Hook {
	return testcloud.On(pattern, times, func(e testcloud.Exchange) {
		other()
		e.Next.ServeHTTP(e.Writer, e.Request)
	})
}

// after lets another writer act between a request and its reply.
func after(pattern string, times int, other func()) testcloud.Hook {
	return testcloud.On(pattern, times, func(e testcloud.Exchange) {
		reply := e.Perform()
		other()
		e.Writer.WriteHeader(reply.Code)
		_, _ = e.Writer.Write(reply.Body.Bytes())
	})
}

func anyOf(first, second testcloud.Hook) testcloud.Hook {
	return func(request testcloud.Request) testcloud.Fault {
		if fault := first(request); fault != nil {
			return fault
		}
		return second(request)
	}
}

func wantOutcomes(t *testing.T, result *apply.Result, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if got := outcomes(result); !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

func TestAWriteSendsOneFieldAndKeepsWhatAnotherWriterAdded(t *testing.T) {
	r := start(t, testcloud.Options{NoAtomicRoutes: true})
	r.RemovePair("alpha-2", "10.244.2.0/24")
	r.RemoveRoute("alpha", "10.244.2.0/24")
	onPort := before(`^PUT network .*/ports/`, 1, func() { r.AddPair("alpha-2", "10.0.1.200") })
	onRouter := before(`^PUT network .*/routers/[^/]*$`, 1, func() {
		routes := append(r.Find("router", "alpha").Objects("routes"), object{"destination": "192.168.50.0/24", "nexthop": "10.0.1.250"})
		r.Update("router", "alpha", object{"routes": routes})
	})
	r.Intercept(anyOf(onPort, onRouter))
	r.reconcile()
	if !r.has("pair alpha-2 10.0.1.200") || !r.has("route 192.168.50.0/24") {
		t.Errorf("the other writer's items are lost: %v", r.items())
	}
	refused := 0
	for _, write := range r.Writes() {
		if write.Status == http.StatusPreconditionFailed {
			refused++
		}
		if body := string(write.Body); strings.Contains(body, "security_groups") || strings.Contains(body, "name") {
			t.Errorf("%s sends %s", write, body)
		}
	}
	if refused != 2 {
		t.Errorf("%d writes were refused for an old read, want 2", refused)
	}
}

func TestAWriteBesideOursIsSaid(t *testing.T) {
	for name, hook := range map[string]func(string, int, func()) testcloud.Hook{"before": before, "beside": after} {
		r := start(t, testcloud.Options{})
		r.RemovePair("alpha-2", "10.244.2.0/24")
		r.Intercept(hook(`^PUT network .*/ports/`, 1, func() { r.AddPair("alpha-2", "10.0.1.200") }))
		result, err := r.tryReconcile(t.Context())
		said := strings.Contains(strings.Join(result.Warnings, ""), "openstack port show "+r.Expand("{port:alpha-2}"))
		if err != nil || said != (name == "beside") {
			t.Errorf("a write %s ours gives %q, %v", name, result.Warnings, err)
		}
	}
}

func TestAWriteThatIsOverwrittenIsMadeAgain(t *testing.T) {
	for times, wantErr := range map[int]string{1: "", 0: "another writer may be reverting it"} {
		r := start(t, testcloud.Options{})
		r.RemovePair("alpha-2", "10.244.2.0/24")
		r.Intercept(after(`^PUT network .*/ports/`, times, func() { r.RemovePair("alpha-2", "10.244.2.0/24") }))
		result, err := r.tryReconcile(t.Context())
		if r.exitsZero(result, err) != (wantErr == "") || err != nil && !strings.Contains(err.Error(), wantErr) {
			t.Errorf("want %q, got %v", wantErr, err)
		}
	}
}

func TestRoutesGoInOneAtomicCallThatIsNotAdvertised(t *testing.T) {
	r := start(t, testcloud.Options{UnlistedAtomicRoutes: true})
	r.RemoveRoute("alpha", "10.244.2.0/24")
	r.RemoveRoute("alpha", "fd00:244:0:3::/64")
	r.reconcile()
	if writes := r.Writes(); len(writes) != 1 || !strings.HasSuffix(writes[0].Path, "/add_extraroutes") {
		t.Error(writes)
	}
}

func TestAFailureSkipsItsDependantsAndNothingElse(t *testing.T) {
	r := start(t, testcloud.Options{})
	r.RemovePair("alpha-2", "10.244.2.0/24")
	r.RemoveRoute("alpha", "10.244.2.0/24")
	r.RemoveRoute("alpha", "10.244.3.0/24")
	r.Intercept(testcloud.On(`^PUT network .*/ports/`, 0, testcloud.Forbidden))
	result, err := r.tryReconcile(t.Context())
	wantOutcomes(t, result,
		"failed Port/alpha-2: add address pair 10.244.2.0/24: these credentials may not",
		"skipped Router/alpha: add route 10.244.2.0/24", "done Router/alpha: add route 10.244.3.0/24")
	if err == nil || len(r.Writes()) != 2 {
		t.Errorf("a 403 is final and fails the apply: %v, %v", err, r.Writes())
	}
}

func TestALimitIsFinalAndWhatFitsIsAdded(t *testing.T) {
	r := start(t, testcloud.Options{})
	for _, destination := range []string{"10.244.1.0/24", "10.244.2.0/24", "fd00:244:0:3::/64"} {
		r.RemoveRoute("alpha", destination)
	}
	r.Configure(func(options *testcloud.Options) { options.MaxRoutes = 4 })
	result, _ := r.tryReconcile(t.Context())
	wantOutcomes(t, result, "done Router/alpha: add route 10.244.1.0/24", "raise max_routes")
	if result.Count(apply.Failed) != 2 || len(r.Writes()) != 3 {
		t.Errorf("want the batch, one route that fits and one that does not: %v", r.Writes())
	}
}

func TestARemovalIsDroppedIfASecondReadDisagrees(t *testing.T) {
	r := start(t, testcloud.Options{})
	r.AddRoute("alpha", "10.244.9.0/24", "10.0.1.99")
	r.afterPlanning = func() {
		r.Create("port", object{
			"network_id": "{network:alpha}", "device_owner": "compute:nova", "device_id": "joining", "fixed_ips": []object{{"ip_address": "10.0.1.99"}},
		})
	}
	result, _ := r.tryReconcile(t.Context())
	wantOutcomes(t, result, "dropped Router/alpha: remove route 10.244.9.0/24")
	if len(r.Writes()) > 0 {
		t.Error(r.Writes())
	}
}

func TestGroupsAreNotWrittenOnceOneCannotBeRead(t *testing.T) {
	r := start(t, testcloud.Options{})
	r.RemoveRules("alpha-nodes", object{"remote_ip_prefix": "10.244.0.0/16"})
	r.Intercept(before(`^POST network .*/security-group-rules`, 1, func() {
		r.Put("security_groups", object{"id": "hidden", "name": "operator", "project_id": "other", "security_group_rules": []object{}})
		r.Edit("ports", "alpha-2", func(port object) { port["security_groups"] = append(port["security_groups"].([]any), "hidden") })
	}))
	result, _ := r.tryReconcile(t.Context())
	wantOutcomes(t, result, "security group hidden cannot be read", "done Port/alpha-3")
	for _, write := range r.Writes() {
		if strings.HasSuffix(write.Path, r.Find("port", "alpha-2").Text("id")) {
			t.Error(write)
		}
	}
}

func TestAnInterruptFinishesTheWriteInHandAndStartsNoOther(t *testing.T) {
	for pattern, writes := range map[string]int{`^POST network .*/security-groups`: 3, `^POST network .*/security-group-rules`: 4} {
		r := start(t, testcloud.Options{})
		r.breakEveryWay()
		ctx, interrupt := context.WithCancel(t.Context())
		r.Intercept(before(pattern, 1, interrupt))
		result, err := r.tryReconcile(ctx)
		wantOutcomes(t, result, "done SecurityGroup/", "interrupted Router/alpha")
		if err == nil || len(r.Writes()) != writes || result.Count(apply.Failed) > 0 {
			t.Errorf("%v, %v", err, r.Writes())
		}
	}
}

func TestNothingIsWrittenWithoutAJournal(t *testing.T) {
	r := start(t, testcloud.Options{})
	r.RemoveRoute("alpha", "10.244.2.0/24")
	// The lock is taken first, and then the journal's own place becomes unusable.
	r.Intercept(before(`^GET network .*/routers/`, 1, func() { _ = os.MkdirAll(filepath.Join(r.journal, "obstacle"), 0o700) }))
	if _, err := r.tryReconcile(t.Context()); err == nil || !strings.Contains(err.Error(), "cannot write the journal") || len(r.Writes()) > 0 {
		t.Errorf("%v, %v", err, r.Writes())
	}
}

func TestUndoKeepsWhatOthersDid(t *testing.T) {
	r := start(t, testcloud.Options{})
	r.breakEveryWay()
	// Someone else adds this pair between our read and our write, so it is theirs.
	port := r.Find("port", "alpha-2").Text("id")
	var writes atomic.Int32
	r.Intercept(before(`^PUT network .*/ports/`+port, 0, func() {
		if writes.Add(1) == 2 {
			r.AddPair("alpha-2", "10.244.2.0/24")
		}
	}))
	wantOutcomes(t, r.reconcile(), "already-done Port/alpha-2: add address pair")
	r.Intercept(nil)
	r.addForeignItems()
	ours := r.Find("port", "alpha-1").Texts("security_groups")
	for _, id := range ours {
		if id != r.Find("group", "alpha-nodes").Text("id") {
			r.AddRule(id, object{"remote_ip_prefix": "172.16.0.0/12"})
		}
	}

	result, err := r.tryUndo()
	wantOutcomes(t, result, "someone has given it a rule for ingress of any protocol from 172.16.0.0/12")
	for _, kept := range []string{"pair alpha-2 10.244.2.0/24", "pair alpha-2 10.0.1.200", "route 192.168.50.0/24", "route 10.244.1.0/24 10.0.1.99"} {
		if !r.has(kept) {
			t.Errorf("%s is missing", kept)
		}
	}
	if err == nil || r.has("route 10.244.2.0/24") {
		t.Errorf("%v: %v", err, r.items())
	}
}

func TestNothingIsReversedTwice(t *testing.T) {
	r := start(t, testcloud.Options{})
	r.RemoveRoute("alpha", "10.244.2.0/24")
	r.reconcile()
	r.undo()
	r.AddRoute("alpha", "10.244.2.0/24", "10.0.1.12")
	if result := r.undo(); len(result.Outcomes) > 0 || !r.has("route 10.244.2.0/24") {
		t.Error(outcomes(result))
	}
}

func TestUndoRestoresTheExactSpelling(t *testing.T) {
	r := start(t, testcloud.Options{})
	r.Do("PUT", "network/routers/{router:alpha}/add_extraroutes", object{"router": object{"routes": []object{
		{"destination": "10.244.9.7/24", "nexthop": "10.0.1.99"}, {"destination": "fd00:244:0:1:0::/64", "nexthop": "fd00:1::99"},
	}}})
	start := r.items()
	if result := r.reconcile(); result.Count(apply.Done) != 2 {
		t.Fatal(outcomes(result))
	}
	r.undo()
	r.wantItems("after undo", start)
}

func (r *rig) ownGroups() int {
	return len(slices.DeleteFunc(r.items(), func(item string) bool { return !strings.HasPrefix(item, "group kubectl-openstack") }))
}

// No lock reaches an apply on another machine. The lowest and the highest ID take the two ways of keepOneGroup.
func TestAGroupThatAnotherMachineCreatesAtTheSameMomentIsNotDoubled(t *testing.T) {
	for _, id := range []string{"00000000-0000-4000-8000-000000000000", "ffffffff-ffff-4fff-8fff-ffffffffffff"} {
		r := start(t, testcloud.Options{})
		r.RemoveRules("alpha-nodes", object{"remote_ip_prefix": "10.244.0.0/16"})
		creation := r.plan().Actions[0]
		twin := object{"id": id, "name": creation.Target.Name, "project_id": r.Expand("{project}"), "security_group_rules": []object{}}
		if err := json.Unmarshal(creation.Params, &twin); err != nil {
			t.Fatal(err)
		}
		r.Intercept(before(`^POST network .*/security-groups`, 1, func() { r.Put("security_groups", twin) }))
		result, _ := r.tryReconcile(t.Context())
		wantOutcomes(t, result, "another apply created the same security group")
		if r.reconcile(); r.ownGroups() != 1 {
			t.Error(r.items())
		}
	}
}

func TestAnApplyWaitsForTheControllerThatItAsked(t *testing.T) {
	for readsUntilSynced, wantWarning := range map[int]bool{3: false, 1 << 30: true} {
		r := start(t, testcloud.Options{})
		r.plan()
		r.Apply("alpha", object{"apiVersion": "v1", "kind": "Service", "metadata": object{"namespace": "default", "name": "web"}})
		first := r.planOf(verbs.Action{Verb: "service.request-sync", Target: snapshot.Ref{Kind: "Service", Namespace: "default", Name: "web"}})
		first.Actions[0].Findings = []string{"drift"}
		reads := 0
		result := r.applyPlan(first, func() *plan.Plan {
			after := r.planOf()
			if reads++; reads < readsUntilSynced {
				after.Before.Findings = []policy.Finding{{Fingerprint: "drift"}}
			}
			return after
		})
		if warned := len(result.After.Warnings) > 0; warned != wantWarning || !wantWarning && reads != readsUntilSynced || len(r.Writes()) != 1 {
			t.Errorf("%d reads, warnings %v, writes %v", reads, result.After.Warnings, r.Writes())
		}
	}
}
