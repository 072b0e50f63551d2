package synthetic

import (
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func (c *cluster) damage(health Health) []Fault {
	var faults []Fault
	everyNode := func(rule string) {
		for _, n := range c.Nodes {
			faults = append(faults, Fault{rule, n.Name})
		}
	}
	switch health {
	case Healthy:
	case FewFaults:
		// One node in each pool, so that faults do not hide each other.
		// The step visits every fault, and gives a small cluster symptoms too.
		const step = 7
		for i, pool := range c.pools() {
			faults = append(faults, nodeFaults[i*step%len(nodeFaults)](c, pool[c.random.IntN(len(pool))]))
		}
	case AllBlocked:
		for _, group := range c.groups {
			group.Rules = slices.DeleteFunc(group.Rules, func(r rule) bool { return r.IPv6 && r.Prefix != "" })
		}
		everyNode("connectivity/pod-traffic")
	case AllUnrouted:
		c.Routes = slices.DeleteFunc(c.Routes, func(route shapes.Route) bool { return strings.Contains(route.Nexthop, ":") })
		everyNode("routes/missing-route")
	}
	return faults
}

var nodeFaults = []func(*cluster, *node) Fault{
	func(c *cluster, n *node) Fault {
		c.Routes = slices.Delete(c.Routes, c.routeTo(n), c.routeTo(n)+1)
		return Fault{"routes/missing-route", n.Name}
	},
	func(_ *cluster, n *node) Fault {
		n.Port.Groups = slices.DeleteFunc(n.Port.Groups, func(g *group) bool { return g == n.SpecGroups[0] })
		return Fault{"connectivity/missing-port-group", n.Name}
	},
	func(_ *cluster, n *node) Fault {
		n.Port.Pairs = n.Port.Pairs[1:]
		return Fault{"routes/missing-address-pair", n.Name}
	},
	func(c *cluster, n *node) Fault {
		b := c.balancerOf(n)
		b.Members = slices.DeleteFunc(b.Members, func(m *member) bool { return m.Node == n })
		return Fault{"loadbalancers/member-drift", b.Service}
	},
	func(c *cluster, n *node) Fault {
		c.Routes[c.routeTo(n)].Nexthop = c.Main.Subnets[0].allocate().IPAddress
		return Fault{"routes/wrong-next-hop", n.Name}
	},
	func(c *cluster, n *node) Fault {
		n.Volume = &volume{ID: c.uuid(), Name: "pvc-" + c.uuid(), AttachmentName: "csi-" + c.hex(64), Node: n, Detached: true}
		return Fault{"volumes/attachment-mismatch", n.Volume.Name}
	},
	func(c *cluster, n *node) Fault {
		b := c.balancerOf(n)
		b.orphaned = true
		return Fault{"loadbalancers/orphaned", b.Name()}
	},
	func(c *cluster, n *node) Fault {
		n.Reported = append(n.Reported, c.Main.Subnets[0].allocate().IPAddress)
		return Fault{"addresses/node-stale", n.Name}
	},
	func(_ *cluster, n *node) Fault {
		n.MachineShows = n.MachineShows[:1]
		return Fault{"addresses/machine-incomplete", n.Name}
	},
	func(c *cluster, n *node) Fault {
		n.deleted = true
		c.lookups = append(c.lookups, snapshot.Lookup{Kind: "Server", ID: n.ServerID, Result: "not-found"})
		return Fault{"addresses/server-gone", n.Name}
	},
	func(c *cluster, n *node) Fault {
		n.Port.Pairs = append(n.Port.Pairs, shapes.AddressPair{IPAddress: c.Nodes[0].PodRanges[0], MACAddress: n.Port.MAC})
		return Fault{"routes/stale-address-pair", n.Name}
	},
	func(c *cluster, n *node) Fault {
		b := c.balancerOf(n)
		b.Status = "ERROR"
		return Fault{"loadbalancers/stuck", b.Name()}
	},
	func(_ *cluster, n *node) Fault {
		n.Silent, n.Stopped = true, true
		return Fault{"nodes/server-not-running", n.Name}
	},
	func(_ *cluster, n *node) Fault {
		n.Silent, n.Port.Disabled = true, true
		return Fault{"nodes/port-down", n.Name}
	},
	func(c *cluster, n *node) Fault {
		b := c.balancerOf(n)
		b.Pending = true
		return Fault{"loadbalancers/no-address", b.Service}
	},
	func(c *cluster, n *node) Fault {
		b := c.balancerOf(n)
		b.Detached = true
		return Fault{"connectivity/service-path", b.Service}
	},
}

func (c *cluster) routeTo(n *node) int {
	return slices.IndexFunc(c.Routes, func(route shapes.Route) bool { return route.Destination == n.PodRanges[0] })
}

func (c *cluster) balancerOf(n *node) *balancer {
	return c.Balancers[slices.IndexFunc(c.Balancers, func(b *balancer) bool { return b.NodePool == n.Pool })]
}
