// Package synthetic makes snapshots of large clusters, for benchmarks and tests.
//
// A cluster is dual-stack, made by Cluster API, and routed natively by Cilium. Each node has two ports, and every second one a volume.
// For every five nodes there is a Service whose load balancer leads to one pool of up to 50 nodes.
package synthetic

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"text/template"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Layout is how the security groups admit pod traffic.
type Layout string

// The layouts.
const (
	SharedGroups Layout = "shared-groups"
	RulePerNode  Layout = "rule-per-node"
	GroupPerNode Layout = "group-per-node"
)

// Health is what is wrong with a cluster.
type Health string

// In FewFaults, 2% of the nodes have one of 16 faults, of which four are outages such as a stopped server.
// The last two hit every node:
// no group admits IPv6 pod addresses, or the router has lost its IPv6 routes.
const (
	Healthy     Health = "healthy"
	FewFaults   Health = "few-faults"
	AllBlocked  Health = "all-blocked"
	AllUnrouted Health = "all-unrouted"
)

// Every layout and every state of health.
var (
	Layouts = []Layout{SharedGroups, RulePerNode, GroupPerNode}
	Healths = []Health{Healthy, FewFaults, AllBlocked, AllUnrouted}
)

// MaxNodes is what the address plan has room for.
const MaxNodes = 20000

// Options describes a cluster. Equal options give equal snapshots.
type Options struct {
	Nodes  int
	Layout Layout
	Health Health
	Seed   uint64
	// Balancers is the number of load balancers. Zero means one for every five nodes.
	Balancers int
}

func (o Options) String() string { return fmt.Sprintf("%s/%s/%d", o.Layout, o.Health, o.Nodes) }

// Fault is something that was broken: the rule that must find it, and a name that its finding must show.
type Fault struct{ Rule, Name string }

// Generate returns a snapshot and the faults in it.
func Generate(options Options) (*snapshot.Snapshot, []Fault, error) {
	switch {
	case options.Nodes <= controlPlaneSize || options.Nodes > MaxNodes:
		return nil, nil, fmt.Errorf("a cluster has %d to %d nodes, not %d", controlPlaneSize+1, MaxNodes, options.Nodes)
	case !slices.Contains(Layouts, options.Layout):
		return nil, nil, fmt.Errorf("the layout %q is none of %v", options.Layout, Layouts)
	case !slices.Contains(Healths, options.Health):
		return nil, nil, fmt.Errorf("the health %q is none of %v", options.Health, Healths)
	}
	c := newCluster(options, rand.New(rand.NewPCG(options.Seed, 0))) //nolint:gosec // repeatable on purpose
	faults := c.damage(options.Health)
	state, err := c.snapshot()
	return state, faults, err
}

//go:embed *.tmpl
var templateFiles embed.FS

// writer renders objects into their lists, and keeps the first error.
type writer struct {
	templates *template.Template
	lists     map[string][]keyed
	text      bytes.Buffer
	err       error
}

type keyed struct {
	key    string
	object json.RawMessage
}

func newWriter(c *cluster) (*writer, error) {
	templates, err := template.New("").Option("missingkey=error").Funcs(template.FuncMap{
		"cluster": func() *cluster { return c },
		"uuid":    c.uuid,
		"hex":     c.hex,
		"serial":  func() int { return 1e6 + c.random.IntN(9e6) },
		"created": func() string { return c.pastTime(30*24*time.Hour, 60*24*time.Hour) },
		"updated": func() string { return c.pastTime(24*time.Hour, 30*24*time.Hour) },
		"list":    func(items ...any) []any { return items },
		"json": func(value any) (string, error) {
			text, err := json.Marshal(value)
			return string(text), err
		},
	}).ParseFS(templateFiles, "*.tmpl")
	return &writer{templates: templates, lists: map[string][]keyed{}}, err
}

