package watch

import (
	"context"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// commands gives each standing finding the command that shows it, or that plans its repair and no other.
// The commands work with any kubeconfig that has the cluster under that name.
func (c *cluster) commands(ctx context.Context) map[string]string {
	c.learnGates(ctx)
	commands := map[string]string{}
	for fingerprint, seen := range c.findings {
		finding, rule := seen.finding, command.Option("--rule", seen.finding.Rule)
		next := command.Plugin("check").With(rule)
		switch object := views.Typed(finding.Subject); {
		case c.canRepair(finding):
			// No command that is pasted from a page opens a gate for deletions.
			if next = command.Plugin("reconcile", object).With(rule); c.disruptive[signature(finding)] {
				next = next.With(command.Option("--allow", verbs.Disruptive))
			}
		case views.UnknownKind(finding.Subject.Kind) == nil:
			next = command.Plugin("describe", object)
		case finding.Rule == undoneRule.Name:
			next = command.Plugin("check")
		}
		commands[fingerprint] = next.With(c.status.clusterFlags...).String()
	}
	return commands
}

func (c *cluster) canRepair(finding policy.Finding) bool {
	return len(finding.Actions) > 0 && finding.Withheld == "" && c.session.Engine.Fixes(finding)
}

// learnGates plans when a repair is new, since only a plan shows what a repair would admit.
// An answer is kept while its finding stands, because a changed command would be a second alert.
func (c *cluster) learnGates(ctx context.Context) {
	known, unknown := map[string]bool{}, map[string]string{}
	for fingerprint, seen := range c.findings {
		if !c.canRepair(seen.finding) {
			continue
		}
		repair := signature(seen.finding)
		if disruptive, isKnown := c.disruptive[repair]; isKnown {
			known[repair] = disruptive
		} else {
			unknown[fingerprint] = repair
		}
	}
	if c.disruptive = known; len(unknown) == 0 {
		return
	}
	var ungated *plan.Plan
	// Without a plan, the command opens no gate, and says itself which one it needs.
	if c.session.Step(ctx, "Planning", func(ctx context.Context) (err error) {
		ungated, err = plan.Build(ctx, c.session.Engine, c.session.State, plan.Options{})
		return err
	}) != nil {
		return
	}
	gated := map[string]bool{}
	for _, held := range ungated.Held {
		for _, fingerprint := range held.Findings {
			gated[fingerprint] = gated[fingerprint] || slices.Contains(held.Allow, verbs.Disruptive)
		}
	}
	for fingerprint, repair := range unknown {
		known[repair] = gated[fingerprint]
	}
}

func (s status) checkCommand() string {
	return command.Plugin("check").With(s.clusterFlags...).String()
}
