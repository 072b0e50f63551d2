package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/terraform"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/diff"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// The search for causes checks the snapshot again and again, so it gets fewer checks the larger the cluster and the plan are.
const (
	fewestSearchChecks = 8
	mostSearchChecks   = 200
	searchBudget       = 20_000
)

// causeSearch bisects the steps of a plan.
type causeSearch struct {
	*Session
	plan    *terraform.Plan
	halts   []terraform.Halt
	earlier diff.Earlier
	checks  int
}

// blame names the cause of each new finding, and puts a finding for each halt before them.
func (s *Session) blame(ctx context.Context, plan *terraform.Plan, prediction *Prediction, halts []terraform.Halt) error {
	size, after := len(s.State.Items("kubernetes.nodes"))+plan.Steps()+1, prediction.After.Result
	search := &causeSearch{s, plan, halts, diff.EarlierOf(prediction.Before.Result.Findings), min(max(searchBudget/size, fewestSearchChecks), mostSearchChecks)}
	var caused []*policy.Finding
	for i, finding := range after.Findings {
		if !search.earlier.Covers(finding) {
			caused = append(caused, &after.Findings[i])
		}
	}
	if err := search.among(ctx, 0, plan.Steps(), caused); err != nil {
		return err
	}
	for _, halt := range slices.Backward(halts) {
		after.Findings = slices.Insert(after.Findings, 0, policy.Finding{
			Rule: TerraformRule, Severity: policy.Error, Fingerprint: haltFingerprint(halt), Subject: halt.Subject,
			Cause: "The apply will stop partway", Message: halt.Reason + " (caused by " + halt.Address + ")", TerraformAddress: halt.Address,
			Advice:   "Keep " + halt.Address + " from being replaced, or give it create_before_destroy and move its ports to the new group.",
			Evidence: json.RawMessage("{}"), Actions: []verbs.Action{},
		})
	}
	return nil
}

func haltFingerprint(halt terraform.Halt) string {
	sum := sha256.Sum256([]byte(TerraformRule + halt.Subject.Key()))
	return fmt.Sprintf("%x", sum[:8])
}

// among finds the step that brings each finding. The findings are absent after `from` steps, and present after `to`.
func (c *causeSearch) among(ctx context.Context, from, to int, findings []*policy.Finding) error {
	if len(findings) == 0 || from == to {
		return nil
	}
	if to-from == 1 || c.checks == 0 {
		for _, finding := range findings {
			c.name(finding, from, to)
		}
		return nil
	}
	c.checks--
	middle := (from + to) / 2
	partial, err := c.With(c.plan.Apply(c.State, middle)).Check(ctx)
	if err != nil {
		return err
	}
	var early, late []*policy.Finding
	present := diff.EarlierOf(partial.Findings)
	for _, finding := range findings {
		if present.Covers(*finding) {
			early = append(early, finding)
		} else {
			late = append(late, finding)
		}
	}
	if err := c.among(ctx, from, middle, early); err != nil {
		return err
	}
	return c.among(ctx, middle, to, late)
}

func (c *causeSearch) name(finding *policy.Finding, from, to int) {
	verb, culprit := "caused", c.plan.Address(from)
	if _, existed := c.earlier[finding.Fingerprint]; existed {
		verb = "changed"
	}
	if to-from == 1 {
		finding.TerraformAddress = culprit
	} else {
		culprit = fmt.Sprintf("one of the %d changes from %s to %s", to-from, culprit, c.plan.Address(to-1))
	}
	finding.Message += " (" + verb + " by " + culprit + ")"
	// The fault does not exist yet, so there is nothing to repair.
	finding.Advice, finding.Commands, finding.Actions = "Change "+culprit+" before you apply the plan.", nil, []verbs.Action{}
	for _, halt := range c.halts {
		if to-from == 1 && c.plan.Within(from, halt.Subject) && finding.Waiver == nil {
			finding.CausedBy = append(slices.Clone(finding.CausedBy), haltFingerprint(halt))
		}
	}
}
