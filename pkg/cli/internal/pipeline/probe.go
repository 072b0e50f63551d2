package pipeline

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/probe"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/redact"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

var errNoProbes = errors.New("the snapshot has no results of a probe, and no packet can be sent from a file; leave out --snapshot and --demo")

// Probe sends packets, and adds what became of them to the snapshot. A probe that cannot run leaves its source unknown.
// A saved snapshot must have its results already.
func (s *Session) Probe(ctx context.Context, options probe.Options) error {
	if s.Connection == nil {
		if s.State.Source(snapshot.ProbesSource).State == snapshot.NotCollected {
			return errNoProbes
		}
		return nil
	}
	var targets probe.Targets
	err := s.Query(ctx, probe.TargetsQuery, nil, &targets)
	if _, isUnknown := errors.AsType[*policy.UnknownError](err); err != nil && !isUnknown {
		return err
	}
	var results []snapshot.Probe
	if options.Wave = s.Step; err == nil {
		results, err = probe.Run(ctx, s.Connection.Kube, targets, options)
	}
	// A loss may come from a change that was made meanwhile. If this read fails, the earlier one serves.
	if slices.ContainsFunc(results, snapshot.Probe.Failed) {
		_ = s.Refresh(ctx)
	}
	s.State = s.State.Clone()
	refusal, isRefused := errors.AsType[*httpapi.StatusError](err)
	switch {
	case ctx.Err() != nil:
		return errors.New("the probe was interrupted, so there are no results")
	case isRefused && httpapi.Status(err) == http.StatusForbidden:
		s.State.SetMissing(snapshot.ProbesSource, snapshot.Forbidden, redact.Mask(refusal.Message)+"; docs/deploy/probe.yaml has the role")
	case err != nil:
		s.State.SetMissing(snapshot.ProbesSource, snapshot.Failed, redact.Mask(err.Error()))
	default:
		s.State.SetProbes(results)
	}
	return nil
}
