package probe

import (
	"cmp"
	"slices"
)

// TargetsQuery is the document that Targets holds. The policies decide which addresses are the cluster's own.
const TargetsQuery = "data.views.probe.targets"

// Targets is everything that may be sent a packet, apart from the probe's own pods.
type Targets struct {
	Nodes []Node `json:"nodes"`
	// API has the cluster IPs of Service default/kubernetes.
	API      []Endpoint    `json:"api"`
	Services []ServicePort `json:"services"`
	// Selectors has the labels of each Service's pods, by its NAMESPACE/NAME.
	Selectors map[string]map[string]string `json:"selectors"`
}

// Node is a Node of the cluster.
type Node struct {
	Name string `json:"name"`
	// Problem says why no pod can run there.
	Problem string `json:"problem"`
	// Group is the same for nodes in one zone and subnet.
	Group string `json:"group"`
	// Addresses are those of its ports, and Ranges those of its pods.
	Addresses   []string `json:"addresses"`
	Ranges      []string `json:"ranges"`
	KubeletPort int      `json:"kubelet_port"`
}

// Endpoint is a TCP port at an address.
type Endpoint struct {
	Address string `json:"address"`
	Port    int    `json:"port"`
}

// ServicePort is a TCP port of a LoadBalancer Service.
type ServicePort struct {
	Service   string     `json:"service"`
	Endpoints []Endpoint `json:"endpoints"`
	// NodePort is 0 if there is none, and is open in the address Families.
	NodePort int   `json:"node_port"`
	Families []int `json:"families"`
	// Local is set if a node's port serves other nodes only while it has a pod of the Service.
	Local bool `json:"local"`
}

const (
	// nodesInAWave bounds the pods that exist at once: two for each of these nodes, and the fuse.
	nodesInAWave = 100
	// mostInAMesh is the most nodes of which each tries every other.
	mostInAMesh = 6
	// Each port of a Service is the share of nodesForAPort nodes, as far as a node's share allows.
	nodesForAPort     = 3
	leastPortsOfANode = 4
	mostPortsOfANode  = 100
)

// waves deals the nodes out like cards, so that each wave has nodes of every zone and subnet, and lies in their order.
func waves(nodes []Node) [][]Node {
	nodes = slices.SortedFunc(slices.Values(nodes), func(a, b Node) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name)) })
	dealt := make([][]Node, (len(nodes)+nodesInAWave-1)/nodesInAWave)
	for i, node := range nodes {
		dealt[i%len(dealt)] = append(dealt[i%len(dealt)], node)
	}
	return dealt
}

// peers gives the positions that a node tries in a ring: its neighbours, and two a third of the way round.
// Each of them tries that node too, and has three other peers, which tells one bad node from its partners.
func peers(position, size int) (others []int) {
	for step := 1; step < size; step++ {
		if distance := min(step, size-step); size <= mostInAMesh || distance == 1 || distance == size/3 {
			others = append(others, (position+step)%size)
		}
	}
	return others
}

// share gives the ports that are tried at one of all nodes.
func (t Targets) share(position, nodes int) []ServicePort {
	all := len(t.Services)
	ports := make([]ServicePort, min(all, max(leastPortsOfANode, (nodesForAPort*all+nodes-1)/nodes), mostPortsOfANode))
	for i := range ports {
		ports[i] = t.Services[(position*len(ports)+i)%all]
	}
	return ports
}
