package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// openOrProject is Open, but reads the project alone if there is no cluster to reach. Every Kubernetes source is then
// unknown, and the snapshot's Cluster.Unreachable says why.
func (r *Runner) openOrProject(ctx context.Context, target Target, request Request) (*Session, error) {
	s, noCluster := r.Open(ctx, target, request)
	if !request.OrProject || !errors.Is(noCluster, collect.ErrNoCluster) || target.Connect.FromCluster {
		return s, noCluster
	}
	kubeContext := target.Context()
	target.Connect = r.ConnectOptions(target, kubeContext)
	target.Connect.CloudOnly = true
	s, err := r.Open(ctx, target, request)
	if err != nil {
		return nil, fmt.Errorf("%w\nOpenStack alone cannot be read either: %w", noCluster, err)
	}
	s.State.Cluster = snapshot.Cluster{Context: kubeContext, Unreachable: noCluster.Error()}
	return s, nil
}

// ListRequest runs the rules that judge a view's rows, and reads what the view shows.
func ListRequest[Row any](view views.View[Row]) Request {
	return Request{
		Rules:     policy.Options{Keep: view.Judges},
		Sources:   func(engine *policy.Engine) []string { return engine.Sources(view.Queries()...) },
		OrProject: true,
	}
}

// List returns the rows of one view, with the problems of each row.
func List[Row any](ctx context.Context, s *Session, view views.View[Row]) (list *views.List[Row], err error) {
	result, err := s.Check(ctx)
	if err != nil {
		return nil, err
	}
	err = s.Step(ctx, "Listing", func(ctx context.Context) error {
		list, err = view.List(ctx, views.Input{Engine: s.Engine, State: s.State, Result: result})
		return err
	})
	return list, err
}

// TopologySources is the Request.Sources of a check whose Topology will be read.
func TopologySources(engine *policy.Engine) []string {
	return engine.Sources(views.TopologyQueries()...)
}

// Topology returns what the picture of an HTML report shows. Narrowed says that the user chose only some rules.
func (s *Session) Topology(ctx context.Context, result *policy.Result, narrowed bool) (topology *views.Topology, err error) {
	err = s.Runner.Limit(ctx, func(ctx context.Context) error {
		topology, err = views.ReadTopology(ctx, views.Input{Engine: s.Engine, State: s.State, Result: result, Narrowed: narrowed})
		return err
	})
	return topology, err
}
