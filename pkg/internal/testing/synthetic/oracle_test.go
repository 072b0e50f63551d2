package synthetic_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// The rules judge classes of ports and merged ranges. The oracle in this file tries single packets between every two nodes.

var seeds = flag.Uint64("seeds", 12, "how many random sets of security groups the oracle judges")

// Random rules start and end at these ports, or next to them, so that they stand for all.
var (
	spans       = [][2]int{{1, 65535}, {1, 65535}, {1, 2379}, {2380, 10250}, {10251, 65535}, {6443, 6443}, {1, 40000}, {32768, 60999}}
	samplePorts = []int{1, 2379, 2380, 6442, 6443, 6444, 10250, 10251, 32767, 32768, 40000, 40001, 60999, 61000, 65535}
)

type host struct {
	name         string
	controlPlane bool
	port         shapes.Port
}

func (h *host) address(family int) netip.Addr {
	return netip.MustParseAddr(h.port.FixedIPs[family].IPAddress)
}

func (h *host) podRange(family int) netip.Prefix {
	return netip.MustParsePrefix(h.port.AllowedAddressPairs[family].IPAddress)
}

// podHalves are the smallest parts of a pod range that a random rule names.
func (h *host) podHalves(family int) [2]netip.Prefix {
	whole := h.podRange(family)
	upper := whole.Addr().AsSlice()
	upper[whole.Bits()/8] |= 0x80
	start, _ := netip.AddrFromSlice(upper)
	return [2]netip.Prefix{netip.PrefixFrom(whole.Addr(), whole.Bits()+1), netip.PrefixFrom(start, whole.Bits()+1)}
}

type world struct {
	hosts     []*host
	groups    map[string]*shapes.SecurityGroup
	stateless bool
	firewall  string
}

// packet is as one port sees it.
type packet struct {
	direction, protocol string
	peer                netip.Addr
	port                int
}

func (w *world) passes(at *host, p packet) bool {
	if !*at.port.PortSecurityEnabled {
		return true
	}
	for _, id := range at.port.SecurityGroups {
		for _, rule := range w.groups[id].SecurityGroupRules {
			if rule.Direction == p.direction && (rule.Ethertype == "IPv4") == p.peer.Is4() &&
				(rule.Protocol == nil || *rule.Protocol == p.protocol || *rule.Protocol == map[string]string{"tcp": "6", "udp": "17"}[p.protocol]) &&
				(rule.PortRangeMin == nil || *rule.PortRangeMin <= p.port && p.port <= *rule.PortRangeMax) && w.names(rule, p.peer) {
				return true
			}
		}
	}
	return false
}

func (w *world) names(rule shapes.SecurityGroupRule, peer netip.Addr) bool {
	if rule.RemoteGroupID == nil {
		return rule.RemoteIPPrefix == nil || netip.MustParsePrefix(*rule.RemoteIPPrefix).Contains(peer)
	}
	for _, member := range w.hosts {
		for family := range 2 {
			if slices.Contains(member.port.SecurityGroups, *rule.RemoteGroupID) &&
				(member.address(family) == peer || w.firewall != "ovn" && member.podRange(family).Contains(peer)) {
				return true
			}
		}
	}
	return false
}

// blocked lists where each rule must find an error.
func (w *world) blocked() map[string]bool {
	found := map[string]bool{}
	for _, here := range w.hosts {
		for _, there := range w.hosts {
			if here != there {
				w.tryPodTraffic(here, there, found)
				w.tryNodeTraffic(here, there, found)
			}
		}
	}
	return found
}

func (w *world) tryPodTraffic(here, there *host, found map[string]bool) {
	for family := range 2 {
		halves := there.podHalves(family)
		for _, peer := range []netip.Addr{there.address(family), halves[0].Addr(), halves[1].Addr()} {
			for _, kind := range []packet{{"ingress", "tcp", peer, 0}, {"ingress", "udp", peer, 0}, {"egress", "tcp", peer, 0}, {"egress", "udp", peer, 0}} {
				for _, kind.port = range samplePorts {
					if !w.passes(here, kind) {
						found[place("connectivity/pod-traffic", here.name, kind.direction, peer)] = true
					}
				}
			}
		}
	}
}

