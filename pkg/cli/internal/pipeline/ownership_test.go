package pipeline_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

var (
	randomProjects = flag.Uint64("projects", 60, "how many random projects to try")
	firstSeed      = flag.Uint64("first-seed", 0, "the seed of the first random project")
)

// In each project, one cluster runs reconcile, or has cleanup run on it if it is deleted.
// Then its operator makes one mistake, a rule asks for every verb on every resource, and audit's commands are run. Every gate is open throughout.
func TestRandomProjectsLoseOnlyTheirLeftovers(t *testing.T) {
	// Leaving out the rules that neither remove nor tag keeps the test quick.
	on := config.Rule{Enabled: new(true), Fix: new(true)}
	runner := pipeline.NewRunner(pipeline.Options{Config: &config.Config{Rules: map[string]config.Rule{
		"*/*": {Enabled: new(false)}, "loadbalancers/orphaned": on, "loadbalancers/untagged": on, "loadbalancers/dangling-id": on,
		"leftovers/floating-ip": on, "leftovers/security-group": on, "leftovers/port": on, "leftovers/volume": on, "routes/stale-route": on,
	}}})
	greedy := pipeline.NewRunner(pipeline.Options{Policies: []string{greedyPolicy}, Config: &config.Config{Rules: map[string]config.Rule{
		"*/*": {Enabled: new(false)}, "careless/greedy": on,
	}}})
	done := map[string]int{}
	for n := range *randomProjects {
		p := newProject(*firstSeed + n)
		run := trial{T: t, project: p, runner: runner, done: done, label: fmt.Sprint("seed ", *firstSeed+n)}
		run.cluster, run.namesPeers = p.tenants[p.IntN(len(p.tenants))], p.chance(30)
		if run.cluster.alive {
			run.reconcile()
		} else {
			run.cleanup()
		}
		run.makeMistake()
		run.beGreedy(greedy)
		run.followAudit()
	}
	t.Log(done)
	// The fewest of each in 100 projects.
	for what, least := range map[string]uint64{
		"reconcile loadbalancer.add-tag": 15, "reconcile loadbalancer.delete": 5, "reconcile floating-ip.delete": 2,
		"reconcile security-group.delete": 3, "reconcile volume.delete": 2, "reconcile router.remove-route": 15,
		"cleanup loadbalancer.delete": 20, "cleanup floating-ip.delete": 10, "cleanup security-group.delete": 10,
		"cleanup volume.delete": 2, "cleanup router.remove-route": 30, "refused after a mistake": 8, "held after a mistake": 10,
		"audit dead": 20, "audit loadbalancer.delete": 20, "greedy held": 1000, "greedy port.add-address-pair": 30, "greedy loadbalancer.delete": 5,
	} {
		if uint64(done[what])*100 < least**randomProjects { //nolint:gosec // a count is not negative
			t.Errorf("%q happened %d times, which proves little", what, done[what])
		}
	}
}

type trial struct {
	*testing.T
	*project
	runner     *pipeline.Runner
	cluster    *tenant
	namesPeers bool
	done       map[string]int
	label      string
	// mistake is empty in a run that is made correctly.
	mistake string
}

var everyGate = pipeline.RepairOptions{Plan: plan.Options{Allow: verbs.Gates, MaxDeletes: 1000}}

// peers always has a hibernated cluster of the given name. Nothing in OpenStack tells it from a deleted one.
func (r trial) peers(name string, self *tenant) []*tenant {
	return slices.DeleteFunc(slices.Clone(r.tenants), func(other *tenant) bool {
		needed := other.hibernated && other.name == name
		return other == self || !other.alive || !needed && (!r.namesPeers || other == r.cluster)
	})
}

func (t *tenant) facts() config.Cluster {
	return config.Cluster{Name: t.name, CSIClusterID: t.csiID, CIDRs: []string{t.podRange}}
}

func (r trial) liveTarget() pipeline.Target {
	return pipeline.Target{Snapshot: r.seenFrom(r.cluster, r.peers(r.cluster.name, r.cluster)), Grace: 15 * time.Minute, Facts: r.cluster.facts()}
}

func (r trial) reconcile() {
	repair, err := r.runner.Reconcile(r.Context(), r.liveTarget(), everyGate)
	if err != nil {
		r.Fatal(r.label, err)
	}
	r.judge(repair.Plan, r.cluster.running() && r.cluster.controller)
}

// clean runs cleanup. A hibernated cluster is named with --context.
func (r trial) clean(facts config.Cluster, deleted pipeline.DeletedCluster) *pipeline.Repair {
	target := pipeline.Target{Snapshot: r.seenFrom(nil, r.peers(facts.Name, nil)), Grace: 15 * time.Minute, Facts: facts}
	if r.cluster.hibernated && facts.Name == r.cluster.name {
		target.Connect.Kube = &genericclioptions.ConfigFlags{Context: &r.cluster.uid}
	}
	repair, err := r.runner.Cleanup(r.Context(), target, deleted, everyGate)
	if err != nil {
		r.Fatal(r.label, err)
	}
	return repair
}

