package cli

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

var randomProjects = flag.Uint64("projects", 25, "how many random projects to try")

// Every cluster of every project runs reconcile if it is alive, and has cleanup run on it whether it is or not.
func TestRandomProjectsLoseOnlyTheirLeftovers(t *testing.T) {
	// Leaving out the rules that neither delete nor tag keeps the test quick.
	on := config.Rule{Enabled: new(true), Fix: new(true)}
	catalog, err := policy.Load(&config.Config{Rules: map[string]config.Rule{
		"*/*": {Enabled: new(false)}, "loadbalancers/orphaned": on, "loadbalancers/untagged": on, "loadbalancers/contested": on,
		"leftovers/floating-ip": on, "leftovers/security-group": on, "leftovers/port": on,
	}})
	if err != nil {
		t.Fatal(err)
	}
	done := map[string]int{}
	for seed := range *randomProjects {
		p := newProject(seed)
		for i, cluster := range p.tenants {
			run := trial{T: t, project: p, catalog: catalog, cluster: cluster, done: done, label: fmt.Sprintf("seed %d, cluster %d", seed, i)}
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
	catalog *policy.Catalog
	cluster *tenant
	peers   []*tenant
	done    map[string]int
	label   string
}

func (r trial) session(options policy.Options) *session {
	a := &app{flags: sharedFlags{grace: 15 * time.Minute, cluster: config.Cluster{Name: r.cluster.name}}}
	engine, err := r.catalog.Engine(a.engineOptions(options, config.Cluster{}))
	if err != nil {
		r.Fatal(err)
	}
	return &session{app: a, engine: engine}
}

func (r trial) reconcile() {
	s := r.session(policy.Options{})
	s.state = r.seenFrom(r.cluster, r.peers)
	r.judge("reconcile", s, true)
}

func (r trial) cleanup() {
	c := &cleanup{flags: &repairFlags{ruleFlags: &ruleFlags{}}, network: r.cluster.network}
	if r.chance(60) {
		c.uid = r.cluster.uid
	}
	s := r.session(policy.Options{Cleanup: c.target})
	s.state = r.seenFrom(nil, r.peers)
	if err := c.adapt(r.Context(), s); err != nil {
		r.Fatal(err)
	}
	if c.status.Alive == "" {
		r.judge("cleanup", s, !r.cluster.alive && (c.uid != "" || !r.cluster.tags))
		return
	}
	r.done["cleanup refused"]++
	if !r.cluster.alive && r.alone() {
		r.Errorf("%s: a deleted cluster with a network of its own is refused: %s", r.label, c.status.Alive)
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
func (r trial) judge(command string, s *session, thorough bool) {
	built, err := plan.Build(r.Context(), s.engine, s.state, plan.Options{Allow: verbs.Gates, MaxDeletes: 1000})
	if err != nil {
		r.Fatal(err)
	}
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
