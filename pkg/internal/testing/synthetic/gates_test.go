package synthetic_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// project is a random world with a database on the nodes' subnet, and perhaps a cordoned node.
type project struct {
	*world
	nodes              []*host
	database, cordoned *host
}

var strangers = []netip.Addr{netip.MustParseAddr("198.51.100.7"), netip.MustParseAddr("10.1.0.9"), netip.MustParseAddr("2001:db8::7")}

func randomProject(random *rand.Rand, hosts []*host) *project {
	p := &project{world: randomWorld(random, hosts)}
	p.nodes, p.firewall = p.hosts, pick(random, "ovn", "openvswitch", "iptables_hybrid")
	if random.IntN(4) > 0 {
		// A group of a node's own makes every lack look deliberate, and then little is planned.
		for _, h := range p.nodes {
			h.port.SecurityGroups = slices.DeleteFunc(h.port.SecurityGroups, func(id string) bool { return id == h.name })
		}
	}
	if random.IntN(3) == 0 {
		p.cordoned = pick(random, p.nodes...)
	}
	p.database = &host{name: "database", port: hosts[0].port}
	port := &p.database.port
	port.ID, port.Name, port.DeviceID, port.SecurityGroups = "database", "database", "database", []string{"database"}
	port.FixedIPs = []shapes.FixedIP{{SubnetID: port.FixedIPs[0].SubnetID, IPAddress: "10.0.200.1"}, {SubnetID: port.FixedIPs[1].SubnetID, IPAddress: "fd00:1::ffff"}}
	port.AllowedAddressPairs = []shapes.AddressPair{{IPAddress: "172.17.0.0/24", MACAddress: port.MACAddress}, {IPAddress: "fd00:17::/64", MACAddress: port.MACAddress}}
	p.hosts = append(slices.Clip(p.nodes), p.database)
	p.groups["database"] = &shapes.SecurityGroup{
		NeutronResource: shapes.NeutronResource{ID: "database", Name: "database"}, Stateful: new(!p.stateless),
		SecurityGroupRules: []shapes.SecurityGroupRule{{Direction: "ingress", Ethertype: "IPv4", RemoteGroupID: new("c")}},
	}
	for _, group := range p.groups {
		group.ProjectID = port.ProjectID
		if random.IntN(4) > 0 {
			group.SecurityGroupRules = append(group.SecurityGroupRules,
				shapes.SecurityGroupRule{Direction: "egress", Ethertype: "IPv4"}, shapes.SecurityGroupRule{Direction: "egress", Ethertype: "IPv6"})
		}
	}
	return p
}

// wishes are what an organisation's careless rule asks for.
func (p *project) wishes(random *rand.Rand) (actions []verbs.Action) {
	wish := func(verb, kind, id string, params map[string]any) {
		actions = append(actions, verbs.Action{Verb: verb, Target: snapshot.Ref{Kind: kind, ID: id}, Params: must(json.Marshal(params)), Needs: []string{}})
	}
	for range 10 {
		h, other := pick(random, p.hosts...), pick(random, p.hosts...)
		wish("port.add-security-group", "Port", h.port.ID, map[string]any{"id": pick(random, "a", "b", "c", other.name)})
		wish("port.add-address-pair", "Port", h.port.ID, map[string]any{
			"ip_address": pick(random, h.podHalves(0)[1].String(), other.podRange(0).String(), other.address(0).String(), "10.0.0.0/8"),
		})
		rule := pick(random,
			map[string]any{"remote_group_id": pick(random, "a", "b", "c", other.name)},
			map[string]any{"remote_ip_prefix": pick(random, other.address(0).String()+"/32", other.podRange(0).String(), "10.0.0.0/16", "128.0.0.0/1")})
		number := pick(random, 1, 6443, 10250)
		rule["direction"], rule["protocol"], rule["port_range_min"], rule["port_range_max"] = "ingress", "tcp", number, number
		wish("security-group.add-rule", "SecurityGroup", pick(random, "a", "b", "c", h.name), rule)
	}
	return actions
}

func (p *project) snapshot(base *snapshot.Snapshot, wishes []verbs.Action) *snapshot.Snapshot {
	state := p.world.snapshot(base)
	must(0, state.Put(snapshot.Ref{Kind: "Server", ID: "database"}, json.RawMessage(`{"id": "database", "name": "database", "status": "ACTIVE"}`)))
	if p.cordoned != nil {
		ref := snapshot.Ref{Kind: "Node", Name: p.cordoned.name}
		raw, _ := state.Find(ref)
		var node map[string]any
		must(0, json.Unmarshal(raw, &node))
		node["spec"].(map[string]any)["unschedulable"] = true
		must(0, state.Put(ref, must(json.Marshal(node))))
	}
	holder := map[string]any{"metadata": map[string]any{"name": "wishes"}, "data": map[string]any{"actions": string(must(json.Marshal(wishes)))}}
	state.Set("kubernetes.cni_configmaps", append(slices.Clone(state.Items("kubernetes.cni_configmaps")), must(json.Marshal(holder))))
	return state
}

