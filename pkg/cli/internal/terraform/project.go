package terraform

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// project says who uses each object of a snapshot. It errs on the side of use.
type project struct {
	state *snapshot.Snapshot
	// needs maps the ID of an object to the IDs of what works for it. Every ID that the snapshot mentions is a key.
	needs map[string][]string
	// holders maps an address to the ports and floating IPs that have it.
	holders map[string][]holder
	// addresses maps the ID of a router or subnet to the addresses that it names, such as next hops and name servers.
	addresses map[string][]string
	// ours is nil if the snapshot cannot show what the cluster uses.
	ours func() map[string]string
}

type holder struct{ id, network, subnet string }

func newProject(state *snapshot.Snapshot) *project {
	p := &project{state: state, needs: map[string][]string{}, holders: map[string][]holder{}, addresses: map[string][]string{}}
	for _, collection := range shapes.Collections {
		if strings.HasPrefix(collection.Source, "openstack.") && !slices.Contains([]string{"Quota", "Flavor", "NetworkExtension"}, collection.Kind) {
			for _, object := range state.Items(collection.Source) {
				p.needs[shapes.ID(object)] = nil
			}
		}
	}
	delete(p.needs, "")
	linked := p.linkBackwards()
	for _, key := range slices.Sorted(maps.Keys(state.OpenStack)) {
		for _, object := range state.OpenStack[key] {
			id := shapes.ID(object)
			if _, isObject := p.needs[id]; isObject {
				ids, addresses := p.mentions(object)
				if p.link(id, ids...); key == "routers" || key == "subnets" {
					p.addresses[id] = addresses
				}
			}
		}
	}
	p.ours = sync.OnceValue(func() map[string]string {
		known := func(source string) bool { return state.Source(source).State.Known() }
		if !linked || len(state.Items("kubernetes.nodes")) == 0 ||
			!known("openstack.ports") || !known("openstack.servers") || !known("kubernetes.services") || !known("kubernetes.persistentvolumes") {
			return nil
		}
		return p.usedBy(state.Kubernetes, true)
	})
	return p
}

func (p *project) link(from string, to ...string) {
	p.needs[from] = append(p.needs[from], to...)
	for _, id := range to {
		if _, known := p.needs[id]; !known {
			p.needs[id] = nil
		}
	}
}

// linkBackwards adds what an object needs although only the other object names it. It reports whether all could be read.
func (p *project) linkBackwards() bool {
	ports, portsErr := snapshot.Mentioning[shapes.Port](p.state, "openstack.ports", "")
	for _, port := range ports {
		switch owner := port.DeviceOwner; {
		case strings.HasPrefix(owner, "network:floatingip") || owner == "network:router_gateway":
		case strings.HasPrefix(owner, "network:"):
			p.link(port.NetworkID, port.ID)
		case port.DeviceID != "":
			p.link(port.DeviceID, port.ID)
		}
		for _, fixed := range port.FixedIPs {
			p.holders[fixed.IPAddress] = append(p.holders[fixed.IPAddress], holder{port.ID, port.NetworkID, fixed.SubnetID})
		}
		for _, pair := range port.AllowedAddressPairs {
			address := strings.TrimSuffix(strings.TrimSuffix(pair.IPAddress, "/32"), "/128")
			p.holders[address] = append(p.holders[address], holder{id: port.ID, network: port.NetworkID})
		}
	}
	addresses, addressesErr := snapshot.Mentioning[shapes.FloatingIP](p.state, "openstack.floatingips", "")
	for _, address := range addresses {
		p.holders[address.FloatingIPAddress] = append(p.holders[address.FloatingIPAddress], holder{id: address.ID})
		// An association names the floating IP by its address.
		if p.link(address.ID, address.FloatingIPAddress); address.PortID != nil {
			p.link(*address.PortID, address.ID)
		}
	}
	balancers, balancersErr := snapshot.Mentioning[shapes.LoadBalancer](p.state, "openstack.loadbalancers", "")
	for _, lb := range balancers {
		if lb.VIPPortID != nil {
			p.link(*lb.VIPPortID, lb.ID)
		}
	}
	members, membersErr := snapshot.Mentioning[shapes.Member](p.state, "openstack.members", "")
	for _, member := range members {
		for _, port := range p.holders[member.Address] {
			if member.SubnetID == nil || *member.SubnetID == port.subnet || len(p.holders[member.Address]) == 1 {
				p.link(port.id, member.ID)
				p.link(member.ID, port.id)
			}
		}
	}
	groups, groupsErr := snapshot.Mentioning[shapes.ServerGroup](p.state, "openstack.server_groups", "")
	for _, group := range groups {
		for _, server := range group.Members {
			p.link(server, group.ID)
		}
	}
	return cmp.Or(portsErr, addressesErr, balancersErr, membersErr, groupsErr) == nil
}

