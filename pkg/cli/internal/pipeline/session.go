package pipeline

import (
	"context"
	"errors"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Session is one snapshot of a target, the engine that judges it, and the way to take the next one.
// It is not safe for concurrent use.
type Session struct {
	Runner *Runner
	Target Target
	State  *snapshot.Snapshot
	Engine *policy.Engine
	// Connection is nil if the snapshot came from a file or was edited.
	Connection *collect.Connection

	// wanted names the sources to read. It blocks until the policies are compiled.
	wanted func() ([]string, error)
}

var errNotLive = errors.New("this needs the APIs, and a saved snapshot stands in for them; leave out --snapshot and --demo")

func (s *Session) connectAndRead(ctx context.Context) error {
	// A mistake in a policy or in the choice of rules is reported at once, also while the cloud hangs.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		if _, err := s.wanted(); err != nil {
			cancel()
		}
	}()
	return s.Runner.Limit(ctx, func(ctx context.Context) (err error) {
		if s.Connection = s.Target.Connection; s.Connection == nil {
			if s.Connection, err = collect.Connect(ctx, s.Runner.ConnectOptions(s.Target, s.Target.Context())); err != nil {
				return err
			}
		}
		return s.read(ctx)
	})
}

// read comes after logging in, so its progress cannot cover a password prompt.
func (s *Session) read(ctx context.Context) error {
	defer s.Target.Progress.step("Reading the cluster and the cloud")()
	state, err := s.Connection.Snapshot(ctx, s.wanted)
	if err == nil {
		s.State = state
	}
	return err
}

// Refresh replaces the snapshot with a new one. After an error the old snapshot stays, and must not be taken for current.
func (s *Session) Refresh(ctx context.Context) error {
	if s.Connection == nil {
		return errNotLive
	}
	err := s.Runner.Limit(ctx, s.read)
	if err == nil {
		s.addLogs(ctx)
	}
	return err
}

// With returns a session on another snapshot, such as an edited copy. Nothing can be applied through it.
// The two sessions share the engine, which converts only the objects that differ.
func (s *Session) With(state *snapshot.Snapshot) *Session {
	other := *s
	other.State, other.Connection = state, nil
	return &other
}

// WithRules returns a session on the same snapshot that runs other rules.
func (s *Session) WithRules(ctx context.Context, rules policy.Options) (*Session, error) {
	target := s.Target
	target.Snapshot, target.Connection, target.Engine = s.State, s.Connection, nil
	other, err := s.Runner.Open(ctx, target, Request{Rules: rules})
	if err == nil {
		other.Target, other.wanted = s.Target, s.wanted
	}
	return other, err
}

// Step runs one step under the timeout, and shows it as progress.
func (s *Session) Step(ctx context.Context, label string, step func(context.Context) error) error {
	defer s.Target.Progress.step(label)()
	return s.Runner.Limit(ctx, step)
}

// Check runs the chosen rules on the snapshot.
func (s *Session) Check(ctx context.Context) (result *policy.Result, err error) {
	err = s.Step(ctx, "Checking", func(ctx context.Context) error {
		result, err = s.Engine.Evaluate(ctx, s.State)
		return err
	})
	// Rules that read only OpenStack can all pass, but a cluster that was not read is never clean.
	if err == nil && s.State.Cluster.Unreachable != "" && len(result.Skipped) == 0 {
		result.Skipped = append(result.Skipped, policy.Skip{Rule: "*", Reason: "the cluster was not read"})
	}
	return result, err
}

// Preflight fails if the two sides of the snapshot do not belong together. Check and Query do so too.
func (s *Session) Preflight(ctx context.Context) error {
	return s.Runner.Limit(ctx, func(ctx context.Context) error { return s.Engine.Preflight(ctx, s.State) })
}

// Query decodes a document of the policies into out. With an argument, the document is a function's result.
func (s *Session) Query(ctx context.Context, query string, argument, out any) error {
	return s.Runner.Limit(ctx, func(ctx context.Context) error { return s.Engine.Query(ctx, s.State, query, argument, out) })
}
