package cli

import (
	"context"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// This file serves undo.go and snapshot.go until they call the pipeline themselves.

type request struct {
	sources   func(*policy.Engine) []string
	cloudOnly bool
}

type session struct {
	app    *app
	config *config.Config
	engine *policy.Engine
	state  *snapshot.Snapshot
}

func (a *app) open(ctx context.Context, req request) (*session, error) {
	s, err := a.read(ctx, withViews, pipeline.Request{Sources: req.sources})
	if err != nil {
		return nil, err
	}
	return &session{app: a, config: s.Runner.Config(), engine: s.Engine, state: s.State}, nil
}

func (a *app) engineOptions(options policy.Options, configured config.Cluster) policy.Options {
	return a.liveTarget().EngineOptions(options, configured)
}

func (a *app) limited(ctx context.Context, step func(context.Context) error) error {
	return pipeline.NewRunner(pipeline.Options{Timeout: a.flags.timeout, RulesOnly: true}).Limit(ctx, step)
}

func (s *session) collectOptions(req request, kubeContext string) (collect.Options, error) {
	options := pipeline.NewRunner(pipeline.Options{Config: s.config, RulesOnly: true}).ConnectOptions(s.app.liveTarget(), kubeContext)
	options.CloudOnly = req.cloudOnly
	return options, nil
}