func (w *world) tryNodeTraffic(client, server *host, found map[string]bool) {
	both := client.controlPlane && server.controlPlane
	for port, needed := range map[int]bool{6443: server.controlPlane, 10250: client.controlPlane, 2379: both, 2380: both} {
		try := func(at *host, p packet) {
			if needed && !w.passes(at, p) {
				found[place("connectivity/node-traffic", at.name, p.direction, p.peer)] = true
			}
		}
		try(client, packet{"egress", "tcp", server.address(0), port})
		try(server, packet{"ingress", "tcp", client.address(0), port})
		if w.stateless && w.firewall != "openvswitch" {
			for _, ephemeral := range []int{32768, 40000, 40001, 60999} {
				try(server, packet{"egress", "tcp", client.address(0), ephemeral})
				try(client, packet{"ingress", "tcp", server.address(0), ephemeral})
			}
		}
	}
}

func place(rule, node, direction string, peer netip.Addr) string {
	return fmt.Sprintf("%s %s %s, %d-bit peer", rule, node, direction, peer.BitLen())
}

func reported(result *policy.Result) map[string]bool {
	found := map[string]bool{}
	for _, finding := range result.Findings {
		var evidence struct {
			Gaps []struct {
				Direction string
				Peers     []netip.Prefix
			}
		}
		must(0, json.Unmarshal(finding.Evidence, &evidence))
		for _, gap := range evidence.Gaps {
			if finding.Severity == policy.Error {
				found[place(finding.Rule, finding.Subject.Name, gap.Direction, gap.Peers[0].Addr())] = true
			}
		}
	}
	return found
}

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

// randomWorld gives the hosts three groups to share and one each. Some rules come as a series with holes, such as one for
// nearly every node, since chance alone would block nearly everything.
func randomWorld(random *rand.Rand, hosts []*host) *world {
	w := &world{groups: map[string]*shapes.SecurityGroup{}, stateless: random.IntN(4) == 0}
	for _, original := range hosts {
		h := *original
		h.port.PortSecurityEnabled, h.port.SecurityGroups = new(random.IntN(20) > 0), []string{}
		for id, percent := range []int{95, 85, 50, 80} {
			if *h.port.PortSecurityEnabled && random.IntN(100) < percent {
				h.port.SecurityGroups = append(h.port.SecurityGroups, []string{"a", "b", "c", h.name}[id])
			}
		}
		w.hosts = append(w.hosts, &h)
	}
	addGroup := func(id string, series int) {
		w.groups[id] = &shapes.SecurityGroup{NeutronResource: shapes.NeutronResource{ID: id, Name: id}, Stateful: new(!w.stateless)}
		for range series {
			w.groups[id].SecurityGroupRules = append(w.groups[id].SecurityGroupRules, w.randomRules(random)...)
		}
	}
	for _, id := range []string{"a", "b", "c"} {
		addGroup(id, 3)
	}
	for _, h := range w.hosts {
		addGroup(h.name, random.IntN(4))
	}
	return w
}

