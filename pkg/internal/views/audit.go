package views

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// AuditQuery is the document that an Audit is decoded from.
const AuditQuery = "data.views.audit.report"

// The states of an Owner.
const (
	Alive   = "alive"
	Dead    = "dead"
	Unknown = "unknown"
)

// Audit is everything that clusters made in one project, by presumed owner.
type Audit struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	TakenAt    time.Time `json:"takenAt"`
	// Cloud is empty if a fleet has several projects. Each resource names its own.
	Cloud snapshot.Cloud `json:"cloud"`
	// Owners has the dead ones first, then the unknown ones.
	Owners []Owner `json:"owners"`
	// Unattributed holds the resources that no mark and no use links to a cluster.
	Unattributed []Resource `json:"unattributed"`
	// Unknown says what could not be read.
	Unknown []string `json:"unknown"`
	// Notices never change the exit code.
	Notices []string `json:"notices,omitempty"`
}

// Owner is a cluster, as far as its resources show. Two owners may have the same name.
type Owner struct {
	Name string `json:"name"`
	// State is alive, dead or unknown.
	State    string         `json:"state"`
	Evidence []string       `json:"evidence"`
	Networks []snapshot.Ref `json:"networks"`
	// Next is a command that changes nothing.
	Next string `json:"next"`
	// Command is Next before the run's flags are added.
	Command command.Command `json:"-"`
	// Counts is the number of resources of each kind.
	Counts map[string]int `json:"counts"`
	// Gigabytes is the size of its volumes and snapshots.
	Gigabytes int        `json:"gigabytes"`
	Resources []Resource `json:"resources"`
}

// Resource is one OpenStack resource of an Audit.
type Resource struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
	Name string `json:"name"`
	// ProjectID and Region say where the resource is.
	ProjectID string `json:"project_id"`
	Region    string `json:"region"`
	// CreatedAt is in RFC 3339, and empty where the service does not say.
	CreatedAt string `json:"created_at"`
	Gigabytes int    `json:"gigabytes,omitempty"`
	// MadeBy is the controller or installer whose mark the resource has.
	MadeBy string `json:"made_by,omitempty"`
}

// Complete adds the header and the totals to what the policies gave, and puts everything in order.
func (a *Audit) Complete(state *snapshot.Snapshot) {
	a.APIVersion, a.Kind, a.TakenAt, a.Cloud = snapshot.APIVersion, "Audit", state.TakenAt, state.Cloud
	arrange := func(resources []Resource) {
		for i := range resources {
			resources[i].ProjectID, resources[i].Region = a.Cloud.ProjectID, a.Cloud.Region
		}
		slices.SortFunc(resources, compareResources)
	}
	arrange(a.Unattributed)
	for i := range a.Owners {
		owner := &a.Owners[i]
		arrange(owner.Resources)
		owner.Counts, owner.Gigabytes = Totals(owner.Resources)
	}
	a.sortOwners()
}

// JoinAudits makes one document of the audits of one or more projects.
func JoinAudits(audits []*Audit) *Audit {
	joined := *audits[0]
	for _, audit := range audits[1:] {
		joined.Cloud, joined.Notices = snapshot.Cloud{}, slices.Concat(joined.Notices, audit.Notices)
		joined.Owners = append(slices.Clip(joined.Owners), audit.Owners...)
		joined.Unattributed = append(slices.Clip(joined.Unattributed), audit.Unattributed...)
		for _, reason := range audit.Unknown {
			if !slices.Contains(joined.Unknown, reason) {
				joined.Unknown = append(slices.Clip(joined.Unknown), reason)
			}
		}
	}
	joined.sortOwners()
	return &joined
}

func (a *Audit) sortOwners() {
	states := []string{Dead, Unknown, Alive}
	slices.SortStableFunc(a.Owners, func(x, y Owner) int {
		return cmp.Or(slices.Index(states, x.State)-slices.Index(states, y.State), cmp.Compare(x.Name, y.Name))
	})
}

// NamesOfIdle returns the names of the owners that are not known to be alive, and of their networks.
func (a *Audit) NamesOfIdle() (names []string) {
	for _, owner := range a.Owners {
		if owner.State == Alive {
			continue
		}
		names = append(names, owner.Name)
		for _, network := range owner.Networks {
			names = append(names, network.Name)
		}
	}
	return names
}

// Count returns how many owners are in a state.
func (a *Audit) Count(state string) (n int) {
	for _, owner := range a.Owners {
		if owner.State == state {
			n++
		}
	}
	return n
}

// Totals counts resources by kind, and adds up their sizes.
func Totals(resources []Resource) (counts map[string]int, gigabytes int) {
	counts = map[string]int{}
	for _, resource := range resources {
		counts[resource.Kind]++
		gigabytes += resource.Gigabytes
	}
	return counts, gigabytes
}

func compareResources(x, y Resource) int {
	return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name), cmp.Compare(x.ID, y.ID))
}
