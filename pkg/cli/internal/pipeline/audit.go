package pipeline

import (
	"context"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// AuditRequest reads what an audit needs, and runs no rule.
func AuditRequest() Request {
	return Request{
		Rules:   policy.Options{Keep: func(*policy.Rule) bool { return false }},
		Sources: func(engine *policy.Engine) []string { return engine.Sources(views.AuditQuery) },
	}
}

// Audit reads the project, and lists what clusters made there. It needs no cluster. One that the user names is read as a peer.
func (r *Runner) Audit(ctx context.Context, target Target) (*views.Audit, error) {
	readContextAsPeer(&target)
	s, err := r.Open(ctx, target, AuditRequest())
	if err != nil {
		return nil, err
	}
	return s.Audit(ctx)
}

// Audit lists what clusters made in the session's project. The session's own cluster, if it has one, counts as a peer.
func (s *Session) Audit(ctx context.Context) (*views.Audit, error) {
	audit := &views.Audit{}
	if err := s.With(withoutCluster(s.State, false)).Query(ctx, views.AuditQuery, nil, audit); err != nil {
		return nil, err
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
