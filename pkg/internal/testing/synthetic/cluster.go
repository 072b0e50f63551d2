package synthetic

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const (
	controlPlaneSize = 3
	poolSize         = 50
	nodesPerBalancer = 5
)

var takenAt = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

// The types of this file are the model that the templates render, so what those read is exported.
type cluster struct {
	UID, Project, User, Image, RouterID string
	PodRanges                           [2]string
	Main, Storage, Public               *network
	ControlPlaneGroup, WorkerGroup      *group
	Routes                              []shapes.Route
	Nodes                               []*node
	Balancers                           []*balancer

	random       *rand.Rand
	groups       []*group
	servicePorts []*port
	lookups      []snapshot.Lookup
}

type network struct {
	ID, Name string
	External bool
	Subnets  []*subnet
}

type subnet struct {
	ID, Name, NetworkID string
	Version             int
	CIDR                netip.Prefix
	Gateway, last       netip.Addr
}

type port struct {
	ID, Name, MAC, Owner, Device, Description string
	Network                                   *network
	FixedIPs                                  []shapes.FixedIP
	Pairs                                     []shapes.AddressPair
	Groups                                    []*group
	Disabled                                  bool
}

type node struct {
	Name, Pool, ServerID, Zone string
	ControlPlane               bool
	Port, StoragePort          *port
	PodRanges                  [2]string
	// SpecGroups are those that the machine's spec names, beside the managed one.
	SpecGroups             []*group
	Role                   *group
	Reported, MachineShows []string
	Volume                 *volume
	// A Silent node's kubelet has stopped reporting.
	Silent, Stopped bool

	deleted bool
}

// Ports returns both ports, in the order of the spec.
func (n *node) Ports() []*port { return []*port{n.Port, n.StoragePort} }

type volume struct {
	ID, Name, AttachmentName string
	Node                     *node
	Detached                 bool
}

type balancer struct {
	ID, ListenerID, PoolID, MonitorID, FloatingID, FloatingIP string
	Namespace, Service, ServiceUID, NodePool, Status          string
	NodePort                                                  int
	VIP                                                       *port
	Members                                                   []*member
	// A Pending Service has no address, and a Detached floating IP has no port.
	Pending, Detached bool

	orphaned bool
}

// Name is the one that the cloud controller gives.
func (b *balancer) Name() string { return "kube_service_prod_" + b.Namespace + "_" + b.Service }

type member struct {
	ID       string
	Node     *node
	Balancer *balancer
}

func newCluster(options Options, random *rand.Rand) *cluster {
	c := &cluster{random: random, PodRanges: [2]string{"10.128.0.0/9", "fd00:244::/48"}}
	c.UID, c.Project, c.User, c.Image, c.RouterID = c.uuid(), c.hex(32), c.hex(32), c.uuid(), c.uuid()
	c.Main = c.newNetwork("prod", "10.0.0.0/16", "fd00:1::/64")
	c.Storage = c.newNetwork("storage", "10.1.0.0/16")
	c.Public = c.newNetwork("public", "198.18.0.0/16")
	c.Public.External = true
	for _, subnet := range c.Main.Subnets {
		c.addServicePort("network:router_interface", c.RouterID, shapes.FixedIP{SubnetID: subnet.ID, IPAddress: subnet.Gateway.String()})
	}
	c.addServicePort("network:distributed", "ovnmeta-"+c.Main.ID, c.Main.Subnets[0].allocate())

	for i := range options.Nodes {
		c.addNode(i)
	}
	c.addGroups(options.Layout)
	pools := c.pools()
	for i := range cmp.Or(options.Balancers, options.Nodes/nodesPerBalancer) {
		c.addBalancer(i, pools[i%len(pools)])
	}
	return c
}

func (c *cluster) newNetwork(name string, cidrs ...string) *network {
	made := &network{ID: c.uuid(), Name: name}
	for _, cidr := range cidrs {
		prefix, version := netip.MustParsePrefix(cidr), 6
		if prefix.Addr().Is4() {
			version = 4
		}
		gateway := prefix.Addr().Next()
		made.Subnets = append(made.Subnets, &subnet{
			ID: c.uuid(), Name: fmt.Sprintf("%s-v%d", name, version), NetworkID: made.ID,
			Version: version, CIDR: prefix, Gateway: gateway, last: gateway,
		})
	}
	return made
}

// allocate leaves gaps, as a subnet has after a while, so that addresses do not merge into a few ranges.
func (s *subnet) allocate() shapes.FixedIP {
	s.last = s.last.Next().Next()
	return shapes.FixedIP{SubnetID: s.ID, IPAddress: s.last.String()}
}

func (c *cluster) newPort(on *network, name, owner, device string, addresses ...shapes.FixedIP) *port {
	mac := c.hex(6)
	return &port{
		ID: c.uuid(), Name: name, Owner: owner, Device: device, Network: on, FixedIPs: addresses,
		MAC: fmt.Sprintf("fa:16:3e:%s:%s:%s", mac[:2], mac[2:4], mac[4:]), Pairs: []shapes.AddressPair{},
	}
}

