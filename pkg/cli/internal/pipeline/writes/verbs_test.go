package writes_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// planOf is a plan that no rule made.
func (r *rig) planOf(actions ...verbs.Action) *plan.Plan {
	r.t.Helper()
	var steps []plan.Step
	for _, action := range actions {
		change, err := verbs.Parse(action)
		if err != nil {
			r.t.Fatal(err)
		}
		steps = append(steps, plan.NewStep(change.ID(), change, nil))
	}
	made := plan.New("reconcile", r.connection.Cluster(), r.connection.Cloud(), time.Now(), steps, nil)
	made.Before = &policy.Result{}
	return made
}

func (r *rig) applyPlan(first *plan.Plan, replan func() *plan.Plan) *apply.Result {
	r.t.Helper()
	journal, err := apply.OpenJournal(r.journal, first.Cluster, first.Cloud)
	if err != nil {
		r.t.Fatal(err)
	}
	defer journal.Close()
	applier := r.applier(journal)
	applier.Pause = 10 * time.Millisecond
	result, err := applier.Apply(r.t.Context(), first, true, func(context.Context, *plan.Plan) (*plan.Plan, error) { return replan(), nil })
	if err != nil || result.Count(apply.Done) != len(first.Actions) {
		r.t.Fatalf("%v:\n%s", err, outcomes(result))
	}
	return result
}

func (r *rig) everything() *snapshot.Snapshot {
	r.t.Helper()
	_, err := r.connected(r.t.Context())
	if err != nil {
		r.t.Fatal(err)
	}
	state, err := r.connection.Snapshot(r.t.Context(), func() ([]string, error) { return nil, nil })
	if err != nil {
		r.t.Fatal(err)
	}
	return state
}

// proveVerbs wants the actions done in the prediction and in the cloud, and not done after an undo.
func (r *rig) proveVerbs(before *snapshot.Snapshot, actions []verbs.Action) {
	r.t.Helper()
	each := func(state *snapshot.Snapshot, visit func(verbs.Change, verbs.Object)) {
		for _, action := range actions {
			change, _ := verbs.Parse(action)
			target, err := change.Find(state)
			if err != nil || target.Gone() {
				r.t.Fatal(action.Target, " is not in the snapshot: ", err)
			}
			visit(change, target)
		}
	}
	wantDone := func(when string, state *snapshot.Snapshot, want bool) {
		each(state, func(change verbs.Change, target verbs.Object) {
			if change.Done(target) != want {
				r.t.Errorf("%s, %s is done: %t", when, change.Verb, !want)
			}
		})
	}
	wantDone("at the start", before, false)
	predicted := before.Clone()
	each(predicted, func(change verbs.Change, target verbs.Object) {
		if err := verbs.Predict(predicted, target, []verbs.Change{change}); err != nil {
			r.t.Fatal(err)
		}
	})
	wantDone("in the prediction", predicted, true)
	if result := r.applyPlan(r.planOf(actions...), func() *plan.Plan { return r.planOf() }); result.Undo.Reversible != len(actions) {
		r.t.Errorf("%+v", result.Undo)
	}
	wantDone("after the apply", r.everything(), true)
	r.undo()
	wantDone("after the undo", r.everything(), false)
}

func (r *rig) ref(kind string, fields object) snapshot.Ref {
	words := map[string]string{"SecurityGroup": "group", "VolumeSnapshot": "snapshot"}
	word, renamed := words[kind]
	if !renamed {
		word = strings.ToLower(kind)
	}
	return snapshot.Ref{Kind: kind, ID: r.Create(word, fields).Text("id")}
}

func TestAdminStateAndAttachment(t *testing.T) { enableAndAttach(start(t, testcloud.Options{})) }

func enableAndAttach(r *rig) {
	off := func(fields object) object { fields["admin_state_up"] = false; return fields }
	lb := r.ref("LoadBalancer", off(object{"provider": "amphora", "vip_subnet_id": "{subnet:alpha-v4}"}))
	listener := r.ref("Listener", off(object{"loadbalancer_id": lb.ID, "protocol": "TCP", "protocol_port": 80}))
	pool := r.ref("Pool", off(object{"listener_id": listener.ID, "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN"}))
	member := r.Do("POST", "load-balancer/pools/"+pool.ID+"/members", object{"member": off(object{"address": "10.0.1.11", "protocol_port": 80})})
	port := r.ref("Port", off(object{"network_id": "{network:alpha}"}))
	actions := []verbs.Action{{
		Verb: "floating-ip.attach", Target: r.ref("FloatingIP", object{"floating_network_id": "{network:public}"}),
		Params: json.RawMessage(fmt.Sprintf(`{"port_id": %q}`, port.ID)),
	}}
	for _, target := range []snapshot.Ref{{Kind: "Member", ID: member.Text("member.id")}, pool, listener, lb, port, r.ref("Router", off(object{}))} {
		actions = append(actions, verbs.Action{Verb: strings.ToLower(target.Kind) + ".enable", Target: target})
	}
	state := r.everything()
	checked, err := verbs.Check(actions, state)
	if err != nil {
		r.t.Fatal(err)
	}
	r.proveVerbs(state, checked)
}

func TestEveryKindTakesAMark(t *testing.T) { markEveryKind(start(t, testcloud.Options{})) }

func markEveryKind(r *rig) {
	volume := r.ref("Volume", object{"size": 1, "metadata": object{"kept": "yes"}})
	var actions []verbs.Action
	for _, target := range []snapshot.Ref{
		r.ref("LoadBalancer", object{"provider": "ovn", "vip_subnet_id": "{subnet:alpha-v4}", "tags": []string{"kept"}}),
		r.ref("FloatingIP", object{"floating_network_id": "{network:public}"}), r.ref("Port", object{"network_id": "{network:alpha}"}),
		r.ref("SecurityGroup", object{"name": "marked"}), volume, r.ref("VolumeSnapshot", object{"volume_id": volume.ID}),
	} {
		actions = append(actions, verbs.Marker("alpha").Mark(target))
	}
	r.proveVerbs(r.everything(), actions)
	state := r.everything()
	for _, target := range []snapshot.Ref{actions[0].Target, volume} {
		if raw, _ := state.Find(target); !strings.Contains(string(raw), `"kept"`) {
			r.t.Errorf("%s lost what it had: %s", target, raw)
		}
	}
}
