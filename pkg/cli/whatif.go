package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/terraform"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

const (
	maxAddedNodes = 100_000
	addNodesRule  = "capacity/add-nodes"
)

// whatIfFlags are the flags that ask about another state than today's.
type whatIfFlags struct {
	app                     *app
	baseline, terraformPlan string
	addNodes                int
	// plan is set by load.
	plan *terraform.Plan
}

func addTerraformFlag(app *app, cmd *cobra.Command) *whatIfFlags {
	flags := &whatIfFlags{app: app}
	cmd.Flags().StringVar(&flags.terraformPlan, "terraform-plan", "",
		"judge the cloud as it would be after the plan in this `FILE`, which terraform show -json or tofu show -json wrote")
	return flags
}

func addWhatIfFlags(app *app, cmd *cobra.Command) *whatIfFlags {
	flags := addTerraformFlag(app, cmd)
	cmd.Flags().StringVar(&flags.baseline, "baseline", "", "show the findings that this earlier snapshot or report `FILE` has too as known; they do not count for the exit code")
	cmd.Flags().IntVar(&flags.addNodes, "add-nodes", 0, "check only whether `N` more nodes like today's workers would fit")
	cmd.MarkFlagsMutuallyExclusive("baseline", "terraform-plan")
	return flags
}

// load reads the plan before the cloud is read, and adds what the flags need to the request.
func (f *whatIfFlags) load(request *pipeline.Request) error {
	flags := f.app.command.Flags()
	for _, name := range []string{"baseline", "terraform-plan"} {
		if flags.Changed(name) && flags.Lookup(name).Value.String() == "" {
			return fmt.Errorf("--%s is empty; give it a file, or leave it out", name)
		}
	}
	if flags.Changed("add-nodes") {
		if f.addNodes < 1 || f.addNodes > maxAddedNodes {
			return fmt.Errorf("--add-nodes is %d; give a number from 1 to %d", f.addNodes, maxAddedNodes)
		}
		request.Rules.Rules = append(slices.Clone(request.Rules.Rules), addNodesRule)
		request.Rules.Cluster = map[string]policy.Fact{"add_nodes": {Value: []byte(strconv.Itoa(f.addNodes)), Origin: "--add-nodes"}}
	}
	if f.terraformPlan == "" {
		return nil
	}
	var err error
	if f.plan, err = pipeline.ReadTerraformPlan(f.terraformPlan); err != nil {
		return err
	}
	// A plan may change any list, also one that the chosen rules do not read.
	request.Sources = pipeline.Everything
	return nil
}

// check is Session.Check under the flags. It also returns the session that holds the snapshot which was judged.
func (f *whatIfFlags) check(ctx context.Context, s *pipeline.Session, member string) (*pipeline.Session, *policy.Result, error) {
	if f.plan != nil {
		prediction, err := s.Predict(ctx, f.plan, member != "")
		if err != nil {
			return nil, nil, err
		}
		return prediction.Session, prediction.Known(), nil
	}
	if f.baseline == "" {
		result, err := s.Check(ctx)
		return s, result, err
	}
	result, err := s.CheckAgainst(ctx, fileOf(f.baseline, member, ".json"))
	return s, result, err
}

// after returns the session as it would be after the plan, for a command that judges no findings, and whether that is in doubt.
func (f *whatIfFlags) after(s *pipeline.Session, member string) (*pipeline.Session, pipeline.Verdict) {
	if f.plan == nil {
		return s, pipeline.Clean
	}
	state, caveats := f.plan.Predict(s.State, member != "")
	for _, halt := range caveats.Halts {
		caveats.Doubts = append(caveats.Doubts, halt.Address+": "+halt.Reason)
	}
	warnings := slices.Concat(caveats.Doubts, caveats.Notices)
	f.plan.Conceal(&warnings)
	for _, warning := range warnings {
		f.app.note("warning: %s%s", in(member), warning)
	}
	if len(caveats.Doubts) > 0 {
		return s.With(state), pipeline.Unproven
	}
	return s.With(state), pipeline.Clean
}

// settle finishes a plan's results. An object that one member's snapshot has is no doubt for the members of other projects.
// Then the plan's sensitive values are removed.
func settle[T any](f *whatIfFlags, all *outcomes[T], skipsOf func(T) []policy.Skip, setSkips func(T, []policy.Skip)) {
	if f.plan == nil {
		return
	}
	lacking, judged := map[policy.Skip]int{}, all.succeeded()
	for _, one := range judged {
		for _, skip := range skipsOf(one.Result) {
			lacking[skip]++
		}
	}
	for i, one := range all.Clusters {
		if one.err != nil {
			continue
		}
		skips := slices.DeleteFunc(skipsOf(one.Result), func(skip policy.Skip) bool {
			return skip.Rule == pipeline.TerraformRule && terraform.IsLack(skip.Reason) && lacking[skip] < len(judged)
		})
		if setSkips(one.Result, skips); len(skips) == 0 && one.Verdict == pipeline.Unproven {
			all.Clusters[i].Verdict = pipeline.Clean
		}
	}
	f.plan.Conceal(all)
}
