package views

import (
	"cmp"
	"net/netip"
	"path"
	"slices"
	"strings"
)

// Node is a Node with its server, ports and Machine. Where the Nodes cannot be read, it is a server with an empty Status.
type Node struct {
	Name        string   `json:"name"`
	Status      string   `json:"status"`
	InternalIPs []string `json:"internal_ips" schema:"nullable"`
	PodRanges   []string `json:"pod_ranges" schema:"nullable"`
	ServerID    *string  `json:"server_id"`
	ServerName  *string  `json:"server_name"`
	// ServerStatus is Nova's, or "gone".
	ServerStatus   *string  `json:"server_status"`
	NetworkID      *string  `json:"network_id"`
	Ports          []string `json:"ports" schema:"nullable"`
	SecurityGroups []string `json:"security_groups" schema:"nullable"`
	Machine        *string  `json:"machine"`
	// JoinedBy says how the Node's server was found: by "providerID", "system UUID" or "name and address".
	// It is empty for a Node that is not joined to a server.
	JoinedBy  *string `json:"joined_by"`
	Installer *string `json:"installer"`
	Judged
}

// Nodes is the view of `get nodes`.
var Nodes = View[Node]{
	kind: "NodeTable", name: "nodes", judged: (*Node).judged,
	parts:   []string{"kubernetes", "ranges", "server", "ports", "groups", "machine", "requests", "installer", "without_cluster"},
	shownIn: "nodes",
	names:   func(node Node) []string { return []string{node.Name, Text(node.ServerID), Text(node.ServerName)} },
}

// LoadBalancer is a load balancer with its Services, or a Service that has none.
type LoadBalancer struct {
	ID                 *string  `json:"id"`
	Name               *string  `json:"name"`
	Services           []string `json:"services" schema:"nullable"`
	Provider           *string  `json:"provider"`
	ProvisioningStatus *string  `json:"provisioning_status"`
	OperatingStatus    *string  `json:"operating_status"`
	NetworkID          *string  `json:"network_id"`
	VIPAddress         *string  `json:"vip_address"`
	FloatingIPs        []string `json:"floating_ips" schema:"nullable"`
	Ports              []string `json:"ports" schema:"nullable"`
	// Members counts distinct addresses, and MembersOnNodes those that are this cluster's nodes.
	Members        *int `json:"members"`
	MembersOnNodes *int `json:"members_on_nodes"`
	// Owner is ours, contested, foreign or unknown.
	Owner    *string   `json:"owner"`
	Evidence *Evidence `json:"evidence"`
	Judged
}

// Evidence is why a load balancer has its owner.
type Evidence struct {
	For     []string `json:"for"`
	Against []string `json:"against"`
	Doubts  []string `json:"doubts"`
}

// LoadBalancers is the view of `get loadbalancers`.
var LoadBalancers = View[LoadBalancer]{
	kind: "LoadBalancerTable", name: "loadbalancers", judged: (*LoadBalancer).judged,
	parts:   []string{"octavia", "floating", "users", "listeners", "backends", "owner", "unserved"},
	shownIn: "loadbalancers",
	names: func(lb LoadBalancer) []string {
		return slices.Concat(withBareNames(lb.Services), []string{Text(lb.Name), Text(lb.ID), Text(lb.VIPAddress)}, lb.FloatingIPs)
	},
	users: func(lb LoadBalancer) []string { return lb.Services },
	inProject: func(lb LoadBalancer) (string, bool) {
		return Text(lb.ID), len(lb.Services) > 0 || Text(lb.Owner) == "ours"
	},
	compare: func(a, b LoadBalancer) int {
		return cmp.Or(compareOwners(a.Owner, b.Owner), strings.Compare(Text(a.Name), Text(b.Name)))
	},
}

