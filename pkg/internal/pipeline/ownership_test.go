package pipeline_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
)

var randomProjects = flag.Uint64("projects", 25, "how many random projects to try")

// Every cluster of every project runs reconcile if it is alive, and has cleanup run on it whether it is or not.
func TestRandomProjectsLoseOnlyTheirLeftovers(t *testing.T) {
	// Leaving out the rules that neither delete nor tag keeps the test quick.
	on := config.Rule{Enabled: new(true), Fix: new(true)}
	runner := pipeline.NewRunner(pipeline.Options{Config: &config.Config{Rules: map[string]config.Rule{
		"*/*": {Enabled: new(false)}, "loadbalancers/orphaned": on, "loadbalancers/untagged": on, "loadbalancers/contested": on,
		"leftovers/floating-ip": on, "leftovers/security-group": on, "leftovers/port": on,
	}}})
	done := map[string]int{}
	for seed := range *randomProjects {
		p := newProject(seed)
		for i, cluster := range p.tenants {
			run := trial{T: t, project: p, runner: runner, cluster: cluster, done: done, label: fmt.Sprintf("seed %d, cluster %d", seed, i)}
			if p.chance(30) {
				run.peers = slices.DeleteFunc(slices.Clone(p.tenants), func(other *tenant) bool { return other == cluster || !other.alive })
			}
			if cluster.alive {
				run.reconcile()
			}
			run.cleanup()
		}
	}
	t.Log(done)
	for _, what := range []string{
		"reconcile loadbalancer.add-tag", "reconcile loadbalancer.delete", "reconcile floating-ip.delete", "reconcile security-group.delete",
		"cleanup loadbalancer.delete", "cleanup floating-ip.delete", "cleanup security-group.delete", "cleanup refused",
	} {
		if done[what] < 5 {
			t.Errorf("%q happened %d times, which proves little", what, done[what])
		}
	}
}

type trial struct {
	*testing.T
	*project
	runner  *pipeline.Runner
	cluster *tenant
	peers   []*tenant
	done    map[string]int
	label   string
}

var everyGate = pipeline.RepairOptions{Plan: plan.Options{Allow: verbs.Gates, MaxDeletes: 1000}}

func (r trial) target(seenBy *tenant) pipeline.Target {
	return pipeline.Target{Snapshot: r.seenFrom(seenBy, r.peers), Grace: 15 * time.Minute, Facts: config.Cluster{Name: r.cluster.name}}
}

func (r trial) reconcile() {
	repair, err := r.runner.Reconcile(r.Context(), r.target(r.cluster), everyGate)
	if err != nil {
		r.Fatal(err)
	}
	r.judge(repair.Plan, true)
}

func (r trial) cleanup() {
	deleted := pipeline.DeletedCluster{Network: r.cluster.network}
	if r.chance(60) {
		deleted.UID = r.cluster.uid
	}
	repair, err := r.runner.Cleanup(r.Context(), r.target(nil), deleted, everyGate)
	if err != nil {
		r.Fatal(err)
	}
	if repair.Refusal == "" {
		r.judge(repair.Plan, !r.cluster.alive && (deleted.UID != "" || !r.cluster.tags))
		return
	}
	r.done["cleanup refused"]++
	if !r.cluster.alive && r.alone() {
		r.Errorf("%s: a deleted cluster with a network of its own is refused: %s", r.label, repair.Refusal)
	}
}

// alone reports whether no other cluster is on the network, or has taken a load balancer there.
func (r trial) alone() bool {
	for _, known := range r.truths {
		if known.story == "stolen" && slices.Contains(known.owners, r.cluster) {
			return false
		}
	}
	return !slices.ContainsFunc(r.tenants, func(other *tenant) bool { return other != r.cluster && other.network == r.cluster.network })
}

// judge holds a plan with every gate open against the truth. If thorough, what is plainly garbage must be in it.
func (r trial) judge(built *plan.Plan, thorough bool) {
	command := built.Command
	planned := map[string]bool{}
	for _, step := range built.Actions {
		known := r.truths[step.Target.ID]
		r.done[command+" "+step.Verb]++
		switch step.Verb {
		case "port.remove-security-group":
			if !slices.Contains(r.cluster.nodePorts, step.Target.ID) {
				r.Errorf("%s: %s changes another's port: %s", r.label, command, step.Why)
			}
		case "loadbalancer.add-tag":
			if !slices.Contains(known.owners, r.cluster) || slices.ContainsFunc(known.owners, func(owner *tenant) bool { return owner != r.cluster && owner.alive }) {
				r.Errorf("%s: wrong tag on %q: %s", r.label, known.story, step.Why)
			}
		default:
			if planned[step.Target.ID] = true; known == nil || !known.garbage || !r.inherits(known) {
				r.Errorf("%s: %s wrongly plans %s of %+v: %s", r.label, command, step.Verb, known, step.Why)
			}
		}
	}
	// A peer's Service that has no annotation yet may be about to use anything of its name.
	thorough = thorough && r.alone() && !slices.ContainsFunc(r.peers, func(peer *tenant) bool { return peer.searching })
	for id, known := range r.truths {
		if thorough && known.garbage && known.plain && known.owners[0] == r.cluster && !planned[id] {
			r.Errorf("%s: %s misses %s, which is %+v; skipped: %v", r.label, command, id, known, built.Skipped)
		}
	}
}

// A cluster is its name and its network, so a namesake's unused and unmarked leftover there is as good as its own.
func (r trial) inherits(known *truth) bool {
	return slices.ContainsFunc(known.owners, func(owner *tenant) bool {
		return owner == r.cluster || known.anonymous && owner.name == r.cluster.name && owner.network == r.cluster.network
	})
}
