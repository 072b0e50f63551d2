package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// AuditRequest reads what an audit needs, and runs no rule.
func AuditRequest() Request {
	return Request{
		Rules:   policy.Options{Keep: func(*policy.Rule) bool { return false }},
		Sources: func(engine *policy.Engine) []string { return engine.Sources(views.AuditQuery) },
	}
}

// Audit lists what clusters made in the session's project. The session's own cluster, if it has one, counts as a peer.
func (s *Session) Audit(ctx context.Context) (*views.Audit, error) {
	audit, err := s.audit(ctx)
	if err != nil {
		return nil, err
	}
	wider, err := s.withNamesakes(ctx, audit.NamesOfIdle(), AuditRequest())
	if err != nil || wider == s {
		return audit, err
	}
	return wider.audit(ctx)
}

func (s *Session) audit(ctx context.Context) (_ *views.Audit, err error) {
	options, project := AuditRequest().Rules, s.With(withoutCluster(s.State))
	options.Cleanup = s.projectSettings()
	if project.Engine, err = s.Engine.With(s.Target.EngineOptions(options, config.Cluster{})); err != nil {
		return nil, err
	}
	var answer struct {
		views.Audit
		Owners []struct {
			views.Owner
			Command command.Command `json:"command"`
		} `json:"owners"`
	}
	if err := project.Query(ctx, views.AuditQuery, nil, &answer); err != nil {
		return nil, err
	}
	audit := &answer.Audit
	audit.Owners = make([]views.Owner, len(answer.Owners))
	for i, owner := range answer.Owners {
		audit.Owners[i], audit.Owners[i].Command = owner.Owner, owner.Command
	}
	audit.Complete(s.State)
	return audit, nil
}

// JudgeAudit gives Findings if a dead cluster has left something, and Unproven if something could not be read.
func JudgeAudit(audit *views.Audit) Verdict {
	switch {
	case audit.Count(views.Dead) > 0:
		return Findings
	case len(audit.Unknown) > 0:
		return Unproven
	}
	return Clean
}

// FleetAudit gathers one audit for each project. The zero value is ready for use, also from several goroutines.
type FleetAudit struct {
	mutex    sync.Mutex
	projects map[snapshot.Cloud]*ProjectAudit
}

// ProjectAudit is the audit of one project, with the names of the members that are in it.
type ProjectAudit struct {
	*views.Audit
	Clusters []string
	// source is the member from whose session the audit was made.
	source string
}

// Add audits a member's project. Each member has the others as peers, so one is enough:
// that with the newest snapshot, and of those the first by name.
func (f *FleetAudit) Add(ctx context.Context, member string, s *Session) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	key := snapshot.Cloud{ProjectID: s.State.Cloud.ProjectID, Region: s.State.Cloud.Region}
	project := cmp.Or(f.projects[key], &ProjectAudit{})
	if project.Audit == nil || cmp.Or(project.TakenAt.Compare(s.State.TakenAt), cmp.Compare(member, project.source)) < 0 {
		audit, err := s.Audit(ctx)
		if err != nil {
			return err
		}
		project.Audit, project.source, audit.Notices = audit, member, s.otherProjects()
	}
	if f.projects == nil {
		f.projects = map[snapshot.Cloud]*ProjectAudit{}
	}
	f.projects[key], project.Clusters = project, append(project.Clusters, member)
	slices.Sort(project.Clusters)
	return nil
}

// Sorted returns the projects in the order of their first members.
func (f *FleetAudit) Sorted() []*ProjectAudit {
	return slices.SortedFunc(maps.Values(f.projects), func(a, b *ProjectAudit) int { return cmp.Compare(a.Clusters[0], b.Clusters[0]) })
}