// Volume is a Cinder volume with its PersistentVolumes, or only one of the two, or a claim that has neither.
type Volume struct {
	ID                string   `json:"id"`
	Name              *string  `json:"name"`
	PersistentVolumes []string `json:"persistent_volumes" schema:"nullable"`
	Claims            []string `json:"claims" schema:"nullable"`
	// Status is Cinder's, or "gone".
	Status               *string  `json:"status"`
	SizeGiB              *int     `json:"size_gib"`
	AttachedInKubernetes []string `json:"attached_in_kubernetes" schema:"nullable"`
	AttachedInNova       []string `json:"attached_in_nova" schema:"nullable"`
	AttachedInCinder     []string `json:"attached_in_cinder" schema:"nullable"`
	// Owner is ours, contested, foreign or unknown.
	Owner *string `json:"owner"`
	Judged
}

// Label is the name of the PersistentVolume, or else the volume's name or ID.
func (v Volume) Label() string {
	return cmp.Or(strings.Join(v.PersistentVolumes, ","), Text(v.Name), v.ID, strings.Join(v.Claims, ","))
}

// Volumes is the view of `get volumes`.
var Volumes = View[Volume]{
	kind: "VolumeTable", name: "volumes", judged: (*Volume).judged,
	parts:   []string{"cinder", "kubernetes", "owner", "in_kubernetes", "in_nova", "in_cinder", "pending"},
	shownIn: "volumes",
	names: func(v Volume) []string {
		return slices.Concat(v.PersistentVolumes, []string{v.ID, Text(v.Name)}, withBareNames(v.Claims))
	},
	users:     func(v Volume) []string { return v.Claims },
	inProject: func(v Volume) (string, bool) { return v.ID, len(v.PersistentVolumes) > 0 || Text(v.Owner) == "ours" },
	compare: func(a, b Volume) int {
		return cmp.Or(compareOwners(a.Owner, b.Owner), strings.Compare(a.Label(), b.Label()))
	},
}

// FloatingIP is a floating IP with what it leads to.
type FloatingIP struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	Status  string `json:"status"`
	// FixedIP is empty for an address that is on no port.
	FixedIP string `json:"fixed_ip"`
	// AttachedTo is a load balancer, a server or a port, as Kind/name.
	AttachedTo *string `json:"attached_to"`
	// UsedBy holds this cluster's Services and Nodes that have the address or ask for it, as Kind/name.
	UsedBy []string `json:"used_by" schema:"nullable"`
	// MadeFor is the Service or Ingress that a controller named in the description, and MadeByCluster that controller's cluster name.
	MadeFor       string `json:"made_for"`
	MadeByCluster string `json:"made_by_cluster"`
	NetworkID     string `json:"network_id"`
	CreatedAt     string `json:"created_at"`
	Judged
}

// FloatingIPs is the view of `get floatingips`.
var FloatingIPs = View[FloatingIP]{
	kind: "FloatingIPTable", name: "floatingips", judged: (*FloatingIP).judged,
	parts:     []string{"neutron", "attached", "users"},
	shownIn:   "floatingips",
	names:     func(ip FloatingIP) []string { return []string{ip.Address, ip.ID} },
	users:     func(ip FloatingIP) []string { return ip.UsedBy },
	inProject: func(ip FloatingIP) (string, bool) { return ip.ID, len(ip.UsedBy) > 0 },
	compare: func(a, b FloatingIP) int {
		first, _ := netip.ParseAddr(a.Address)
		second, _ := netip.ParseAddr(b.Address)
		return first.Compare(second)
	},
}

// withBareNames adds NAME for each NAMESPACE/NAME.
func withBareNames(keys []string) []string {
	all := slices.Clone(keys)
	for _, key := range keys {
		all = append(all, path.Base(key))
	}
	return all
}

// Text returns the value of a field, and "" for an unknown one.
func Text(field *string) string {
	if field == nil {
		return ""
	}
	return *field
}

func compareOwners(a, b *string) int {
	order := []string{"contested", "ours", "unknown", "", "foreign"}
	return cmp.Compare(slices.Index(order, Text(a)), slices.Index(order, Text(b)))
}
