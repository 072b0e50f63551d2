package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// A panel is one network drawn as a bar, with a row of routers and load balancers above it and one of nodes below.
// What does not fit in a row is grouped, so the picture is as small for 5,000 nodes as for 6.
const (
	rowSlots     = 6
	routerSlots  = 2
	mostPanels   = 6
	pictureWidth = rowSlots * slotWidth
	slotWidth    = 180
	boxWidth     = 166
	boxHeight    = 76
	barHeight    = 30
	linkLength   = 34
)

// component is a router, node, load balancer or network.
type component struct {
	kind, name, detail string
	// external is the network outside that the component is reached from, if any.
	external string
	views.Judged
}

type panel struct {
	network                   component
	routers, balancers, nodes []component
}

// drawing is a panel with its coordinates.
type drawing struct {
	Width, Height int
	Bars, Boxes   []shape
	Links         []link
}

// WorstFirst is what a narrow screen lists in place of the picture: each network, and then its boxes.
func (d drawing) WorstFirst() []shape {
	order := []string{"error", "warning", "unproven", "clean"}
	boxes := slices.SortedStableFunc(slices.Values(d.Boxes), func(a, b shape) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
	return append([]shape{d.Bars[len(d.Bars)-1]}, boxes...)
}

type shape struct {
	X, Y, Width, Height                  int
	Kind, Name, Detail, Verdict, Tooltip string
	// State is error, warning, unproven or clean.
	State   string
	IsGroup bool
	// Findings holds fingerprints, separated by spaces.
	Findings string
}

type link struct {
	X, Top, Bottom, Middle int
	IsBroken               bool
}

func draw(topology *views.Topology) []drawing {
	var drawings []drawing
	for _, p := range limit(panels(topology)) {
		drawings = append(drawings, p.draw())
	}
	return drawings
}

// panels returns the networks of this cluster's nodes and load balancers, and of others' that have problems.
func panels(topology *views.Topology) []*panel {
	networks := map[string]views.Network{}
	for _, network := range topology.Networks {
		networks[network.ID] = network
	}
	var ordered []*panel
	byID := map[string]*panel{}
	on := func(id string) *panel {
		if byID[id] == nil {
			network := networks[id]
			name := cmp.Or(network.Name, id, "No known network")
			byID[id] = &panel{network: component{kind: "network", name: name, detail: strings.Join(network.Ranges, "  "), Judged: network.Judged}}
			ordered = append(ordered, byID[id])
		}
		return byID[id]
	}
	for _, node := range topology.Nodes {
		p := on(views.Text(node.NetworkID))
		p.nodes = append(p.nodes, component{kind: "node", name: node.Name, detail: firstOf(node.InternalIPs), Judged: node.Judged})
	}
	for _, lb := range topology.LoadBalancers {
		id, owner := views.Text(lb.NetworkID), views.Text(lb.Owner)
		if byID[id] != nil || len(lb.Services)+len(lb.Problems) > 0 || owner == "ours" {
			p := on(id)
			p.balancers = append(p.balancers, balancerComponent(lb))
		}
	}
	for _, router := range topology.Routers {
		drawn := component{kind: "router", name: router.Name, detail: count(router.Routes, "route"), Judged: router.Judged}
		if router.GatewayNetworkID != "" {
			drawn.external = cmp.Or(networks[router.GatewayNetworkID].Name, "external")
		}
		for _, id := range router.NetworkIDs {
			if p := byID[id]; p != nil {
				p.routers = append(p.routers, drawn)
			}
		}
	}
	return ordered
}

func balancerComponent(lb views.LoadBalancer) component {
	drawn := component{
		kind: "load balancer", Judged: lb.Judged,
		name:   cmp.Or(strings.Join(lb.Services, ", "), views.Text(lb.Name), views.Text(lb.ID)),
		detail: cmp.Or(firstOf(lb.FloatingIPs), views.Text(lb.VIPAddress), "no address"),
	}
	if len(lb.FloatingIPs) > 0 {
		drawn.external = "external"
	}
	if lb.ID == nil {
		drawn.detail = "unknown"
	} else if *lb.ID == "" {
		drawn.kind, drawn.detail = "service", "no load balancer"
	}
	if views.Text(lb.Owner) == "foreign" {
		drawn.detail += " foreign"
	}
	return drawn
}

// limit merges the panels that there is no room for into one.
func limit(all []*panel) []*panel {
	if len(all) <= mostPanels {
		return all
	}
	var rest panel
	var networks []component
	for _, p := range all[mostPanels-1:] {
		networks = append(networks, p.network)
		rest.nodes, rest.balancers = append(rest.nodes, p.nodes...), append(rest.balancers, p.balancers...)
		for _, router := range p.routers {
			if !slices.ContainsFunc(rest.routers, func(seen component) bool { return seen.name == router.name }) {
				rest.routers = append(rest.routers, router)
			}
		}
	}
	rest.network = merge(networks)
	return append(all[:mostPanels-1], &rest)
}

func (p *panel) draw() drawing {
	d := drawing{Width: pictureWidth}
	upper := group(p.routers, routerSlots)
	upper = append(upper, group(p.balancers, rowSlots-len(upper))...)
	if outside := slices.IndexFunc(upper, func(components []component) bool { return merge(components).external != "" }); outside >= 0 {
		d.Bars = append(d.Bars, shape{
			Width: pictureWidth, Height: barHeight, Kind: "outside", State: "outside", Name: shorten(Escape(merge(upper[outside]).external), 60),
		})
		d.Height = barHeight + linkLength/2
	}
	d.row(upper, true)
	bar := shapeOf([]component{p.network}, 50)
	bar.Y, bar.Width, bar.Height = d.Height, pictureWidth, barHeight
	d.Bars, d.Height = append(d.Bars, bar), d.Height+barHeight
	d.row(group(p.nodes, rowSlots), false)
	return d
}

// row adds boxes, each with its link to the network's bar.
func (d *drawing) row(groups [][]component, isAbove bool) {
	if len(groups) == 0 {
		return
	}
	boxTop, linkTop := d.Height+linkLength, d.Height
	if isAbove {
		boxTop, linkTop = d.Height, d.Height+boxHeight
	}
	for i, components := range groups {
		middle := pictureWidth/2 + (2*i+1-len(groups))*slotWidth/2
		box, merged := shapeOf(components, 21), merge(components)
		box.X, box.Y, box.Width, box.Height = middle-boxWidth/2, boxTop, boxWidth, boxHeight
		d.Boxes = append(d.Boxes, box)
		d.Links = append(d.Links, link{middle, linkTop, linkTop + linkLength, linkTop + linkLength/2, slices.ContainsFunc(merged.Problems, cutsTraffic)})
		if merged.external != "" {
			d.Links = append(d.Links, link{X: middle, Top: barHeight, Bottom: boxTop})
		}
	}
	d.Height += boxHeight + linkLength
}

func cutsTraffic(problem views.Problem) bool { return problem.CutsTraffic }

// group fits components into slots: one in each if it can, or else together by the rules that they break, worst first.
func group(components []component, slots int) [][]component {
	if len(components) <= slots {
		return slices.Collect(slices.Chunk(components, 1))
	}
	groups := groupBy(components, func(c component) string { return strings.Join(problemRules(c.Problems), " ") })
	slices.SortStableFunc(groups, func(a, b []component) int {
		return cmp.Or(cmp.Compare(worst(a[0].Judged), worst(b[0].Judged)), cmp.Compare(len(b), len(a)))
	})
	if len(groups) <= slots {
		return groups
	}
	// Those without problems keep a box of their own, so that they are not drawn as broken.
	var clean [][]component
	if last := len(groups) - 1; len(groups[last][0].Problems) == 0 {
		groups, clean, slots = groups[:last], groups[last:], slots-1
	}
	return slices.Concat(groups[:slots-1], [][]component{slices.Concat(groups[slots-1:]...)}, clean)
}

func merge(components []component) component {
	if len(components) == 1 {
		return components[0]
	}
	merged := component{kind: "group", name: count(len(components), components[0].kind), detail: components[0].name + ", …"}
	merged.Checked = true
	for _, c := range components {
		merged.Problems, merged.external = append(merged.Problems, c.Problems...), cmp.Or(merged.external, c.external)
		merged.Checked = merged.Checked && c.Checked
	}
	slices.SortStableFunc(merged.Problems, func(a, b views.Problem) int { return cmp.Compare(a.Severity.Rank(), b.Severity.Rank()) })
	return merged
}

func shapeOf(components []component, letters int) shape {
	c := merge(components)
	drawn := shape{
		Kind: c.kind, Name: shorten(Escape(c.name), letters-4), Detail: shorten(Escape(c.detail), letters), IsGroup: len(components) > 1,
		State: "clean", Verdict: "no problems found",
	}
	rules := problemRules(c.Problems)
	if len(rules) > 0 {
		drawn.State, drawn.Verdict = string(c.Problems[0].Severity), shorten(briefly(rules), letters+2)
	} else if !c.Checked {
		drawn.State, drawn.Verdict = "unproven", "not fully checked"
	} else if i := slices.IndexFunc(components, func(c component) bool { return len(c.Symptoms) > 0 }); i >= 0 {
		drawn.State, drawn.Verdict = "unproven", shorten(Escape(components[i].Symptoms[0]), letters+2)
	}
	var names, fingerprints []string
	const mostNames = 12
	for _, member := range components[:min(len(components), mostNames)] {
		names = append(names, member.name)
	}
	if len(components) > mostNames {
		names = append(names, fmt.Sprintf("and %d more", len(components)-mostNames))
	}
	for _, problem := range c.Problems {
		fingerprints = append(fingerprints, problem.Fingerprint)
	}
	slices.Sort(fingerprints)
	drawn.Tooltip = escapeLines(append([]string{strings.Join(names, ", ")}, rules...))
	drawn.Findings = strings.Join(slices.Compact(fingerprints), " ")
	return drawn
}

func worst(judged views.Judged) int {
	if len(judged.Problems) == 0 {
		return policy.Info.Rank()
	}
	return judged.Problems[0].Severity.Rank()
}

func firstOf(items []string) string { return cmp.Or(items...) }
