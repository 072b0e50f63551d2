package inventory

import (
	"cmp"
	"slices"
	"strings"
)

// Node is a Node with its server, ports and Machine.
type Node struct {
	Name        string   `json:"name"`
	Status      string   `json:"status"`
	InternalIPs []string `json:"internal_ips"`
	PodRanges   []string `json:"pod_ranges" schema:"nullable"`
	ServerID    *string  `json:"server_id"`
	ServerName  *string  `json:"server_name"`
	// ServerStatus is Nova's, or "gone".
	ServerStatus   *string  `json:"server_status"`
	NetworkID      *string  `json:"network_id"`
	Ports          []string `json:"ports" schema:"nullable"`
	SecurityGroups []string `json:"security_groups" schema:"nullable"`
	Machine        *string  `json:"machine"`
	Judged
}

// Nodes is the view of `get nodes`.
var Nodes = View[Node]{
	kind: "NodeTable", name: "nodes", judged: (*Node).judged,
	parts:      []string{"kubernetes", "ranges", "server", "ports", "groups", "machine", "requests"},
	categories: []string{"addresses/", "connectivity/", "routes/"},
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
	parts:      []string{"octavia", "floating", "users", "listeners", "backends", "owner", "unserved"},
	categories: []string{"loadbalancers/", "connectivity/nodeport-traffic", "leftovers/abandoned-cluster"},
	compare: func(a, b LoadBalancer) int {
		return cmp.Or(compareOwners(a.Owner, b.Owner), strings.Compare(Text(a.Name), Text(b.Name)))
	},
}

// Volume is a Cinder volume with its PersistentVolumes, or only one of the two.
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
	return cmp.Or(strings.Join(v.PersistentVolumes, ","), Text(v.Name), v.ID)
}

// Volumes is the view of `get volumes`.
var Volumes = View[Volume]{
	kind: "VolumeTable", name: "volumes", judged: (*Volume).judged,
	parts:      []string{"cinder", "kubernetes", "owner", "in_kubernetes", "in_nova", "in_cinder"},
	categories: []string{"volumes/", "leftovers/volume"},
	compare: func(a, b Volume) int {
		return cmp.Or(compareOwners(a.Owner, b.Owner), strings.Compare(a.Label(), b.Label()))
	},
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
