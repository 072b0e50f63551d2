//go:build e2e

package scenario

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/trace"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

var traceStates = flag.Int("trace-states", 2, "how many random states the trace differential tries")

const flowsPerState = 100

// onOVS says that the lab has the Open vSwitch agent, and so no router. Its nodes hand pod traffic straight to each other.
var onOVS = os.Getenv("LAB_BACKEND") == "ovs"

func canJudge(c change) bool { return !onOVS || !strings.Contains(c.aspect, "route") }

// facts are what a state can take away the evidence for, or what a member cannot see.
func facts() map[string]string {
	if onOVS {
		return map[string]string{"pod_network": "direct", "firewall": "openvswitch"}
	}
	return map[string]string{"pod_network": "routed", "firewall": "ovn"}
}

// brokenState has six changes, mostly harmful, so that about as many flows are dropped as arrive.
func brokenState(random *rand.Rand) (state []placed) {
	taken := map[string]bool{}
	for len(state) < 6 {
		p := place(random, random.IntN(len(changes)))
		if !taken[p.slot()] && canJudge(p.change()) && (!p.change().harmless || random.IntN(2) == 0) {
			taken[p.slot()] = true
			state = append(state, p)
		}
	}
	slices.SortStableFunc(state, func(a, b placed) int { return a.index - b.index })
	return state
}

// addRandomRules gives narrow rules something to decide where a change has taken the wide ones away.
func addRandomRules(w *World, random *rand.Rand) {
	var rules []object
	for i := range 8 {
		f := families[random.IntN(len(families))]
		prefix := []string{fmt.Sprintf(f.pods, 1+random.IntN(alphaNodes)), fmt.Sprintf(f.node, 1+random.IntN(alphaNodes)), ""}[random.IntN(3)]
		// The bounds differ from rule to rule, so that none is a duplicate.
		fields := rule(prefix, []string{"tcp", "17", "sctp"}[random.IntN(3)], 50+i, []int{80, gapPort - 1, gapPort}[random.IntN(3)])
		if prefix == "" {
			fields["remote_group_id"] = "{group:" + nodeGroup + "}"
		}
		fields["ethertype"], fields["security_group_id"] = f.ethertype, "{group:"+nodeGroup+"}"
		fields["direction"] = []string{"ingress", "egress"}[random.IntN(2)]
		rules = append(rules, fields)
	}
	w.Do(http.MethodPost, "network/security-group-rules", object{"security_group_rules": rules})
}

type randomFlow struct {
	Flow
	family, receiver string
}

func pickFlow(random *rand.Rand, firstHop func(string) string) randomFlow {
	f := families[random.IntN(len(families))]
	from := 1 + random.IntN(alphaNodes)
	to := (from+random.IntN(alphaNodes-1))%alphaNodes + 1
	hosts := []string{f.node, f.podHosts[0], f.podHosts[1]}
	flow := Flow{
		Sender: fmt.Sprint("alpha-", from), Protocol: []string{"tcp", "tcp", "udp", "udp", "sctp", "icmp", "47"}[random.IntN(7)],
		Source: fmt.Sprintf(hosts[random.IntN(len(hosts))], from), Destination: fmt.Sprintf(hosts[random.IntN(len(hosts))], to),
	}
	if flow.Via = firstHop(flow.Destination); onOVS {
		flow.Via = fmt.Sprintf(f.node, to)
	}
	if flow.Protocol != "icmp" && flow.Protocol != "47" {
		flow.Port = []int{53, 80, 81, gapPort, 1 + random.IntN(65535)}[random.IntN(5)]
	}
	return randomFlow{flow, f.ethertype, fmt.Sprint("alpha-", to)}
}

func (f randomFlow) port() string {
	if f.Port == 0 {
		return ""
	}
	return strconv.Itoa(f.Port)
}

func TestLabTraceDifferential(t *testing.T) {
	cfg, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	catalog, err := policy.Load(cfg)
	if err != nil {
		t.Fatal(err)
	}
	given := map[string]policy.Fact{}
	for name, value := range facts() {
		given[name] = policy.Fact{Value: []byte(strconv.Quote(value)), Origin: "the test"}
	}
	engine, err := catalog.Engine(policy.Options{Cluster: given})
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*traceStates; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) { compareTraces(t, engine, seed, counts) })
	}
	t.Log(counts)
}

// mutePorts returns the disabled ports on OVS. The agent leaves the flows that lead to such a port, and drops all that the port sends.
// So a first packet arrives, but no connection is made. Each port counts only if a packet from it is seen to be dropped.
func mutePorts(w *World) map[string]bool {
	mute := map[string]bool{}
	for n := 1; onOVS && n <= alphaNodes; n++ {
		if name := fmt.Sprint("alpha-", n); w.Find("port", name)["admin_state_up"] == false {
			node := families[0].node
			mute[name] = w.Trace(Flow{Sender: name, Source: fmt.Sprintf(node, n), Destination: fmt.Sprintf(node, n%alphaNodes+1)})[0] == ""
		}
	}
	return mute
}

func compareTraces(t *testing.T, engine *policy.Engine, seed int, counts map[string]int) {
	w, random := Lab(t), rand.New(rand.NewPCG(uint64(seed), 1))
	changed := brokenState(random)
	t.Log(changed)
	for _, p := range changed {
		p.makeIn(w)
	}
	addRandomRules(w, random)
	state, err := snapshot.Parse([]byte(w.Run("snapshot").Stdout))
	if err != nil {
		t.Fatal(err)
	}
	picked, flows := make([]randomFlow, flowsPerState), make([]Flow, flowsPerState)
	firstHop := firstHops(w)
	for i := range picked {
		picked[i] = pickFlow(random, firstHop)
		flows[i] = picked[i].Flow
	}
	mute := mutePorts(w)
	for i, receiver := range w.Trace(flows...) {
		flow, want, code := picked[i], trace.Blocked, 3
		if receiver == flow.receiver && !mute[receiver] {
			want, code = trace.Delivered, 0
		}
		question, err := trace.Parse(flow.Source, flow.Destination, flow.Protocol, flow.port())
		if err != nil {
			t.Fatal(err)
		}
		answer, err := trace.Ask(t.Context(), engine, state, question)
		if err != nil {
			t.Fatalf("%+v: %v", flow, err)
		}
		counts[flow.family+" "+string(want)]++
		// The lab follows only the first packet, so where that arrives the reply decides.
		blocked := func(hop trace.Hop) bool { return hop.Verdict == trace.Blocked }
		if want == trace.Delivered && !slices.ContainsFunc(answer.Hops, blocked) && slices.ContainsFunc(answer.Reply, blocked) {
			want, code = trace.Blocked, 3
		}
		if answer.Verdict != want {
			t.Errorf("%+v reaches %q, and the verdict is %s: %+v", flow, receiver, answer.Verdict, answer.Hops)
		}
		if i > 0 {
			continue
		}
		live := w.Run("trace", flow.Source, flow.Destination, "--protocol", flow.Protocol, "--port", flow.port(),
			"--pod-network", facts()["pod_network"], "--firewall", facts()["firewall"])
		if live.Code != code {
			t.Errorf("%+v reaches %q, and the command exits %d:\n%s%s", flow, receiver, live.Code, live.Stdout, live.Stderr)
		}
	}
}
