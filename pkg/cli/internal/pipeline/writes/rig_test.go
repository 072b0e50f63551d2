// Package writes_test applies real plans through the pipeline, against the in-process cloud and the lab.
package writes_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

type object = testcloud.Object

func TestMain(m *testing.M) {
	// Hundreds of short runs on a small heap would otherwise spend a fifth of their time collecting.
	debug.SetGCPercent(800)
	m.Run()
}

// podNetwork has the rules that repair routes, pairs and groups.
var podNetwork = sync.OnceValue(func() *pipeline.Runner {
	on := config.Rule{Enabled: new(true)}
	return pipeline.NewRunner(pipeline.Options{RulesOnly: true, Config: &config.Config{Rules: map[string]config.Rule{
		"*": {Enabled: new(false)}, "routes/*": on, "connectivity/pod-traffic": on,
	}}})
})

// rig runs the commands' own pipeline, in this process and with short pauses.
type rig struct {
	*testcloud.Cloud
	t       *testing.T
	runner  *pipeline.Runner
	target  pipeline.Target
	options pipeline.RepairOptions
	journal string
	// connection is used again, since handshakes are a quarter of a run.
	connection *collect.Connection
	// timeout is that of one request.
	timeout time.Duration
	// afterPlanning, if set, changes the cloud under a plan.
	afterPlanning func()
	// note, if set, is given each line of an apply's progress.
	note func(line string)
	// repair is the latest one.
	repair *pipeline.Repair
}

// start has the default grace period, since the in-process cloud's objects are a day old.
func start(t *testing.T, options testcloud.Options) *rig {
	r := newRig(t, testcloud.Start(t, options))
	r.target.NoGrace = false
	return r
}

func newRig(t *testing.T, cloud *testcloud.Cloud) *rig {
	t.Helper()
	cloud.Setenv()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	return &rig{
		Cloud: cloud, t: t, runner: podNetwork(), journal: filepath.Join(t.TempDir(), "journal.jsonl"),
		target:  pipeline.Target{NoGrace: true, Facts: config.Cluster{CIDRs: []string{"10.244.0.0/16", "fd00:244::/56"}}},
		options: pipeline.RepairOptions{Plan: plan.Options{Allow: verbs.Gates, MaxDeletes: 10, Applying: true}},
	}
}

func (r *rig) connected(ctx context.Context) (target pipeline.Target, err error) {
	if r.connection == nil {
		r.connection, err = collect.Connect(ctx, collect.Options{Limits: httpapi.Limits{Pause: time.Millisecond, RequestTimeout: r.timeout}})
	}
	target = r.target
	target.Connection = r.connection
	return target, err
}

func (r *rig) tryPlan(ctx context.Context) error {
	target, err := r.connected(ctx)
	if err == nil {
		r.repair, err = r.runner.Reconcile(ctx, target, r.options)
	}
	return err
}

func (r *rig) plan() *plan.Plan {
	r.t.Helper()
	if err := r.tryPlan(r.t.Context()); err != nil {
		r.t.Fatal(err)
	}
	return r.repair.Plan
}

func (r *rig) applier(journal *apply.Journal) *apply.Applier {
	a := apply.New(r.connection, journal)
	a.Pause, a.Note = time.Millisecond, r.note
	return a
}

func (r *rig) tryReconcile(ctx context.Context) (*apply.Result, error) {
	if err := r.tryPlan(ctx); err != nil {
		return nil, err
	}
	if r.afterPlanning != nil {
		r.afterPlanning()
	}
	journal, err := apply.OpenJournal(r.journal, r.repair.Plan.Cluster, r.repair.Plan.Cloud)
	if err != nil {
		return nil, err
	}
	defer journal.Close()
	return r.repair.Apply(ctx, r.applier(journal))
}

func (r *rig) exitsZero(result *apply.Result, err error) bool {
	return err == nil && r.repair.Verdict(result.After) == pipeline.Clean
}

func (r *rig) reconcile() *apply.Result {
	r.t.Helper()
	result, err := r.tryReconcile(r.t.Context())
	if err != nil {
		r.t.Fatal(err)
	}
	if !r.exitsZero(result, nil) {
		r.t.Fatalf("the apply did not converge:\n%s\nleft: %+v\nskipped: %v", outcomes(result), result.After.Before.Findings, result.After.Skipped)
	}
	return result
}

func (r *rig) tryUndo() (*apply.Result, error) {
	r.t.Helper()
	target, err := r.connected(r.t.Context())
	if err != nil {
		r.t.Fatal(err)
	}
	undo, err := r.runner.Undo(r.t.Context(), target, r.journal, true)
	if err != nil {
		r.t.Fatal(err)
	}
	defer undo.Journal.Close()
	return r.applier(undo.Journal).Undo(r.t.Context(), undo.Reversal)
}

