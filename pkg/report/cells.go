package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/inventory"
)

const (
	unknownText = "<unknown>"
	noneText    = "<none>"
)

// NodeCells is a row of `get nodes`.
func NodeCells(node inventory.Node) []Cell {
	return []Cell{
		textCell("NAME", &node.Name).name(),
		textCell("STATUS", &node.Status).name(),
		textCell("SERVER", node.ServerStatus),
		listCell("INTERNAL-IP", node.InternalIPs).first(node.InternalIPs),
		listCell("POD-RANGE", node.PodRanges).first(node.PodRanges),
		problemsCell(node.Judged),
		textCell("SERVER-ID", node.ServerID).onlyWide(),
		listCell("PORTS", node.Ports).onlyWide(),
		listCell("SECURITY-GROUPS", node.SecurityGroups).onlyWide(),
		textCell("MACHINE", node.Machine).onlyWide(),
	}
}

// LoadBalancerCells is a row of `get loadbalancers`.
func LoadBalancerCells(lb inventory.LoadBalancer) []Cell {
	name := textCell("NAME", lb.Name)
	name.text = cmp.Or(inventory.Text(lb.Name), inventory.Text(lb.ID), name.text)
	address := textCell("ADDRESS", lb.VIPAddress)
	if lb.FloatingIPs == nil || len(lb.FloatingIPs) > 0 {
		address = listCell("ADDRESS", lb.FloatingIPs)
	}
	members := Cell{heading: "MEMBERS-ON-NODES", text: unknownText}
	if lb.Members != nil && lb.MembersOnNodes != nil {
		members.text = fmt.Sprintf("%d/%d", *lb.MembersOnNodes, *lb.Members)
	}
	return []Cell{
		name.name(),
		listCell("SERVICE", lb.Services).counted(lb.Services).name(),
		address,
		textCell("STATUS", lb.ProvisioningStatus),
		ownerCell(lb.Owner),
		problemsCell(lb.Judged),
		textCell("PROVIDER", lb.Provider).onlyWide(),
		textCell("OPERATING", lb.OperatingStatus).onlyWide(),
		textCell("VIP", lb.VIPAddress).onlyWide(),
		listCell("PORTS", lb.Ports).onlyWide(),
		members.onlyWide(),
		textCell("ID", lb.ID).onlyWide(),
	}
}

// VolumeCells is a row of `get volumes`.
func VolumeCells(volume inventory.Volume) []Cell {
	size := Cell{heading: "SIZE", text: unknownText}
	if volume.SizeGiB != nil {
		size.text = fmt.Sprintf("%dGi", *volume.SizeGiB)
	}
	return []Cell{
		{heading: "NAME", text: volume.Label(), elastic: true},
		listCell("CLAIM", volume.Claims).name(),
		textCell("STATUS", volume.Status),
		listCell("ATTACHED", volume.AttachedInCinder).name(),
		ownerCell(volume.Owner),
		problemsCell(volume.Judged),
		listCell("IN-KUBERNETES", volume.AttachedInKubernetes).onlyWide(),
		listCell("IN-NOVA", volume.AttachedInNova).onlyWide(),
		size.onlyWide(),
		textCell("ID", &volume.ID).onlyWide(),
	}
}

func textCell(heading string, field *string) Cell {
	if field == nil {
		return Cell{heading: heading, text: unknownText}
	}
	return Cell{heading: heading, text: cmp.Or(*field, noneText)}
}

func listCell(heading string, field []string) Cell {
	if field == nil {
		return textCell(heading, nil)
	}
	return textCell(heading, new(strings.Join(field, ",")))
}

func ownerCell(owner *string) Cell {
	cell := textCell("OWNER", owner)
	if cell.text == "contested" {
		cell.look = red
	}
	return cell
}

// problemsCell names the worst rule and counts the others. It says <none> only where every rule ran.
func problemsCell(judged inventory.Judged) Cell {
	cell := Cell{heading: "PROBLEMS", text: noneText, elastic: true}
	rules := problemRules(judged.Problems)
	if len(rules) > 0 {
		cell.text, cell.look = briefly(rules), severityColor(judged.Problems[0].Severity)
	}
	if !judged.Checked {
		if len(rules) == 0 {
			cell.text = unknownText
		}
		rules = append(rules, unknownText)
	}
	cell.wideText = strings.Join(rules, ",")
	return cell
}

func problemRules(problems []inventory.Problem) []string {
	var rules []string
	for _, problem := range problems {
		if !slices.Contains(rules, problem.Rule) {
			rules = append(rules, problem.Rule)
		}
	}
	return rules
}

// briefly is "missing-route+2".
func briefly(rules []string) string {
	_, name, _ := strings.Cut(firstAndCount(rules), "/")
	return name
}

func firstAndCount(items []string) string {
	if len(items) > 1 {
		return fmt.Sprintf("%s+%d", items[0], len(items)-1)
	}
	return firstOf(items)
}

func (c Cell) name() Cell {
	c.elastic = true
	return c
}

func (c Cell) onlyWide() Cell {
	c.wide = true
	return c
}

// first leaves the rest of a list to -o wide, as kubectl does with a Node's addresses.
func (c Cell) first(items []string) Cell {
	if len(items) > 1 {
		c.text, c.wideText = items[0], c.text
	}
	return c
}

// counted is like first, and says how many are left out.
func (c Cell) counted(items []string) Cell {
	if len(items) > 1 {
		c.text, c.wideText = firstAndCount(items), c.text
	}
	return c
}
