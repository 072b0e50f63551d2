package pipeline

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/trace"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// TraceRequest runs no rule, and reads only what the question needs.
func TraceRequest(question *trace.Question) Request {
	return Request{
		Rules:   policy.Options{Keep: func(*policy.Rule) bool { return false }},
		Sources: func(engine *policy.Engine) []string { return traceSources(engine, question) },
	}
}

// traceSources saves a request for each pool where the destination cannot be a load balancer.
func traceSources(engine *policy.Engine, question *trace.Question) []string {
	sources := engine.Sources(trace.Query)
	if question.To.Kind == trace.Service || question.To.Kind == trace.Address {
		return sources
	}
	return slices.DeleteFunc(sources, func(source string) bool {
		return slices.Contains([]string{"listeners", "pools", "members"}, strings.TrimPrefix(source, "openstack."))
	})
}

// LookUpPods reads where the question's pods run. Trace calls it, but a session from With cannot reach the cluster,
// so call it on the live session first.
func (s *Session) LookUpPods(ctx context.Context, question *trace.Question) error {
	for _, end := range []*trace.End{&question.From, &question.To} {
		switch {
		case end.Kind != trace.Pod || len(end.Addresses) > 0:
		case s.Connection == nil || s.Connection.Kube == nil:
			return errors.New("a snapshot holds no pods; give the pod's IP address in place of its name")
		default:
			if err := s.Runner.Limit(ctx, func(ctx context.Context) error { return end.LookUpPod(ctx, s.Connection.Kube, s.Engine.Run()) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// Trace says whether traffic passes.
func (s *Session) Trace(ctx context.Context, question *trace.Question) (answer *trace.Answer, err error) {
	if err := s.LookUpPods(ctx, question); err != nil {
		return nil, err
	}
	err = s.Step(ctx, "Tracing", func(ctx context.Context) error {
		if s.State.Cluster.Unreachable == "" || !s.knownToOpenStack(question.From) || !s.knownToOpenStack(question.To) {
			answer, err = trace.Ask(ctx, s.Engine, s.State, question)
		} else if answer, err = trace.Ask(ctx, s.Engine, withoutCluster(s.State), question); err == nil {
			answer.Notes = append(answer.Notes, "The cluster does not answer, so both ends were taken as OpenStack shows them.")
		}
		return err
	})
	return answer, err
}

// knownToOpenStack is false for an end that may be a pod, a Service or a virtual IP of the cluster.
func (s *Session) knownToOpenStack(end trace.End) bool {
	address, err := netip.ParseAddr(end.Name)
	return end.Kind == trace.Internet || end.Kind == trace.Address && err == nil && s.State.HasAddress(address.String())
}

// JudgeTrace returns the verdict on a trace.
func JudgeTrace(answer *trace.Answer) Verdict {
	return map[trace.Verdict]Verdict{trace.Blocked: Findings, trace.Unknown: Unproven}[answer.Verdict]
}