// mentions returns the IDs and the project's addresses that stand anywhere in an object.
func (p *project) mentions(object json.RawMessage) (ids, addresses []string) {
	for word := range bytes.FieldsFuncSeq(object, func(r rune) bool { return strings.ContainsRune(`"/\ ,=`, r) }) {
		host, _, _ := bytes.Cut(word, []byte(":"))
		if _, held := p.holders[string(word)]; held {
			addresses = append(addresses, string(word))
		} else if _, held := p.holders[string(host)]; held && len(host) > 0 {
			addresses = append(addresses, string(host))
		} else if _, isObject := p.needs[string(word)]; isObject || len(word) == 36 && isUUID(lower(string(word))) {
			ids = append(ids, string(word), lower(string(word)))
		}
	}
	return slices.Compact(ids), addresses
}

// reach adds the objects, and all that they need, to what a user uses.
func (p *project) reach(uses map[string]string, user string, ids ...string) {
	for queue := slices.Clone(ids); len(queue) > 0; queue = queue[1:] {
		if _, seen := uses[queue[0]]; !seen {
			uses[queue[0]] = user
			queue = append(queue, p.needs[queue[0]]...)
		}
	}
}

// nodesOf returns the servers of a cluster's Nodes. For a Node that names none, it returns every port that has the Node's address.
func (p *project) nodesOf(lists map[string][]json.RawMessage) (ids []string) {
	nodes, _ := shapes.Mentioning[corev1.Node](lists["nodes"], "")
	for _, node := range nodes {
		if id := shapes.ServerID(node.Spec.ProviderID); len(p.needs[id]) > 0 && id != "" {
			ids = append(ids, id)
			continue
		}
		for _, address := range node.Status.Addresses {
			for _, port := range p.holders[address.Address] {
				ids = append(ids, port.id)
			}
		}
	}
	return ids
}

// usedBy returns what a cluster's objects lead to. With hosts, that includes a server that only an address names, such as a gateway.
func (p *project) usedBy(lists map[string][]json.RawMessage, withHosts bool) map[string]string {
	uses := map[string]string{}
	p.reach(uses, "", p.nodesOf(lists)...)
	var named []string
	for _, objects := range lists {
		for _, object := range objects {
			ids, addresses := p.mentions(object)
			p.reach(uses, "", ids...)
			named = append(named, addresses...)
		}
	}
	for id, addresses := range p.addresses {
		if _, used := uses[id]; used && withHosts {
			named = append(named, addresses...)
		}
	}
	// Clusters often use the same ranges, so an address counts only on a network in use.
	var held []string
	for _, address := range named {
		for _, holder := range p.holders[address] {
			if _, used := uses[holder.network]; used || holder.network == "" {
				held = append(held, holder.id)
			}
		}
	}
	p.reach(uses, "", held...)
	return uses
}

func (p *project) isUsed(id string) bool {
	_, used := p.ours()[id]
	return used || p.ours() == nil
}

// objectsOf returns the IDs in the snapshot that a change concerns.
func (p *project) objectsOf(change touched) []string {
	isKnown := func(id string) bool {
		_, inCloud := p.needs[id]
		_, inCluster := p.ours()[id]
		return id != "" && (inCloud || inCluster)
	}
	if isKnown(change.id) {
		change.references = append([]string{change.id}, change.gained...)
	}
	return slices.DeleteFunc(slices.Clone(change.references), func(id string) bool { return !isKnown(id) })
}

// neighbour is a peer, or else all the servers that are no known cluster's Nodes. Uses then names a server for each ID.
type neighbour struct {
	cluster string
	uses    map[string]string
}

// others leaves out the peers of a fleet's member, which are judged by themselves.
func (p *project) others(inFleet bool) (all []neighbour) {
	nodes := map[string]bool{}
	claim := func(lists map[string][]json.RawMessage) {
		for _, id := range p.nodesOf(lists) {
			nodes[id] = true
		}
	}
	claim(p.state.Kubernetes)
	for _, peer := range p.state.Peers {
		if claim(peer.Kubernetes); !inFleet {
			all = append(all, neighbour{cmp.Or(peer.Cluster.Context, peer.Cluster.UID, "a peer"), p.usedBy(peer.Kubernetes, false)})
		}
	}
	strangers := neighbour{uses: map[string]string{}}
	servers, _ := snapshot.List[snapshot.Ref](p.state, "openstack.servers")
	for _, server := range servers {
		if !nodes[server.ID] && !slices.ContainsFunc(p.needs[server.ID], func(port string) bool { return nodes[port] }) {
			p.reach(strangers.uses, cmp.Or(server.Name, server.ID), server.ID)
		}
	}
	return append(all, strangers)
}
