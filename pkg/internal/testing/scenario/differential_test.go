//go:build e2e

package scenario

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	stateCount = flag.Int("states", 6, "how many random states the differential test tries")
	firstSeed  = flag.Int("seed", 1, "the seed of the first state")
	alone      = flag.Bool("alone", false, "try each change by itself; the seed is its index")
	keepDir    = flag.String("keep", "", "an absolute directory to save each state's snapshot in")
)

// randomState picks up to five changes. In every third state all are harmless; in the others the
// seed walks through the harmful ones, so that a long run has each of them.
func randomState(seed int) (state []placed) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	if *alone {
		return []placed{place(random, seed%len(changes))}
	}
	var harmless, harmful []int
	for i, c := range changes {
		if c.harmless {
			harmless = append(harmless, i)
		} else {
			harmful = append(harmful, i)
		}
	}
	picks := []int{harmless[seed/3%len(harmless)]}
	if seed%3 != 0 {
		picks[0] = harmful[(seed-seed/3)%len(harmful)]
	}
	for range random.IntN(5) {
		pool := harmless
		if seed%3 == 2 && random.IntN(2) == 0 {
			pool = harmful
		}
		picks = append(picks, pool[random.IntN(len(pool))])
	}
	for _, index := range picks {
		p := place(random, index)
		if !slices.ContainsFunc(state, func(other placed) bool { return other.slot() == p.slot() }) {
			state = append(state, p)
		}
	}
	slices.SortStableFunc(state, func(a, b placed) int { return a.index - b.index })
	return state
}

// probes are pod to pod, pod to node and node to pod, between all nodes and in both families.
// They touch both halves of every pod range, both protocols, and the port that a gap leaves out.
func probes() (flows []Flow, receivers []string) {
	kinds := []struct {
		protocol       string
		port, from, to int
	}{{"tcp", 80, 0, 1}, {"udp", 53, 1, 0}, {"tcp", gapPort, 1, 1}}
	for _, f := range families {
		for from := 1; from <= alphaNodes; from++ {
			for to := 1; to <= alphaNodes; to++ {
				for _, kind := range kinds {
					source, destination := f.podHosts[kind.from], f.podHosts[kind.to]
					for _, ends := range [][2]string{{source, destination}, {source, f.node}, {f.node, destination}} {
						if from != to {
							flows = append(flows, Flow{
								Sender: fmt.Sprint("alpha-", from), Source: fmt.Sprintf(ends[0], from), Destination: fmt.Sprintf(ends[1], to),
								Protocol: kind.protocol, Port: kind.port,
							})
							receivers = append(receivers, fmt.Sprint("alpha-", to))
						}
					}
				}
			}
		}
	}
	return flows, receivers
}

type tally struct{ states, changes, traces, broken, reported, repaired, whole, quiet int }

// lost returns the probes that do not always reach their node.
func (c *tally) lost(w *World) (lost []Flow) {
	flows, receivers := probes()
	firstHop := firstHops(w)
	for i := range flows {
		flows[i].Via = firstHop(flows[i].Destination)
	}
	c.traces += len(flows)
	for i, receiver := range w.Trace(flows...) {
		if receiver != receivers[i] {
			lost = append(lost, flows[i])
		}
	}
	return lost
}

// bystanders lists the routes, pairs and rules that have nothing to do with the pod network.
func bystanders(w *World) (found []string) {
	everything := w.Get("network/routers?name=alpha").Text("routers.0.routes") + w.Get("network/ports?name=alpha-1&name=alpha-2&name=alpha-3").Text("ports")
	rules := w.Find("group", nodeGroup).Text("security_group_rules")
	for _, f := range families {
		for _, item := range []string{f.elsewhere, f.podSource.wider, f.vip} {
			found = append(found, fmt.Sprint(item, strings.Count(everything, item), strings.Contains(rules, item)))
		}
	}
	return found
}

func TestLabDifferential(t *testing.T) {
	var count tally
	// Ctrl-C ends a long run after the state in hand, so that the lab is put back.
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	defer stop()
	for seed := *firstSeed; seed < *firstSeed+*stateCount && ctx.Err() == nil; seed++ {
		// Each state takes the lab, and gives it back as it was.
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) { count.try(t, seed) })
	}
	t.Logf("%+v", count)
}

func (c *tally) try(t *testing.T, seed int) {
	w, state := Lab(t), randomState(seed)
	t.Log(state)
	harmless := true
	for _, p := range state {
		p.makeIn(w)
		harmless = harmless && p.change().harmless
	}
	c.states++
	c.changes += len(state)

	if *keepDir != "" {
		w.Run("snapshot", "--out", filepath.Join(*keepDir, fmt.Sprintf("seed-%d.json", seed)))
	}
	lost, check := c.lost(w), w.Run("check", "-o", "json")
	if len(state) == 1 && harmless != (len(lost) == 0) {
		t.Errorf("the change has harmless = %t, and %d probes are lost", harmless, len(lost))
	}
	if len(lost) == 0 {
		c.whole++
		severities := []string{"error"}
		if harmless {
			severities = append(severities, "warning")
		}
		if found := alarms(check.JSON(), severities...); len(found) > 0 || check.Code != 0 {
			t.Fatalf("false alarm: every probe arrives, and check exits %d\n%q\n%s%s", check.Code, found, check.JSON().Text("skipped"), check.Stderr)
		}
		c.quiet++
		return
	}

	c.broken++
	if check.Code != 3 {
		t.Fatalf("missed: %d probes are lost, such as %+v, and check exits %d\n%s%s", len(lost), lost[0], check.Code, check.JSON().Text("skipped"), check.Stderr)
	}
	c.reported++
	// No verb changes a subnet, so the advice is followed by hand.
	if strings.Contains(check.Stdout, "openstack subnet unset --host-route") {
		for _, f := range families {
			w.Update("subnet", f.subnet, object{"host_routes": []object{}})
		}
	}
	before := bystanders(w)
	apply := w.Run("reconcile", "--apply", "--allow", "disruptive")
	if lost = c.lost(w); len(lost) > 0 || apply.Code != 0 {
		t.Fatalf("not repaired: apply exits %d and %d probes are lost: %+v\n%s%s", apply.Code, len(lost), lost[:min(3, len(lost))], apply.Stdout, apply.Stderr)
	}
	if after := bystanders(w); !slices.Equal(before, after) {
		t.Fatalf("apply touched a bystander: %q became %q\n%s", before, after, apply.Stdout)
	}
	c.repaired++
}
