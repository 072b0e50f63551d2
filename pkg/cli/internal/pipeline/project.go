package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
)

// projectSettings is the part of data.user.cleanup that audit has too.
type projectSettings struct {
	// ContextsAtHand are the peers that the user did not name as other clusters. Any of them may be the one that looks deleted.
	ContextsAtHand []string `json:"contexts_at_hand"`
	// ManagementNamed says that the user chose the management cluster, so a Cluster that is not there is gone.
	ManagementNamed bool `json:"management_named"`
}

// ReadProjectAlone makes the target the project alone. A cluster that looks deleted may be hibernated,
// so the current context is read as a peer and as the management cluster, if it answers.
func (r *Runner) ReadProjectAlone(ctx context.Context, t *Target) {
	connect := &t.Connect
	connect.CloudOnly = true
	t.project.ManagementNamed = connect.ManagementContext != "" || connect.ManagementKubeconfig != "" || connect.CAPICluster != ""
	if connect.Kube == nil {
		return
	}
	// A context that the user gave must answer, or what it uses is unknown.
	if given := connect.Kube.Context; given != nil && *given != "" {
		t.addAtHand(collect.Answer{Context: *given})
	}
	if t.Snapshot != nil || connect.CAPICluster != "" && connect.ManagementContext+connect.ManagementKubeconfig == "" {
		return
	}
	for _, current := range collect.CurrentContextAnswers(ctx, *connect) {
		t.addAtHand(current)
		if !t.project.ManagementNamed && !current.Refused {
			connect.ManagementContext = cmp.Or(r.config.For(current.Context).ManagementContext, current.Context)
		}
	}
}

func (t *Target) addAtHand(answer collect.Answer) {
	if !slices.Contains(t.Connect.PeerContexts, answer.Context) {
		t.Connect.PeerContexts = append(slices.Clone(t.Connect.PeerContexts), answer.Context)
		t.project.ContextsAtHand = append(slices.Clone(t.project.ContextsAtHand), answer.Context)
	}
}

// withNamesakes reads the project again if the kubeconfig has more contexts that answer and are named like a cluster that looks deleted.
func (s *Session) withNamesakes(ctx context.Context, names []string, request Request) (*Session, error) {
	if s.Connection == nil || !s.Target.Connect.CloudOnly || s.Target.Connect.Kube == nil {
		return s, nil
	}
	target := s.Target
	found := collect.NamesakesThatAnswer(ctx, s.Runner.ConnectOptions(target, ""), names)
	if len(found) == 0 {
		return s, nil
	}
	for _, answer := range found {
		target.addAtHand(answer)
	}
	return s.Runner.Open(ctx, target, request)
}

// projectSettings adds the cluster of a saved snapshot, which is at hand too.
func (s *Session) projectSettings() projectSettings {
	settings := s.Target.project
	if s.Target.Connect.CloudOnly && s.Connection == nil && s.State.Cluster.UID+s.State.Cluster.Context != "" {
		settings.ContextsAtHand = append(slices.Clone(settings.ContextsAtHand), s.State.Cluster.Context)
	}
	// The config may name the same context as a peer.
	configured := s.Runner.config.For("").Peers
	settings.ContextsAtHand = slices.DeleteFunc(slices.Clone(settings.ContextsAtHand), func(name string) bool { return slices.Contains(configured, name) })
	return settings
}
