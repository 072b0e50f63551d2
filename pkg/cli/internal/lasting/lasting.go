// Package lasting prints a plan as code for the tool that manages the cluster. The policies' view `lasting` says what goes where.
package lasting

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// The output formats.
const (
	Terraform = "terraform"
	Patch     = "patch"
)

// IsFormat reports whether an output format is one of this package's.
func IsFormat(format string) bool { return format == Terraform || format == Patch }

// Fix is the lasting fix of one cluster, in one format.
type Fix struct {
	Items []item `json:"items"`
	// Covers holds the IDs of the steps that the items stand for together.
	Covers []string `json:"covers"`

	format string
	plan   *plan.Plan
	run    command.Run
}

// item is a piece of code with its comment, or only a comment.
type item struct {
	About    command.Advice `json:"about"`
	Resource *resource      `json:"resource"`
	Patch    *patch         `json:"patch"`
	Actions  []verbs.Action `json:"actions"`
	Because  string         `json:"because"`
	Covers   []string       `json:"covers"`
}

type question struct {
	Format   string         `json:"format"`
	Steps    []plan.Step    `json:"steps"`
	Held     []snapshot.Ref `json:"held"`
	Edits    []finding      `json:"edits"`
	Waived   []finding      `json:"waived"`
	Narrowed bool           `json:"narrowed"`
}

type finding struct {
	ID      string          `json:"id"`
	Rule    string          `json:"rule"`
	Subject snapshot.Ref    `json:"subject"`
	Why     string          `json:"why"`
	Patch   json.RawMessage `json:"patch"`
}

func summarise(f policy.Finding) finding {
	return finding{f.Fingerprint, f.Rule, f.Subject, tell(f), f.Patch}
}

func tell(f policy.Finding) string { return fmt.Sprintf("%s: %s [%s]", f.Subject, f.Message, f.Rule) }

// Of works out the lasting fix for a plan that the engine has just built. Allow holds the open gates.
func Of(ctx context.Context, engine *policy.Engine, p *plan.Plan, format string, allow []string) (*Fix, error) {
	ask := question{format, p.Actions, []snapshot.Ref{}, []finding{}, []finding{}, len(p.Rules)+len(p.Subjects) > 0}
	for _, held := range p.Held {
		ask.Held = append(ask.Held, held.Target)
	}
	for _, f := range p.Remaining {
		if f.Patch != nil && f.Withheld == "" && len(f.CausedBy) == 0 && engine.Fixes(f) {
			ask.Edits = append(ask.Edits, summarise(f))
		}
	}
	// A rule in a group reaches other ports too, so a waiver counts even outside the plan's rules and objects.
	whole, err := engine.Unfiltered().Evaluate(ctx, p.Predicted)
	if err != nil {
		return nil, err
	}
	for _, f := range whole.Findings {
		if f.Waiver != nil || f.Withheld != "" {
			ask.Waived = append(ask.Waived, summarise(f))
		}
	}
	fix := &Fix{format: format, plan: p, run: engine.Run()}
	if err := engine.Query(ctx, p.Predicted, "data.views.lasting.fix", ask, fix); err != nil {
		return nil, err
	}
	return fix, fix.restrain(ctx, engine, allow)
}

// restrain turns into a comment the code whose actions a plan would hold, since it is a write that the user makes on our word.
func (f *Fix) restrain(ctx context.Context, engine *policy.Engine, allow []string) (err error) {
	key := func(item, action int) string { return fmt.Sprint(item, ".", action) }
	asked := map[string]verbs.Action{}
	for i := range f.Items {
		if f.Items[i].Actions, err = verbs.Check(f.Items[i].Actions, f.plan.Predicted); err != nil {
			return err
		}
		for j, action := range f.Items[i].Actions {
			asked[key(i, j)] = action
		}
	}
	proofs, err := engine.Proofs(ctx, f.plan.Predicted, asked)
	if err != nil {
		return err
	}
	for i := range f.Items {
		var refusal string
		var gates []string
		for j, action := range f.Items[i].Actions {
			proof := proofs[key(i, j)]
			refusal, gates = cmp.Or(refusal, proof.Refusal), verbs.MergeGates(gates, slices.Concat(action.Needs, proof.Needs))
		}
		if refusal == "" && slices.ContainsFunc(gates, func(gate string) bool { return !slices.Contains(allow, gate) }) {
			if refusal = "it needs --allow " + strings.Join(gates, ","); f.Items[i].Because != "" {
				refusal += ", because " + f.Items[i].Because
			}
		}
		if refusal != "" {
			f.Items[i] = item{About: append(f.Items[i].About, command.Hint{Text: "  Held: " + refusal})}
		}
	}
	return nil
}

// Write prints the code, and then all else as comments.
func (f *Fix) Write(out io.Writer) error {
	write := f.patches
	if f.format == Terraform {
		write = f.resources
	}
	code, err := write()
	if err != nil {
		return err
	}
	cluster, cloud := f.plan.Cluster, f.plan.Cloud
	title := fmt.Sprintf("The lasting fix for cluster %s in project %s.", cmp.Or(cluster.Context, cluster.UID), cmp.Or(cloud.ProjectName, cloud.ProjectID))
	if len(code) == 0 {
		code = []string{comment("There is no code to print.")}
	}
	_, err = io.WriteString(out, strings.Join(slices.Concat([]string{comment(title)}, code, f.notes(), f.rest()), "\n"))
	return err
}
