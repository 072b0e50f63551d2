package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// shownResources is how many resources of one owner are listed, unless the style is wide.
const shownResources = 12

var resourceNouns = [][2]string{
	{"Server", "server"}, {"LoadBalancer", "load balancer"}, {"FloatingIP", "floating IP"}, {"Volume", "volume"},
	{"VolumeSnapshot", "snapshot"}, {"Port", "port"}, {"SecurityGroup", "security group"}, {"Network", "network"}, {"Router", "router"},
	{"ServerGroup", "server group"},
}

// Audit writes the owners of a project's resources for a person. Only the wide style lists what a running cluster has.
func Audit(out io.Writer, style Style, audit *views.Audit) error {
	p := newPage(out, style)
	p.line(bold, heading(snapshot.Cluster{}, audit.Cloud)+", at "+audit.TakenAt.UTC().Format(time.DateTime)+" UTC")
	for _, owner := range audit.Owners {
		p.blank()
		p.owner(owner, audit.TakenAt)
	}
	if len(audit.Unattributed) > 0 {
		p.blank()
		p.line(bold, "no cluster claims these")
		p.item(plain, "  ", plain, totals(audit.Unattributed, audit.TakenAt))
		p.resources(audit.Unattributed, audit.TakenAt)
	}
	p.notices(audit.Notices)
	p.blank()
	for _, reason := range audit.Unknown {
		p.line(yellow, "This list may be incomplete, because "+reason+".")
	}
	p.line(bold, fmt.Sprintf("%s: %d dead, %d unknown, %d alive. Nothing was changed.",
		count(len(audit.Owners), "cluster"), audit.Count(views.Dead), audit.Count(views.Unknown), audit.Count(views.Alive)))
	if audit.Count(views.Dead) > 0 {
		p.line(plain, "Each command prints a plan first. If a cluster is only hibernated and was not read, name its context with --peer-context.")
	}
	return p.Flush()
}

func (p *page) owner(owner views.Owner, now time.Time) {
	title := owner.Name
	if len(owner.Networks) > 0 {
		var networks []string
		for _, network := range owner.Networks {
			networks = append(networks, cmp.Or(network.Name, network.ID))
		}
		title += ", on network " + strings.Join(networks, ", ")
	}
	look := map[string]color{views.Dead: red, views.Unknown: yellow, views.Alive: green}[owner.State]
	p.item(look, fmt.Sprintf("%-9s", owner.State), bold, title)
	p.item(plain, "  ", plain, totals(owner.Resources, now))
	p.item(plain, "  ", plain, strings.Join(owner.Evidence, " "))
	if owner.State != views.Alive || p.Wide {
		p.resources(owner.Resources, now)
	}
	p.verbatim(2, "Next: "+owner.Next)
}

func (p *page) resources(resources []views.Resource, now time.Time) {
	var lines []string
	for _, resource := range resources {
		details := []string{resource.ID}
		if resource.Gigabytes > 0 {
			details = append(details, fmt.Sprintf("%d GiB", resource.Gigabytes))
		}
		if age := ageAt(resource.CreatedAt, now); age != "" {
			details = append(details, age+" old")
		}
		lines = append(lines, fmt.Sprintf("%s/%s (%s)", resource.Kind, cmp.Or(resource.Name, resource.ID), strings.Join(details, ", ")))
	}
	p.atMost(shownResources, "    ", lines)
}

// totals is a sentence such as "2 volumes, 1 port; 40 GiB; from 2d to 9d old."
func totals(resources []views.Resource, now time.Time) string {
	counts, gigabytes := views.Totals(resources)
	var kinds, times []string
	for _, noun := range resourceNouns {
		if counts[noun[0]] > 0 {
			kinds = append(kinds, count(counts[noun[0]], noun[1]))
		}
	}
	sentence := strings.Join(kinds, ", ")
	if gigabytes > 0 {
		sentence += fmt.Sprintf("; %d GiB", gigabytes)
	}
	for _, resource := range resources {
		if resource.CreatedAt != "" {
			times = append(times, resource.CreatedAt)
		}
	}
	if len(times) == 0 {
		return sentence + "."
	}
	oldest, newest := ageAt(slices.Min(times), now), ageAt(slices.Max(times), now)
	if oldest == newest {
		return sentence + "; " + oldest + " old."
	}
	return sentence + "; from " + newest + " to " + oldest + " old."
}

func ageAt(createdAt string, now time.Time) string {
	created, err := time.Parse(time.RFC3339, createdAt)
	if err != nil {
		return ""
	}
	return duration.ShortHumanDuration(max(now.Sub(created), 0))
}
