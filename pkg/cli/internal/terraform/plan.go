// Package terraform predicts what a Terraform or OpenTofu plan does to a snapshot. It judges nothing.
package terraform

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Plan is the OpenStack part of a plan, as steps in the order in which they take effect.
type Plan struct {
	steps []step
	// Sensitive holds the values that must not be printed, although the cloud may show them.
	Sensitive []string
	caveats   Caveats
}

// Caveats say what a prediction leaves out.
type Caveats struct {
	// Doubts could hide a finding. Notices could not.
	Doubts, Notices []string
}

// step is one change of one resource. A replacement is two steps.
type step struct {
	address string
	// order puts creations first, parents before their children, and deletions last, children first.
	order int
	// routine marks a step that breaks nothing by itself, so that it may be left out with only a notice.
	routine bool
	run     func(*cloud) error
}

// Parse reads the output of `terraform show -json PLAN`.
func Parse(text []byte) (*Plan, error) {
	var document tfjson.Plan
	if err := json.Unmarshal(text, &document); err != nil {
		// The decoder's own message may quote a sensitive value.
		return nil, errors.New("it is not a whole plan in Terraform's JSON format")
	}
	var status struct {
		Errored bool `json:"errored"`
	}
	switch {
	case document.PlannedValues == nil && document.ResourceChanges == nil:
		return nil, errors.New("it holds no planned values, so it is a state or another document, and not a plan")
	case json.Unmarshal(text, &status) != nil || status.Errored:
		return nil, errors.New("planning ended with an error, so the plan lacks changes")
	}

	p, values := &Plan{}, newResolver(&document)
	for _, change := range document.ResourceChanges {
		if change == nil || change.Change == nil || len(change.Change.Actions) == 0 {
			return nil, errors.New("one of its resource changes has no actions")
		}
		if err := p.add(change, values); err != nil {
			return nil, fmt.Errorf("%s: %w", change.Address, err)
		}
	}
	if len(document.DeferredChanges) > 0 {
		p.caveats.Doubts = append(p.caveats.Doubts, "Terraform has deferred some changes to a later plan, so their effect is not known")
	}
	if len(p.steps)+len(p.caveats.Doubts)+len(p.caveats.Notices) == 0 {
		p.caveats.Notices = append(p.caveats.Notices, "The Terraform plan changes no OpenStack resource.")
	}
	slices.SortStableFunc(p.steps, func(a, b step) int { return cmp.Or(a.order-b.order, strings.Compare(a.address, b.address)) })
	return p, nil
}

func (p *Plan) add(change *tfjson.ResourceChange, values *resolver) error {
	name, isOpenStack := strings.CutPrefix(change.Type, "openstack_")
	if !isOpenStack || change.Mode == tfjson.DataResourceMode || !creates(change) && !deletes(change) && !change.Change.Actions.Update() {
		return nil
	}
	rank := slices.IndexFunc(models, func(row modelRow) bool { return row.name == name })
	if rank < 0 {
		p.caveats.add(cannotMatter(name, change.Change.Actions.Create()), change.Address, errors.New("this type of resource is not modelled"))
		return nil
	}
	read := values.read(change, models[rank].attributes())
	p.Sensitive = append(p.Sensitive, read.sensitive...)
	steps, err := models[rank].steps(change, read, rank)
	p.steps = append(p.steps, steps...)
	return err
}

func creates(change *tfjson.ResourceChange) bool {
	return slices.Contains(change.Change.Actions, tfjson.ActionCreate)
}

func deletes(change *tfjson.ResourceChange) bool {
	return slices.Contains(change.Change.Actions, tfjson.ActionDelete)
}

func (c *Caveats) add(harmless bool, address string, reason error) {
	text := fmt.Sprintf("The change to %s was left out, because %v", address, reason)
	if harmless {
		c.Notices = append(c.Notices, text+". No rule depends on that change.")
	} else if !slices.Contains(c.Doubts, text) {
		c.Doubts = append(c.Doubts, text)
	}
}

// Steps is the number of steps that Apply can take.
func (p *Plan) Steps() int { return len(p.steps) }

// Address names the resource that a step changes. Steps count from zero.
func (p *Plan) Address(step int) string { return p.steps[step].address }

// Apply returns a copy of the snapshot as it would be after the first steps of the plan.
func (p *Plan) Apply(state *snapshot.Snapshot, steps int) (*snapshot.Snapshot, Caveats) {
	edited := &cloud{Snapshot: state.Clone()}
	caveats := Caveats{Doubts: slices.Clone(p.caveats.Doubts), Notices: slices.Clone(p.caveats.Notices)}
	for _, step := range p.steps[:steps] {
		if err := step.run(edited); err != nil {
			caveats.add(step.routine, step.address, err)
		}
	}
	return edited.Snapshot, caveats
}
