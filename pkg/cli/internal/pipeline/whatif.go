package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/terraform"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/diff"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// TerraformRule stands in for a rule's name where a part of a Terraform plan could not be judged.
const TerraformRule = "terraform/plan"

// Prediction is a cluster and its project before and after a Terraform plan.
type Prediction struct {
	Before, After diff.Judged
	// Session holds the snapshot after the plan.
	Session *Session
}

// Predict checks the snapshot as it is and as it would be after the plan. Each new finding names the resource that causes it.
func (s *Session) Predict(ctx context.Context, plan *terraform.Plan) (*Prediction, error) {
	before, err := s.Check(ctx)
	if err != nil {
		return nil, err
	}
	state, caveats := plan.Apply(s.State, plan.Steps())
	edited := s.With(state)
	after, err := edited.Check(ctx)
	if err != nil {
		return nil, fmt.Errorf("after the Terraform plan: %w", err)
	}
	for _, doubt := range caveats.Doubts {
		after.Skipped = append(after.Skipped, policy.Skip{Rule: TerraformRule, Reason: doubt})
	}
	after.Notices = slices.Concat(after.Notices, caveats.Notices)

	isKnown := diff.EarlierOf(before.Findings).Covers
	presentAfter := map[int]func(policy.Finding) bool{plan.Steps(): diff.EarlierOf(after.Findings).Covers}
	for i, finding := range after.Findings {
		if isKnown(finding) {
			continue
		}
		// The finding is absent before the first step and present after the last, so a bisection ends at a step that brings it.
		step := sort.Search(plan.Steps(), func(step int) bool {
			if presentAfter[step+1] == nil && err == nil {
				var partial *policy.Result
				state, _ := plan.Apply(s.State, step+1)
				if partial, err = s.With(state).Check(ctx); err == nil {
					presentAfter[step+1] = diff.EarlierOf(partial.Findings).Covers
				}
			}
			return err != nil || presentAfter[step+1](finding)
		})
		if err != nil {
			return nil, err
		}
		after.Findings[i].TerraformAddress = plan.Address(step)
		after.Findings[i].Message += " (caused by " + plan.Address(step) + ")"
		after.Findings[i].Advice = "Change " + plan.Address(step) + " before you apply the plan."
		after.Findings[i].Commands = nil
		// The fault does not exist yet, so there is nothing to repair.
		after.Findings[i].Actions = finding.Actions[:0]
	}
	return &Prediction{diff.Judged{State: s.State, Result: before}, diff.Judged{State: state, Result: after}, edited}, nil
}

// Known returns the result after the plan, in which the findings that the plan does not cause are known.
func (p *Prediction) Known() *policy.Result {
	markKnown(p.After.Result, diff.EarlierOf(p.Before.Result.Findings), "The cluster has this finding without the Terraform plan too.")
	return p.After.Result
}