func (r *rig) undo() *apply.Result {
	r.t.Helper()
	result, err := r.tryUndo()
	if err != nil {
		r.t.Fatal(err)
	}
	return result
}

func outcomes(result *apply.Result) string {
	var lines []string
	for _, outcome := range result.Outcomes {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", outcome.Status, outcome.Step, outcome.Detail), ": "))
	}
	return strings.Join(lines, "\n")
}

// items lists every route, pair, group, rule and membership of alpha by name, with repeats.
func (r *rig) items() []string {
	var items []string
	names := map[string]string{}
	for _, group := range r.List("network/security-groups") {
		name := group.Text("name")
		if names[group.Text("id")] = name; name != "alpha-nodes" && !strings.HasPrefix(name, "kubectl-openstack") && name != "theirs" {
			continue
		}
		items = append(items, "group "+name)
		for _, rule := range group.Objects("security_group_rules") {
			fields := rule.Only("direction", "ethertype", "protocol", "port_range_min", "port_range_max", "remote_ip_prefix", "remote_group_id")
			items = append(items, fmt.Sprint("rule ", name, " ", fields))
		}
	}
	for _, route := range r.Find("router", "alpha").Objects("routes") {
		items = append(items, "route "+route.Text("destination")+" "+route.Text("nexthop"))
	}
	for _, port := range r.List("network/ports?name=alpha-1&name=alpha-2&name=alpha-3") {
		for _, pair := range port.Objects("allowed_address_pairs") {
			items = append(items, "pair "+port.Text("name")+" "+pair.Text("ip_address")+" "+pair.Text("mac_address"))
		}
		for _, id := range port.Texts("security_groups") {
			items = append(items, "member "+port.Text("name")+" "+names[id])
		}
	}
	slices.Sort(items)
	return items
}

func (r *rig) wantItems(when string, want []string) {
	r.t.Helper()
	if diff := cmp.Diff(want, r.items()); diff != "" {
		r.t.Fatalf("%s (-want +got):\n%s", when, diff)
	}
}

func (r *rig) has(prefix string) bool {
	return slices.ContainsFunc(r.items(), func(item string) bool { return strings.HasPrefix(item+" ", prefix+" ") })
}

// addForeignItems adds what no repair may touch.
func (r *rig) addForeignItems() {
	r.AddRoute("alpha", "192.168.50.0/24", "10.0.1.250")
	r.AddRoute("alpha", "10.0.0.0/8", "10.0.1.251")
	r.AddPair("alpha-2", "10.0.1.200")
	r.AddPair("alpha-3", "10.0.1.201")
}

// breakEveryWay needs each kind of write that repairs a pod network.
func (r *rig) breakEveryWay() {
	r.RemoveRoute("alpha", "10.244.2.0/24")
	r.RemovePair("alpha-2", "10.244.2.0/24")
	r.AddRoute("alpha", "10.244.1.0/24", "10.0.1.99")
	r.AddPair("alpha-3", "10.244.1.0/24")
	r.RemoveRules("alpha-nodes", object{"remote_ip_prefix": "10.244.0.0/16"})
}

// breakAtRandom makes one to six different faults, in either family.
func (r *rig) breakAtRandom(random *rand.Rand) {
	var faults []func()
	for _, family := range []struct{ pods, hop string }{
		{"10.244.%d.0/24", "10.0.1.%d"}, {"fd00:244:0:%d::/64", "fd00:1::%d"},
	} {
		pods := func(n int) string { return fmt.Sprintf(family.pods, n) }
		hop := func(n int) string { return fmt.Sprintf(family.hop, 10+n) }
		for n := 1; n <= 3; n++ {
			port, other := fmt.Sprint("alpha-", n), n%3+1
			faults = append(faults,
				func() { r.RemoveRoute("alpha", pods(n)) },
				func() { r.RemovePair(port, pods(n)) },
				func() { r.AddRoute("alpha", pods(n), hop(other)) },
				func() { r.AddRoute("alpha", pods(n), hop(80)) },
				func() { r.AddRoute("alpha", pods(n+5), hop(70)) },
				func() { r.AddPair(port, pods(other)) },
			)
		}
	}
	for _, rule := range r.Find("group", "alpha-nodes").Objects("security_group_rules") {
		remove := func() { r.Do("DELETE", "network/security-group-rules/"+rule.Text("id"), nil) }
		faults = append(faults, remove)
	}
	for _, i := range random.Perm(len(faults))[:1+random.IntN(6)] {
		faults[i]()
	}
}

// findings names a result's findings, whatever their order.
func findings(all []policy.Finding) []string {
	names := []string{}
	for _, finding := range all {
		names = append(names, fmt.Sprint(finding.Severity, " ", finding.Rule, " ", finding.Subject, " ", finding.Fingerprint))
	}
	slices.Sort(names)
	return names
}