func (c *cluster) addServicePort(owner, device string, address shapes.FixedIP) {
	c.servicePorts = append(c.servicePorts, c.newPort(c.Main, "", owner, device, address))
}

func (c *cluster) addNode(i int) {
	n := &node{
		Pool: "control-plane", ControlPlane: i < controlPlaneSize, ServerID: c.uuid(), Zone: fmt.Sprintf("az%d", 1+i%3),
		PodRanges: [2]string{fmt.Sprintf("10.%d.%d.0/24", 128+(i+1)/256, (i+1)%256), fmt.Sprintf("fd00:244:0:%x::/64", i+1)},
	}
	if !n.ControlPlane {
		n.Pool = fmt.Sprintf("pool-%d", i/poolSize)
	}
	n.Name = fmt.Sprintf("prod-%s-%s%03x", n.Pool, c.hex(2), i%poolSize)
	n.Port = c.newPort(c.Main, n.Name+"-0", "compute:"+n.Zone, n.ServerID, c.Main.Subnets[0].allocate(), c.Main.Subnets[1].allocate())
	n.StoragePort = c.newPort(c.Storage, n.Name+"-1", "compute:"+n.Zone, n.ServerID, c.Storage.Subnets[0].allocate())
	for family, fixed := range n.Port.FixedIPs {
		n.Reported = append(n.Reported, fixed.IPAddress)
		n.Port.Pairs = append(n.Port.Pairs, shapes.AddressPair{IPAddress: n.PodRanges[family], MACAddress: n.Port.MAC})
		c.Routes = append(c.Routes, shapes.Route{Destination: n.PodRanges[family], Nexthop: fixed.IPAddress})
	}
	for _, port := range n.Ports() {
		port.Description = "Created by cluster-api-provider-openstack cluster fleet-prod"
		for _, fixed := range port.FixedIPs {
			n.MachineShows = append(n.MachineShows, fixed.IPAddress)
		}
	}
	if i%2 == 1 {
		n.Volume = &volume{ID: c.uuid(), Name: "pvc-" + c.uuid(), AttachmentName: "csi-" + c.hex(64), Node: n}
	}
	c.Nodes = append(c.Nodes, n)
}

func (c *cluster) pools() [][]*node {
	pools := make([][]*node, (len(c.Nodes)+poolSize-1)/poolSize)
	for i, n := range c.Nodes {
		if !n.ControlPlane {
			pools[i/poolSize] = append(pools[i/poolSize], n)
		}
	}
	return pools
}

func (c *cluster) addBalancer(i int, pool []*node) {
	b := &balancer{
		ID: c.uuid(), ListenerID: c.uuid(), PoolID: c.uuid(), MonitorID: c.uuid(), FloatingID: c.uuid(),
		FloatingIP: c.Public.Subnets[0].allocate().IPAddress, Status: "ACTIVE", NodePort: 30000 + i,
		Namespace: fmt.Sprintf("team-%d", i/8), Service: fmt.Sprintf("app-%d", i), ServiceUID: c.uuid(), NodePool: pool[0].Pool,
	}
	b.VIP = c.newPort(c.Main, "octavia-lb-"+b.ID, "Octavia", "lb-"+b.ID, c.Main.Subnets[0].allocate())
	own := c.newGroup(fmt.Sprintf("lb-sg-%s-%s-%s", b.ServiceUID, b.Namespace, b.Service),
		fmt.Sprintf("Security Group for %s/%s Service LoadBalancer in cluster prod", b.Namespace, b.Service))
	own.Rules = []rule{{Protocol: "tcp", Min: b.NodePort, Max: b.NodePort, Prefix: c.Main.Subnets[0].CIDR.String()}}
	for _, n := range pool {
		b.Members = append(b.Members, &member{ID: c.uuid(), Node: n, Balancer: b})
		n.Port.Groups = append(n.Port.Groups, own)
	}
	c.Balancers = append(c.Balancers, b)
}

func (c *cluster) quota(resource string) shapes.Quota {
	return shapes.Quota{ID: resource, Limit: 20 * len(c.Nodes), Used: 2 * len(c.Nodes)}
}

func (c *cluster) hex(digits int) string {
	text := make([]byte, digits)
	for i := range text {
		text[i] = "0123456789abcdef"[c.random.IntN(16)]
	}
	return string(text)
}

func (c *cluster) uuid() string {
	return c.hex(8) + "-" + c.hex(4) + "-4" + c.hex(3) + "-a" + c.hex(3) + "-" + c.hex(12)
}

// pastTime has no zone, since each API writes that in its own way.
func (c *cluster) pastTime(newest, oldest time.Duration) string {
	return takenAt.Add(-newest - time.Duration(c.random.Int64N(int64(oldest-newest)))).Format("2006-01-02T15:04:05")
}