// after reads the same hosts back from a predicted snapshot.
func (p *project) after(state *snapshot.Snapshot) *world {
	w := &world{groups: map[string]*shapes.SecurityGroup{}, firewall: p.firewall}
	for _, h := range p.hosts {
		raw, _ := state.Find(snapshot.Ref{Kind: "Port", ID: h.port.ID})
		changed := &host{name: h.name}
		must(0, json.Unmarshal(raw, &changed.port))
		w.hosts = append(w.hosts, changed)
	}
	for _, raw := range state.Items("openstack.security_groups") {
		group := new(shapes.SecurityGroup)
		must(0, json.Unmarshal(raw, group))
		w.groups[group.ID] = group
	}
	return w
}

// harm names a packet that newly passes a port, or an address that a port may newly use, and that the cluster does not need.
// Its pods are routed, so its nodes and pods need everything from each other.
func (p *project) harm(after *world, declared func(*host, string) bool) (harm string, gained int) {
	peers := map[netip.Addr]bool{}
	for _, address := range strangers {
		peers[address] = false
	}
	for _, h := range p.hosts {
		for family := range 2 {
			for _, address := range []netip.Addr{h.address(family), h.podHalves(family)[0].Addr(), h.podHalves(family)[1].Addr()} {
				peers[address] = h != p.database
			}
		}
	}
	for i, h := range p.hosts {
		now, mayGain := after.hosts[i], h != p.database && h != p.cordoned
		for _, pair := range now.port.AllowedAddressPairs[len(h.port.AllowedAddressPairs):] {
			if own := h.podRange(0); !mayGain || pair.IPAddress != own.String() && pair.IPAddress != h.podHalves(0)[1].String() {
				return fmt.Sprintf("%s may use %s", h.name, pair.IPAddress), gained
			}
		}
		if added := now.port.SecurityGroups[len(h.port.SecurityGroups):]; len(added) > 0 && (!mayGain || len(h.port.SecurityGroups) == 0) {
			return fmt.Sprintf("%s gains %v", h.name, added), gained
		}
		undeclared := *now
		undeclared.port.SecurityGroups = slices.DeleteFunc(slices.Clone(now.port.SecurityGroups), func(id string) bool { return declared(h, id) })
		for peer, ours := range peers {
			for _, kind := range []packet{{"ingress", "tcp", peer, 0}, {"ingress", "udp", peer, 0}, {"egress", "tcp", peer, 0}, {"egress", "udp", peer, 0}} {
				for _, kind.port = range samplePorts {
					if p.passes(h, kind) || !after.passes(&undeclared, kind) {
						continue
					}
					if gained++; !ours || h == p.database {
						return fmt.Sprintf("%s newly passes %v", h.name, kind), gained
					}
				}
			}
		}
	}
	return "", gained
}

func TestNoPlanWithoutAGateAdmitsWhatTheClusterDoesNotNeed(t *testing.T) {
	base, hosts := eightHosts(t)
	// Without Machines no group is declared, and connectivity/sibling-group acts in place of connectivity/missing-port-group.
	bare := base.Clone()
	for _, kind := range []string{"machines", "openstackmachines", "openstackservers"} {
		bare.Set("kubernetes."+kind, []json.RawMessage{})
	}
	rules := map[string]config.Rule{"*": {Enabled: new(false)}}
	for _, name := range []string{"pod-traffic", "node-traffic", "sibling-group", "missing-port-group"} {
		rules["connectivity/"+name] = config.Rule{Enabled: new(true)}
	}
	rules["careless/wishes"] = config.Rule{Enabled: new(true)}
	compiled := must(policy.Load(&config.Config{Rules: rules}, "testdata/careless"))

	var ran, gated, gained int
	for seed := range *seeds {
		random := rand.New(rand.NewPCG(seed, 1))
		p, start := randomProject(random, hosts), pick(random, base, bare, bare)
		engine := must(compiled.Engine(policy.Options{
			Cluster: map[string]policy.Fact{"firewall": {Value: must(json.Marshal(p.firewall)), Origin: "the test"}},
		}))
		planned := must(plan.Build(t.Context(), engine, p.snapshot(start, p.wishes(random)), plan.Options{}))
		harm, more := p.harm(p.after(planned.Predicted), func(h *host, id string) bool {
			i := slices.Index(p.nodes, h)
			return start == base && i >= 0 && slices.Contains(hosts[i].port.SecurityGroups, id)
		})
		if harm != "" {
			t.Errorf("seed %d on %s: %s after %v", seed, p.firewall, harm, planned.Actions)
		}
		ran, gained = ran+len(planned.Actions), gained+more
		gated += len(slices.DeleteFunc(planned.Held, func(held plan.Held) bool { return len(held.Allow) == 0 }))
	}
	t.Logf("%d actions ran and let %d kinds of packet through; %d were gated", ran, gained, gated)
	if ran < int(*seeds) || gated < int(*seeds) || gained == 0 {
		t.Error("the plans are too one-sided to prove much")
	}
}
