package synthetic

import "strings"

type group struct {
	ID, Name, Description string
	Rules                 []rule
}

// rule is for ingress unless it says otherwise. Zero values are null in Neutron.
type rule struct {
	Egress, IPv6            bool
	Protocol, Prefix, Group string
	Min, Max                int
}

func from(cidr string) rule { return rule{Prefix: cidr, IPv6: strings.Contains(cidr, ":")} }

func (c *cluster) newGroup(name, description string) *group {
	made := &group{ID: c.uuid(), Name: name, Description: description}
	c.groups = append(c.groups, made)
	return made
}

// addGroups gives every node Cluster API's managed group, which admits the nodes, and the layout's, which admits the pods.
func (c *cluster) addGroups(layout Layout) {
	c.ControlPlaneGroup = c.newGroup("k8s-cluster-fleet-prod-secgroup-controlplane", "Cluster API managed group")
	c.WorkerGroup = c.newGroup("k8s-cluster-fleet-prod-secgroup-worker", "Cluster API managed group")
	for _, managed := range []*group{c.ControlPlaneGroup, c.WorkerGroup} {
		for _, ipv6 := range []bool{false, true} {
			managed.Rules = append(managed.Rules, rule{Egress: true, IPv6: ipv6},
				rule{Group: c.ControlPlaneGroup.ID, IPv6: ipv6}, rule{Group: c.WorkerGroup.ID, IPv6: ipv6})
		}
	}
	c.ControlPlaneGroup.Rules = append(c.ControlPlaneGroup.Rules, rule{Protocol: "tcp", Min: 6443, Max: 6443})

	wholeRanges := func() []rule { return []rule{from(c.PodRanges[0]), from(c.PodRanges[1])} }
	var pods *group
	if layout != GroupPerNode {
		pods = c.newGroup("prod-pods", "Pod traffic")
	}
	for _, n := range c.Nodes {
		switch layout {
		case SharedGroups:
			pods.Rules = wholeRanges()
		case RulePerNode:
			pods.Rules = append(pods.Rules, from(n.PodRanges[0]), from(n.PodRanges[1]))
		case GroupPerNode:
			pods = c.newGroup(n.Name, "Pod traffic")
			pods.Rules = wholeRanges()
		}
		if n.Role = c.WorkerGroup; n.ControlPlane {
			n.Role = c.ControlPlaneGroup
		}
		n.SpecGroups = []*group{pods}
		for _, port := range n.Ports() {
			port.Groups = []*group{n.Role, pods}
		}
	}
}
