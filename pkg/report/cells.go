package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
)

const (
	unknownText = "<unknown>"
	noneText    = "<none>"
)

// ClusterCell starts a row of a fleet's table.
func ClusterCell(name string) Cell { return textCell("CLUSTER", &name).name() }

// NodeCells is a row of `get nodes`.
func NodeCells(node views.Node) []Cell {
	return []Cell{
		textCell("NAME", &node.Name).name(),
		{heading: "STATUS", text: cmp.Or(node.Status, unknownText), elastic: true},
		textCell("SERVER", node.ServerStatus),
		listCell("INTERNAL-IP", node.InternalIPs).first(node.InternalIPs),
		listCell("POD-RANGE", node.PodRanges).first(node.PodRanges),
		problemsCell(node.Judged),
		textCell("SERVER-ID", node.ServerID).onlyWide(),
		listCell("PORTS", node.Ports).onlyWide(),
		listCell("SECURITY-GROUPS", node.SecurityGroups).onlyWide(),
		textCell("MACHINE", node.Machine).onlyWide(),
		textCell("JOINED-BY", node.JoinedBy).oneWord().onlyWide(),
		textCell("INSTALLER", node.Installer).onlyWide(),
	}
}

// LoadBalancerCells is a row of `get loadbalancers`.
func LoadBalancerCells(lb views.LoadBalancer) []Cell {
	name := textCell("NAME", lb.Name)
	name.text = cmp.Or(views.Text(lb.Name), views.Text(lb.ID), name.text)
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
		listCell("SERVICE", lb.Services).name(),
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
func VolumeCells(volume views.Volume) []Cell {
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

// FloatingIPCells is a row of `get floatingips`.
func FloatingIPCells(ip views.FloatingIP) []Cell {
	return []Cell{
		textCell("ADDRESS", &ip.Address),
		textCell("STATUS", &ip.Status),
		textCell("ATTACHED-TO", ip.AttachedTo).name(),
		listCell("USED-BY", ip.UsedBy).name(),
		problemsCell(ip.Judged),
		textCell("FIXED-IP", &ip.FixedIP).onlyWide(),
		textCell("MADE-FOR", &ip.MadeFor).onlyWide(),
		textCell("MADE-BY-CLUSTER", &ip.MadeByCluster).onlyWide(),
		textCell("CREATED", &ip.CreatedAt).onlyWide(),
		textCell("ID", &ip.ID).onlyWide(),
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

// problemsCell names the worst rule and counts the others. It says <none> only where every rule ran
// and the row shows no symptom.
func problemsCell(judged views.Judged) Cell {
	cell := Cell{heading: "PROBLEMS", text: noneText, elastic: true}
	rules := problemRules(judged.Problems)
	switch {
	case len(rules) > 0:
		cell.text, cell.look = briefly(rules), severityColor(judged.Problems[0].Severity)
	case len(judged.Excused) > 0:
		cell.text = "<" + judged.Excused[0].Excuse + ">"
	case judged.Unexplained():
		cell.text, cell.look = "<unexplained>", yellow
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

func problemRules(problems []views.Problem) []string {
	var rules []string
	for _, problem := range problems {
		if !slices.Contains(rules, problem.Rule) {
			rules = append(rules, problem.Rule)
		}
	}
	return rules
}

// briefly is "missing-route and 2 more".
func briefly(rules []string) string {
	_, name, _ := strings.Cut(rules[0], "/")
	if len(rules) > 1 {
		return fmt.Sprintf("%s and %d more", name, len(rules)-1)
	}
	return name
}

// oneWord keeps a column in the middle of a row readable for awk and cut.
func (c Cell) oneWord() Cell {
	c.text = strings.ReplaceAll(c.text, " ", "-")
	return c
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
