// Package plan turns findings into ordered actions, and proves on a copy of the snapshot what they fix. It makes no request.
package plan

import (
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const kind = "Plan"

// Plan is the document that reconcile, cleanup and undo print and save.
type Plan struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Command is reconcile, cleanup or undo, and Rules is its --rule.
	Command string           `json:"command"`
	Rules   []string         `json:"rules"`
	Cluster snapshot.Cluster `json:"cluster"`
	Cloud   snapshot.Cloud   `json:"cloud"`
	// Subjects is set if the plan is only for the findings of some objects.
	Subjects []snapshot.Ref `json:"subjects,omitempty"`
	// Actions is in the order of execution.
	Actions []Step `json:"actions"`
	Held    []Held `json:"held"`
	// Done and Dropped hold the actions of a saved plan that are no longer needed, or no longer called for.
	Done    []Step `json:"done,omitempty"`
	Dropped []Held `json:"dropped,omitempty"`
	// Remaining is what a check is predicted to find afterwards, waived findings aside.
	Remaining []policy.Finding `json:"remaining"`
	Skipped   []policy.Skip    `json:"skipped"`
	// Unread names the sources of the chosen rules that were refused or failed.
	Unread   []string  `json:"unread"`
	Warnings []string  `json:"warnings"`
	Summary  Summary   `json:"summary"`
	TakenAt  time.Time `json:"takenAt"`

	// Before is what the chosen rules find now, and Predicted is the snapshot once Actions have run. Only Build sets them.
	Before    *policy.Result     `json:"-"`
	Predicted *snapshot.Snapshot `json:"-"`

	overLimit bool
	planner   *planner
	// repaired also holds the findings that only the plan's own actions uncover.
	repaired []policy.Finding
}

// Action is one change: a verb, its target and its parameters.
type Action = verbs.Action

// Sign says whether an action adds (+), edits (~) or removes (-).
type Sign = verbs.Sign

// Step is one action of a plan.
type Step struct {
	ID string `json:"id"`
	verbs.Action
	// After holds the IDs of the actions that must succeed first.
	After []string `json:"after"`
	// Findings holds the fingerprints of the findings that call for it, and Why tells of the first.
	Findings    []string   `json:"findings"`
	Why         string     `json:"why"`
	Sign        verbs.Sign `json:"sign"`
	Description string     `json:"description"`
	// Proof holds the sentences that permit the action.
	Proof []string `json:"proof,omitempty"`
	// Round is above 1 for an action that earlier ones uncover.
	Round int `json:"round"`
	// Deletes marks the deletion of a whole resource.
	Deletes bool `json:"deletes,omitempty"`
	// NotProven says why the outcome cannot be predicted.
	NotProven string `json:"notProven,omitempty"`
	// Irreversible says why undo cannot reverse the action.
	Irreversible string `json:"irreversible,omitempty"`
}

// Held is an action that does not run.
type Held struct {
	Step
	Reason string `json:"reason"`
	// Allow holds the gates that release it, and is empty if none does.
	Allow []string `json:"allow,omitempty"`

	// notable is set if it was reviewed, or no later plan will show it.
	notable bool
}

// Summary counts actions by their sign, and findings by what becomes of them.
type Summary struct {
	Add       int `json:"add"`
	Change    int `json:"change"`
	Remove    int `json:"remove"`
	Held      int `json:"held"`
	NotProven int `json:"notProven"`
	Fixes     int `json:"fixes"`
	Leaves    int `json:"leaves"`
}

// New returns a plan of the given actions, which it counts.
func New(command string, cluster snapshot.Cluster, cloud snapshot.Cloud, takenAt time.Time, actions []Step, held []Held) *Plan {
	p := &Plan{
		APIVersion: snapshot.APIVersion, Kind: kind, Command: command, Rules: []string{}, Cluster: cluster, Cloud: cloud, TakenAt: takenAt,
		Actions: append([]Step{}, actions...), Held: append([]Held{}, held...),
		Remaining: []policy.Finding{}, Skipped: []policy.Skip{}, Unread: []string{}, Warnings: []string{},
		Summary: Summary{Held: len(held)},
	}
	for _, step := range actions {
		switch step.Sign {
		case verbs.Adds:
			p.Summary.Add++
		case verbs.Edits:
			p.Summary.Change++
		case verbs.Removes:
			p.Summary.Remove++
		}
		if step.NotProven != "" {
			p.Summary.NotProven++
		}
	}
	return p
}

// NewStep describes a change as a step of the first round. The state supplies names, and may be nil.
func NewStep(id string, change verbs.Change, state *snapshot.Snapshot) Step {
	return Step{
		ID: id, Action: change.Action, After: []string{}, Findings: []string{}, Sign: change.Sign(),
		Description: change.Describe(state), Round: 1, Deletes: change.Deletes(), NotProven: change.Unproven(),
		Irreversible: change.Irreversible(),
	}
}

// String reads as "Router/alpha: add route 10.244.2.0/24 via 10.0.1.12".
func (s Step) String() string { return s.Target.String() + ": " + s.Description }

// Pending reports whether an action is allowed and still to be run.
func (p *Plan) Pending() bool { return len(p.Actions) > 0 || p.overLimit }

// Removes reports whether any action takes something away.
func (p *Plan) Removes() bool {
	return slices.ContainsFunc(p.Actions, func(step Step) bool { return step.Sign == verbs.Removes })
}
