package probe

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// listenerPort is no well-known port, and is below the ranges of node ports and of ephemeral ports.
const listenerPort = 18080

// connection is a result in the making.
type connection struct {
	snapshot.Probe
	// argument tells client.sh what to try, and is empty if nothing can be tried.
	argument string
}

func familyOf(address netip.Addr) int {
	if address.Is4() {
		return 4
	}
	return 6
}

// byFamily keeps the first address of each family. Loopback, link-local and multicast addresses are never targets.
func byFamily(texts ...string) map[int]netip.Addr {
	addresses := map[int]netip.Addr{}
	for _, text := range slices.Backward(texts) {
		if address, err := netip.ParseAddr(text); err == nil && address.IsGlobalUnicast() && address.Zone() == "" {
			addresses[familyOf(address.Unmap())] = address.Unmap()
		}
	}
	return addresses
}

// add has the node try a port at each address for whose family its pods have one too.
func (m *member) add(probe snapshot.Probe, addresses map[int]netip.Addr, method string, more ...string) {
	for _, family := range []int{4, 6} {
		source, target := m.addresses[family], addresses[family]
		if source.IsValid() && target.IsValid() {
			probe.From, probe.Source, probe.Family, probe.Address, probe.Status = m.Name, source.String(), family, target.String(), snapshot.ProbeUnknown
			argument := strings.Join(append([]string{method, probe.Address, fmt.Sprint(probe.Port)}, more...), " ")
			m.connections = append(m.connections, &connection{probe, argument})
		}
	}
}

// cannot records a connection that there is no way to try.
func (m *member) cannot(probe snapshot.Probe, reason string) {
	probe.From, probe.Status, probe.Detail = m.Name, snapshot.ProbeUnknown, reason
	m.connections = append(m.connections, &connection{Probe: probe})
}

// plan chooses the connections of the members whose listeners run.
func (w *wave) plan(ring []*member) {
	for i, m := range ring {
		m.addPod(m)
		for _, peer := range peers(i, len(ring)) {
			m.addPod(ring[peer])
		}
		m.addAPIAndDNS(w.targets.API)
	}
	for i, m := range ring {
		// Two senders tell a fault of the receiver from one of their own.
		senders := slices.Compact([]*member{ring[(i+1)%len(ring)], ring[(i+len(ring)-1)%len(ring)]})
		for _, port := range w.targets.share(w.before+i, w.all-len(w.members)+len(ring)) {
			m.addService(port, senders)
		}
	}
}

func (m *member) addPod(peer *member) {
	probe := snapshot.Probe{Kind: snapshot.ProbePod, To: peer.Name, Port: listenerPort}
	m.add(probe, peer.addresses, "pod", peer.listener)
	for family := range peer.addresses {
		if probe.Family = family; !m.addresses[family].IsValid() {
			m.cannot(probe, fmt.Sprintf("the pod has no IPv%d address, although pods on other nodes have one", family))
		}
	}
}

func (m *member) addAPIAndDNS(api []Endpoint) {
	before := len(m.connections)
	for _, endpoint := range api {
		m.add(snapshot.Probe{Kind: snapshot.ProbeAPI, Port: endpoint.Port}, byFamily(endpoint.Address), "tcp")
	}
	if len(m.connections) == before {
		for _, kind := range []snapshot.ProbeKind{snapshot.ProbeAPI, snapshot.ProbeDNS} {
			m.cannot(snapshot.Probe{Kind: kind}, "no address of Service default/kubernetes is known")
		}
		return
	}
	// The name server is the pod's own, and the address is the answer that it must give.
	first := m.connections[before]
	dns := snapshot.Probe{Kind: snapshot.ProbeDNS, From: m.Name, Source: first.Source, Family: first.Family, Port: 53, Status: snapshot.ProbeUnknown}
	m.connections = append(m.connections, &connection{dns, "dns " + first.Address + " 53"})
}

func (m *member) addService(port ServicePort, senders []*member) {
	for _, endpoint := range port.Endpoints {
		m.add(snapshot.Probe{Kind: snapshot.ProbeService, Service: port.Service, Port: endpoint.Port}, byFamily(endpoint.Address), "tcp")
	}
	if port.NodePort == 0 {
		return
	}
	if port.Local {
		senders = []*member{m}
	}
	probe, addresses := snapshot.Probe{Kind: snapshot.ProbeNodePort, To: m.Name, Service: port.Service, Port: port.NodePort}, map[int]netip.Addr{}
	for family, address := range byFamily(m.Addresses...) {
		if slices.Contains(port.Families, family) {
			addresses[family] = address
		}
	}
	for _, sender := range senders {
		if sender.add(probe, addresses, "tcp"); len(addresses) == 0 {
			sender.cannot(probe, "no port of the project is known to have the node's address")
		}
	}
}

// addWitnesses asks how far the packets of each failed connection between two nodes' pods get.
// The gateway lies in the pod range, so the cloud treats it as a pod, but the node answers there without forwarding.
func (w *wave) addWitnesses() {
	type witness struct {
		from, to *member
		family   int
	}
	asked := map[witness]bool{}
	for _, m := range w.members {
		for _, c := range slices.Clone(m.connections) {
			if c.Kind != snapshot.ProbePod || c.To == c.From || !c.Failed() || c.Status == snapshot.ProbeStalled {
				continue
			}
			peer := w.byName[c.To]
			only := func(address netip.Addr) map[int]netip.Addr { return map[int]netip.Addr{c.Family: address} }
			m.add(snapshot.Probe{Kind: snapshot.ProbeNode, To: peer.Name, Port: peer.KubeletPort}, only(byFamily(peer.Addresses...)[c.Family]), "tcp")
			// The node's own pod shows whether the gateway would answer at all.
			for _, sender := range []*member{m, peer} {
				if key := (witness{sender, peer, c.Family}); !asked[key] {
					asked[key] = true
					sender.add(snapshot.Probe{Kind: snapshot.ProbeGateway, To: peer.Name, Port: peer.KubeletPort}, only(peer.gateway(c.Family)), "tcp")
				}
			}
		}
	}
}

// gateway is the first address of the range in which the listener is, where most CNIs put the node itself.
func (m *member) gateway(family int) netip.Addr {
	for _, text := range m.Ranges {
		if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Contains(m.addresses[family]) {
			return byFamily(prefix.Masked().Addr().Next().String())[family]
		}
	}
	return netip.Addr{}
}

var statusOfLetter = map[rune]snapshot.ProbeStatus{
	'p': snapshot.ProbePassed, 's': snapshot.ProbeStalled, 'r': snapshot.ProbeRefused, 'l': snapshot.ProbeLost, 'u': snapshot.ProbeUnknown,
}

// parseMessage believes a termination message only if it is whole, and is the answer to these connections of this pod.
func parseMessage(message, pod string, connections int) (statuses []snapshot.ProbeStatus, ok bool) {
	words := strings.Fields(message)
	if len(words) != 3 || words[0] != pod || len(words[1]) != connections || words[2] != "end" {
		return nil, false
	}
	for _, letter := range words[1] {
		if statuses = append(statuses, statusOfLetter[letter]); statusOfLetter[letter] == "" {
			return nil, false
		}
	}
	return statuses, true
}