func (w *world) randomRules(random *rand.Rand) []shapes.SecurityGroupRule {
	family := random.IntN(2)
	var remotes []shapes.SecurityGroupRule
	add := func(prefix fmt.Stringer) {
		remotes = append(remotes, shapes.SecurityGroupRule{RemoteIPPrefix: new(prefix.String())})
	}
	switch kind := random.IntN(6); kind {
	case 0:
		remotes = append(remotes, shapes.SecurityGroupRule{})
	case 1:
		remotes = append(remotes, shapes.SecurityGroupRule{RemoteGroupID: new("a")}, shapes.SecurityGroupRule{RemoteGroupID: new(pick(random, "b", "c"))})
	case 2:
		add(must(w.hosts[0].address(family).Prefix([]int{16, 64}[family])))
		add(must(w.hosts[0].podRange(family).Addr().Prefix([]int{9, 48}[family])))
	default:
		for _, h := range w.hosts {
			add(netip.PrefixFrom(h.address(family), h.address(family).BitLen()))
			switch kind {
			case 3:
				add(h.podRange(family))
			case 4:
				add(h.podHalves(family)[0])
				add(h.podHalves(family)[1])
			}
		}
		if hole := random.IntN(2 * len(remotes)); hole < len(remotes) {
			remotes = slices.Delete(remotes, hole, hole+1)
		}
	}

	direction, protocols, span := pick(random, "ingress", "egress"), pick(random, []string{""}, []string{""}, []string{"tcp", "17"}, []string{"6"}), pick(random, spans...)
	var rules []shapes.SecurityGroupRule
	for _, rule := range remotes {
		rule.Direction, rule.Ethertype = direction, []string{"IPv4", "IPv6"}[family]
		for _, protocol := range protocols {
			if protocol != "" {
				rule.Protocol, rule.PortRangeMin, rule.PortRangeMax = &protocol, &span[0], &span[1]
			}
			rules = append(rules, rule)
		}
	}
	return rules
}

func (w *world) snapshot(base *snapshot.Snapshot) *snapshot.Snapshot {
	state := base.Clone()
	for _, h := range w.hosts {
		must(0, state.Put(snapshot.Ref{Kind: "Port", ID: h.port.ID}, must(json.Marshal(h.port))))
	}
	for id, group := range w.groups {
		must(0, state.Put(snapshot.Ref{Kind: "SecurityGroup", ID: id}, must(json.Marshal(group))))
	}
	return state
}

func eightHosts(t *testing.T) (*snapshot.Snapshot, []*host) {
	t.Helper()
	base, _ := generate(t, synthetic.Options{Nodes: 8, Layout: synthetic.SharedGroups, Health: synthetic.Healthy})
	var hosts []*host
	for _, object := range base.Items("openstack.ports") {
		var port shapes.Port
		must(0, json.Unmarshal(object, &port))
		if name, first := strings.CutSuffix(port.Name, "-0"); first {
			hosts = append(hosts, &host{name: name, controlPlane: strings.Contains(name, "control-plane"), port: port})
		}
	}
	return base, hosts
}

func TestConnectivityAgreesWithSinglePackets(t *testing.T) {
	base, hosts := eightHosts(t)
	var blocked, judged, decidedByFirewall int
	for seed := range *seeds {
		w, outcomes := randomWorld(rand.New(rand.NewPCG(seed, 0)), hosts), map[string]int{}
		for _, w.firewall = range []string{"ovn", "openvswitch", "iptables_hybrid"} {
			engine := must(must(catalog()).Engine(policy.Options{
				Rules:   []string{"connectivity/pod-traffic", "connectivity/node-traffic"},
				Cluster: map[string]policy.Fact{"firewall": {Value: must(json.Marshal(w.firewall)), Origin: "the test"}},
			}))
			result, want := must(engine.Evaluate(t.Context(), w.snapshot(base))), w.blocked()
			if diff := cmp.Diff(want, reported(result)); diff != "" || len(result.Skipped) > 0 {
				t.Errorf("seed %d on %s: skipped %v; -oracle +rules:\n%s", seed, w.firewall, result.Skipped, diff)
			}
			outcomes[w.firewall], blocked, judged = len(want), blocked+len(want), judged+6*len(hosts)
		}
		if outcomes["ovn"] != outcomes["openvswitch"] {
			decidedByFirewall++
		}
	}
	t.Logf("%d of %d blocked; the firewall mattered for %d seeds", blocked, judged, decidedByFirewall)
	if blocked < judged/5 || blocked > judged*4/5 || decidedByFirewall == 0 {
		t.Error("the random groups are too one-sided to prove much")
	}
}
