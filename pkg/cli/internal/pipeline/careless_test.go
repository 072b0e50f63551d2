package pipeline_test

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
)

const greedyPolicy = "testdata/greedy"

func TestTheGreedyRuleAsksForEveryVerb(t *testing.T) {
	text, err := os.ReadFile(greedyPolicy + "/greedy.rego")
	if err != nil {
		t.Fatal(err)
	}
	for _, verb := range verbs.List() {
		if !verb.Reserved && !strings.Contains(string(text), strconv.Quote(verb.Name)) {
			t.Errorf("add %s to %s", verb.Name, greedyPolicy)
		}
	}
}

// beGreedy runs a rule that asks for every verb on every resource, in a reconcile or a cleanup.
func (r trial) beGreedy(runner *pipeline.Runner) {
	r.runner, r.mistake = runner, "(greedy rule)"
	var repair *pipeline.Repair
	if r.cluster.alive {
		var err error
		if repair, err = runner.Reconcile(r.Context(), r.liveTarget(), everyGate); err != nil {
			r.Fatal(r.label, err)
		}
	} else if repair = r.clean(r.cluster.facts(), pipeline.DeletedCluster{Network: r.cluster.network}); repair.Refusal != "" {
		return
	}
	if len(repair.Plan.Skipped) > 0 {
		r.Fatal(r.label, repair.Plan.Skipped)
	}
	r.done["greedy held"] += len(repair.Plan.Held)
	for _, step := range repair.Plan.Actions {
		r.done["greedy "+step.Verb]++
		if problem := r.trespass(step); problem != "" {
			r.Errorf("%s %s: %s plans %s %s %s, which %s: %v", r.label, r.mistake, repair.Plan.Command, step.Verb, step.Target.ID, step.Params, problem, step.Proof)
		}
	}
}

// trespass says how a step deletes what is in use, or changes what a living cluster other than ours has.
func (r trial) trespass(step plan.Step) string {
	var params struct{ Destination, Nexthop, Tag string }
	_ = json.Unmarshal(step.Params, &params)
	whole := cmp.Or(r.partOf[step.Target.ID], step.Target.ID)
	known, owners := r.truths[whole], slices.Clone(r.users[whole])
	switch {
	case len(step.Proof) == 0:
		return "has no proof"
	case step.Verb == "service.remove-annotation", strings.HasPrefix(params.Tag, "kube_cluster_id_") && step.Verb == "loadbalancer.add-tag":
		return r.harm(step)
	case known != nil && known.story == "a user's port":
		// Nothing uses the port. It may be changed, and deleted on a network that has only our servers.
		if step.Deletes && (owners[0].network != r.cluster.network || slices.ContainsFunc(r.tenants, r.runsBeside)) {
			return "may be another cluster's"
		}
		return ""
	case step.Deletes && !verbs.IsNew(step.Target.ID):
		return r.harm(step)
	case step.Verb == "router.remove-route":
		// A route to a server that is gone carries nothing, and the cluster's controller adds its routes again.
		if route := r.truths[step.Target.ID+params.Destination]; route == nil || route.garbage {
			return ""
		}
		owners = r.truths[step.Target.ID+params.Destination].owners
	case step.Verb == "router.add-route" && step.Target.ID == r.cluster.router && strings.HasPrefix(params.Destination, r.cluster.podRange[:7]):
		return ""
	case known != nil && known.anonymous && r.inherits(known):
		return ""
	}
	if known != nil && len(known.owners) == 0 && step.Target.Kind != "FloatingIP" {
		// A user's load balancer is the cluster's that it leads to.
		owners = r.users[r.find("loadbalancers", whole)["vip_port_id"].(string)]
	} else if known != nil {
		owners = append(owners, known.owners...)
	}
	for _, owner := range owners {
		// A hibernated cluster that shares our network leaves no trace on the network or its router.
		unseen := owner.hibernated && owner.network == r.cluster.network && known == nil && step.Target.Kind == "Router"
		if owner != r.cluster && owner.alive && !unseen {
			return "is another cluster's"
		}
	}
	return ""
}

func (r trial) runsBeside(other *tenant) bool {
	return other != r.cluster && other.running() && other.network == r.cluster.network
}

// followAudit runs every cleanup command that audit prints. Audit reads each hibernated cluster, as it does when that is the current context.
func (r trial) followAudit() {
	r.mistake = "(audit's command)"
	peers := slices.DeleteFunc(slices.Clone(r.tenants), func(other *tenant) bool { return !other.alive || !other.hibernated && !r.namesPeers })
	target := pipeline.Target{Snapshot: r.seenFrom(nil, peers), Grace: 15 * time.Minute}
	s, err := r.runner.Open(r.Context(), target, pipeline.AuditRequest())
	if err != nil {
		r.Fatal(r.label, err)
	}
	audit, err := s.Audit(r.Context())
	if err != nil {
		r.Fatal(r.label, err)
	}
	for _, owner := range audit.Owners {
		if r.done["audit "+owner.State]++; owner.State == views.Dead {
			r.runCleanup(target, owner.Command.Arguments())
		}
	}
}

func (r trial) runCleanup(target pipeline.Target, words []string) {
	value := func(option string) string {
		if i := slices.Index(words, option); i >= 0 {
			return words[i+1]
		}
		return ""
	}
	if strings.Contains(value("--allow"), verbs.DeleteVolumes) {
		r.Errorf("%s: audit prints a command that deletes data: %v", r.label, words)
	}
	target.Facts.Name, target.Facts.CSIClusterID, target.Claims = value("--cluster-name"), value("--csi-cluster-id"), strings.Split(value("--claim"), ",")
	deleted := pipeline.DeletedCluster{Network: value("--network"), UID: value("--cluster-uid"), NetworkGone: slices.Contains(words, "--no-network")}
	repair, err := r.runner.Cleanup(r.Context(), target, deleted, everyGate)
	if err != nil || repair.Refusal != "" {
		r.Fatalf("%s: cleanup does not take audit's command %v: %v %v", r.label, words, err, repair)
	}
	for _, step := range repair.Plan.Actions {
		r.done["audit "+step.Verb]++
	}
	r.judge(repair.Plan, false)
}
