package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

const (
	podNetworkFact = "pod_network"
	routed         = `"routed"`
)

// podNetwork remembers that a cluster's pods were routed. With a CNI that the rules do not know, only the routes show that,
// so the loss of all routes would otherwise skip the very rules that report it.
type podNetwork struct {
	// path is empty if there is no state directory.
	path string
	// RoutedCluster is the UID of the cluster, or else its context.
	RoutedCluster string `json:"routedCluster"`
}

func (p *podNetwork) read() error {
	if err := readState(p.path, p); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return ownErrorf("cannot read %s, so the pod network is discovered anew: %w", p.path, err)
	}
	return nil
}

// judge checks the session, with the remembered pod network if the snapshot no longer shows one.
func (c *cluster) judge(ctx context.Context, s *pipeline.Session) (*policy.Result, error) {
	result, err := s.Check(ctx)
	if err != nil {
		return nil, err
	}
	memory, cluster := &c.podNetwork, cmp.Or(s.State.Cluster.UID, c.name)
	if fact, known := result.Facts[podNetworkFact]; known {
		if string(fact.Value) != routed {
			cluster = ""
		}
		c.warn("pod network", memory.keep(cluster))
		return result, nil
	}
	if memory.RoutedCluster != cluster {
		return result, nil
	}
	rules, target := c.watcher.options.request().Rules, s.Target
	rules.Cluster, target.Engine = map[string]policy.Fact{podNetworkFact: {Value: json.RawMessage(routed), Origin: "an earlier check"}}, nil
	target.Snapshot, target.Connection = s.State, s.Connection
	reminded, err := s.Runner.Open(ctx, target, pipeline.Request{Rules: rules})
	if err != nil {
		return nil, err
	}
	s.Engine = reminded.Engine
	return s.Check(ctx)
}

func (p *podNetwork) keep(routedCluster string) error {
	if p.RoutedCluster == routedCluster {
		return nil
	}
	if p.RoutedCluster = routedCluster; p.path == "" {
		return nil
	}
	if err := writeState(p.path, p); err != nil {
		return ownErrorf("cannot write %s, so a restart will forget how pods are routed: %w", p.path, err)
	}
	return nil
}