// add renders the template that is named after the source. The key is what the collector sorts by.
func (w *writer) add(source, key string, data any) {
	w.text.Reset()
	var object bytes.Buffer
	if err := cmp.Or(w.templates.ExecuteTemplate(&w.text, source, data), json.Compact(&object, w.text.Bytes())); err != nil {
		w.err = cmp.Or(w.err, fmt.Errorf("%s %s: %w", source, key, err))
	}
	w.lists[source] = append(w.lists[source], keyed{key, object.Bytes()})
}

var unserved = []string{
	"kubernetes.calico_ippools", "kubernetes.calico_blockaffinities", "kubernetes.calico_felixconfigurations",
	"kubernetes.calico_bgpconfigurations", "kubernetes.ciliumnodes", "kubernetes.openshift_machines",
}

func (c *cluster) snapshot() (*snapshot.Snapshot, error) {
	w, err := newWriter(c)
	if err != nil {
		return nil, err
	}
	c.writeShared(w)
	for _, node := range c.Nodes {
		node.write(w)
	}
	for _, balancer := range c.Balancers {
		balancer.write(w)
	}

	state := snapshot.New(takenAt)
	state.Cluster = snapshot.Cluster{UID: c.UID, Context: "prod"}
	state.Cloud = snapshot.Cloud{ProjectID: c.Project, ProjectName: "prod", Region: "RegionOne"}
	state.Lookups = append(state.Lookups, c.lookups...)
	for _, collection := range shapes.Collections {
		if slices.Contains(unserved, collection.Source) {
			state.SetMissing(collection.Source, snapshot.Absent, "the cluster does not serve this kind")
			continue
		}
		list := w.lists[collection.Source]
		slices.SortFunc(list, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
		objects := make([]json.RawMessage, len(list))
		for i, entry := range list {
			objects[i] = entry.object
		}
		state.Set(collection.Source, objects)
	}
	return state, w.err
}

func (c *cluster) writeShared(w *writer) {
	for _, source := range []string{
		"kubernetes.cloud_controllers", "kubernetes.daemonsets", "kubernetes.cni_configmaps",
		"kubernetes.clusters", "kubernetes.openstackclusters", "openstack.routers",
	} {
		w.add(source, "", c)
	}
	for _, network := range []*network{c.Main, c.Storage, c.Public} {
		w.add("openstack.networks", network.ID, network)
		for _, subnet := range network.Subnets {
			w.add("openstack.subnets", subnet.ID, subnet)
		}
	}
	for _, port := range c.servicePorts {
		w.add("openstack.ports", port.ID, port)
	}
	for _, group := range c.groups {
		w.add("openstack.security_groups", group.ID, group)
	}
	for _, resource := range []string{"floatingip", "port", "security_group", "security_group_rule"} {
		w.add("openstack.network_quotas", resource, c.quota(resource))
	}
	w.add("openstack.compute_quotas", "instances", c.quota("instances"))
}

func (n *node) write(w *writer) {
	for _, source := range []string{"nodes", "machines", "openstackmachines", "openstackservers"} {
		w.add("kubernetes."+source, n.Name, n)
	}
	if n.deleted {
		return
	}
	w.add("openstack.servers", n.ServerID, n)
	for _, port := range n.Ports() {
		w.add("openstack.ports", port.ID, port)
	}
	if volume := n.Volume; volume != nil {
		w.add("kubernetes.persistentvolumes", volume.Name, volume)
		w.add("kubernetes.volumeattachments", volume.AttachmentName, volume)
		w.add("openstack.volumes", volume.ID, volume)
	}
}

func (b *balancer) write(w *writer) {
	if !b.orphaned {
		w.add("kubernetes.services", b.Namespace+" "+b.Service, b)
	}
	w.add("openstack.loadbalancers", b.ID, b)
	w.add("openstack.listeners", b.ListenerID, b)
	w.add("openstack.pools", b.PoolID, b)
	w.add("openstack.healthmonitors", b.MonitorID, b)
	w.add("openstack.floatingips", b.FloatingID, b)
	w.add("openstack.ports", b.VIP.ID, b.VIP)
	for _, member := range b.Members {
		w.add("openstack.members", member.ID, member)
	}
}
