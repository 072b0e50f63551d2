package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Sources lists what a plan reads besides what its rules do.
var Sources = []string{"openstack.network_quotas", "openstack.security_groups"}

// warnings tells what may stop the plan, or weakens its proof.
func (p *planner) warnings(outcome *simulation) []string {
	warnings := slices.Concat(limitWarnings(outcome), quotaWarnings(p.state, outcome.ran))
	blinded := newlySkipped(p.before, outcome.result)
	for _, rule := range slices.Sorted(maps.Keys(blinded)) {
		warnings = append(warnings, fmt.Sprintf("after this plan, %s will be skipped: %s", rule, blinded[rule]))
	}
	if outcome.unfinished {
		warnings = append(warnings, fmt.Sprintf("the repairs still uncover more problems after %d rounds; apply this plan, and then plan again", maxRounds))
	}
	return warnings
}

// noteBlindSpots tells what the plan was made without: sources of the chosen rules, and other rules for its proof.
func (p *Plan) noteBlindSpots(engine *policy.Engine, state *snapshot.Snapshot, wide *policy.Result) {
	for _, name := range engine.Sources() {
		source := state.Source(name)
		if source.State != snapshot.Forbidden && source.State != snapshot.Failed || name == shapes.LogsSource {
			continue
		}
		// The roles of the first release cannot read an optional source, and a healthy cluster keeps exit 0 under them.
		if !shapes.IsOptional(name) {
			p.Unread = append(p.Unread, name)
		}
		// A skipped rule has said so already.
		if len(p.Skipped) == 0 || name == shapes.RestrictionsSource {
			p.Warnings = append(p.Warnings, fmt.Sprintf("the plan was made without %s, which is %s: %s", name, source.State, source.Detail))
		}
	}
	blind := map[string]bool{}
	for _, skip := range wide.Skipped {
		blind[skip.Rule] = true
	}
	for _, skip := range p.Skipped {
		delete(blind, skip.Rule)
	}
	if len(blind) > 0 && len(p.Actions) > 0 {
		p.Warnings = append(p.Warnings, "these rules were skipped, so the plan was not tested against them (run check to see why): "+
			strings.Join(slices.Sorted(maps.Keys(blind)), ", "))
	}
}

func limitWarnings(outcome *simulation) []string {
	const most = 5
	var warnings []string
	seen := map[string]bool{}
	for _, action := range outcome.ran {
		key := action.change.Verb + " " + action.change.Target.Key()
		if seen[key] || action.change.Sign() != verbs.Adds {
			continue
		}
		seen[key] = true
		if after, err := action.change.Find(outcome.state); err == nil && action.change.Limit(outcome.state, after) != "" {
			warnings = append(warnings, action.change.Target.String()+" "+action.change.Limit(outcome.state, after))
		}
	}
	if len(warnings) > most {
		return append(warnings[:most], fmt.Sprintf("%d more resources would be over a limit", len(warnings)-most))
	}
	return warnings
}

// defaultRules is how many rules a new group has for a moment. They count against the quota.
const defaultRules = 2

func quotaWarnings(state *snapshot.Snapshot, actions []*action) []string {
	wanted := map[string]int{}
	for _, action := range actions {
		for name, amount := range action.change.Quota() {
			wanted[name] += amount
		}
	}
	if wanted["security_group"] > 0 {
		wanted["security_group_rule"] = max(wanted["security_group_rule"], defaultRules)
	}
	var warnings []string
	for _, raw := range state.Items("openstack.network_quotas") {
		var quota shapes.Quota
		if shapes.Decode(raw, &quota) != nil || quota.Limit < 0 {
			continue
		}
		if free := max(quota.Limit-quota.Used-quota.Reserved, 0); wanted[quota.ID] > free {
			warnings = append(warnings, fmt.Sprintf("the plan needs %d of the %s quota, and %d of %d are free; delete what you do not need, or ask the cloud's operator to raise the quota",
				wanted[quota.ID], quota.ID, free, quota.Limit))
		}
	}
	return warnings
}