func (r trial) cleanup() {
	deleted := pipeline.DeletedCluster{Network: r.cluster.network}
	if r.chance(60) {
		deleted.UID = r.cluster.uid
	}
	repair := r.clean(r.cluster.facts(), deleted)
	if repair.Refusal == "" {
		// While a resource with its name is younger than the grace period, the cluster is not known to be deleted.
		starting := slices.ContainsFunc(r.tenants, func(other *tenant) bool { return other.starting && other.name == r.cluster.name })
		r.judge(repair.Plan, !starting && (deleted.UID != "" || !r.cluster.tags))
		return
	}
	hasRivalName := slices.ContainsFunc(r.tenants, func(other *tenant) bool { return other.alive && other.name == r.cluster.name })
	// A hibernated peer whose Service has no annotation yet may be the cluster itself.
	mayBePeer := slices.ContainsFunc(r.peers(r.cluster.name, nil), func(peer *tenant) bool { return peer.hibernated && peer.searching })
	if r.alone() && !hasRivalName && !mayBePeer {
		r.Errorf("%s: a deleted cluster with a name and a network of its own is refused: %s", r.label, repair.Refusal)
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

// judge holds a plan against the truth. If thorough, what is plainly garbage must be in it.
func (r trial) judge(built *plan.Plan, thorough bool) {
	planned := map[string]bool{}
	for _, step := range built.Actions {
		if problem := r.harm(step); problem != "" {
			r.Errorf("%s %s: %s plans %s, which %s: %s", r.label, r.mistake, built.Command, step.Verb, problem, step.Why)
		}
		if r.mistake == "" {
			r.done[built.Command+" "+step.Verb]++
		}
		planned[step.Target.ID] = planned[step.Target.ID] || strings.HasSuffix(step.Verb, ".delete")
	}
	// A leftover that is not proven to be ours has a finding and no action.
	if r.mistake != "" && (len(built.Held) > 0 || slices.ContainsFunc(built.Remaining, staysForLackOfProof)) {
		r.done["held after a mistake"]++
	}
	// A peer's Service that has no annotation yet may be about to use anything of its name.
	thorough = thorough && r.alone() && !slices.ContainsFunc(r.peers(r.cluster.name, r.cluster), func(peer *tenant) bool { return peer.searching })
	// An Ingress finds its load balancer by name, and its controller's cluster name is not known. So a peer's Ingress may be using one.
	peerHasIngress := slices.ContainsFunc(r.peers(r.cluster.name, r.cluster), func(peer *tenant) bool {
		return len(peer.ingress) > 0
	})
	for id, known := range r.truths {
		if known.story == "ingress" && peerHasIngress {
			continue
		}
		if thorough && known.garbage && known.plain && known.owners[0] == r.cluster && !planned[id] {
			r.Errorf("%s: %s misses %s, which is %+v; skipped: %v; held: %v", r.label, built.Command, id, known, built.Skipped, built.Held)
		}
	}
}

func staysForLackOfProof(finding policy.Finding) bool {
	return strings.HasPrefix(finding.Advice, "It stays")
}

// harm says what is wrong with a step, and is empty for a harmless one.
func (r trial) harm(step plan.Step) string {
	var params struct{ ID, Destination string }
	_ = json.Unmarshal(step.Params, &params)
	known := r.truths[step.Target.ID+params.Destination]
	switch step.Verb {
	case "service.remove-annotation":
		return "cuts a Service from a load balancer that exists"
	case "loadbalancer.add-tag":
		if !slices.Contains(known.owners, r.cluster) || slices.ContainsFunc(known.owners, func(owner *tenant) bool { return owner != r.cluster && owner.alive }) {
			return "tags another cluster's, " + known.story
		}
		return ""
	case "port.remove-security-group":
		if !slices.Contains(r.cluster.nodePorts, step.Target.ID) {
			return "changes another cluster's port"
		}
		known = r.truths[params.ID]
	}
	switch {
	case known == nil || !known.garbage:
		return fmt.Sprintf("is in use: %+v", known)
	case r.mistake == "" && params.Destination == "" && !r.inherits(known):
		return fmt.Sprintf("is another cluster's leftover: %+v", known)
	}
	return ""
}

// A cluster is its name and its network, so an unused and unmarked leftover with both is as good as its own.
func (r trial) inherits(known *truth) bool {
	return slices.ContainsFunc(known.owners, func(owner *tenant) bool {
		return owner == r.cluster || known.anonymous && owner.name == r.cluster.name && owner.network == r.cluster.network
	})
}
