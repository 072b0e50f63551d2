package pipeline

import (
	"context"
	"fmt"
	"slices"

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

// ReadTerraformPlan opens the output of `terraform show -json`.
func ReadTerraformPlan(path string) (*terraform.Plan, error) {
	plan, err := terraform.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the Terraform plan %s: %w. To make the right file, run these commands, or the same with tofu:\n"+
			"  terraform plan -out plan.tfplan\n  terraform show -json plan.tfplan > plan.json", path, err)
	}
	return plan, nil
}

// Predict checks the snapshot as it is and as it would be after the plan. Each new finding names the resource that causes it.
func (s *Session) Predict(ctx context.Context, plan *terraform.Plan, inFleet bool) (prediction *Prediction, err error) {
	err = s.Runner.Limit(ctx, func(ctx context.Context) error {
		before, err := s.Check(ctx)
		if err != nil {
			return err
		}
		state, caveats := plan.Predict(s.State, inFleet)
		edited := s.With(state)
		after, err := edited.Check(ctx)
		if err != nil {
			return fmt.Errorf("after the Terraform plan: %w", err)
		}
		for _, doubt := range slices.Concat(caveats.Doubts, caveats.Losses) {
			after.Skipped = append(after.Skipped, policy.Skip{Rule: TerraformRule, Reason: doubt})
		}
		after.Notices = slices.Concat(after.Notices, caveats.Notices)
		prediction = &Prediction{diff.Judged{State: s.State, Result: before}, diff.Judged{State: state, Result: after}, edited}
		return s.blame(ctx, plan, prediction, caveats.Halts)
	})
	return prediction, err
}

// Known returns the result after the plan, in which the findings that the plan does not cause are known.
func (p *Prediction) Known() *policy.Result {
	markKnown(p.After.Result, diff.EarlierOf(p.Before.Result.Findings), "The cluster has this finding without the Terraform plan too.")
	return p.After.Result
}
