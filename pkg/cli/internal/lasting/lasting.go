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
	// Stopgaps holds the IDs of the steps for the plugin's own group. They need no mention if the code repairs their findings.
	Stopgaps []string `json:"stopgaps"`

	format string
	plan   *plan.Plan
	run    command.Run
	// left is what the rules find once the code is applied.
	left []policy.Finding
}

// item is a piece of code with its comment, or only a comment.
type item struct {
	About    command.Advice `json:"about"`
	Resource *resource      `json:"resource"`
	// Group is the new security group that Resource is a rule of.
	Group   *item          `json:"group"`
	Patch   *patch         `json:"patch"`
	Actions []verbs.Action `json:"actions"`
	Because string         `json:"because"`
	Covers  []string       `json:"covers"`
}

func (i item) isCode() bool { return i.Resource != nil || i.Patch != nil }

func (i item) held(reason string) item {
	return item{About: append(i.About, command.Hint{Text: "  Held: " + reason})}
}

type question struct {
	Format   string         `json:"format"`
	Steps    []plan.Step    `json:"steps"`
	Spared   []snapshot.Ref `json:"spared"`
	Edits    []edit         `json:"edits"`
	Narrowed bool           `json:"narrowed"`
}

type edit struct {
	ID      string          `json:"id"`
	Subject snapshot.Ref    `json:"subject"`
	Why     string          `json:"why"`
	Patch   json.RawMessage `json:"patch"`
}

func tell(f policy.Finding) string { return fmt.Sprintf("%s: %s [%s]", f.Subject, f.Message, f.Rule) }

// Of works out the lasting fix for a plan that the engine has just built. Allow holds the open gates.
func Of(ctx context.Context, engine *policy.Engine, p *plan.Plan, format string, allow []string) (*Fix, error) {
	ask := question{format, p.Actions, []snapshot.Ref{}, []edit{}, len(p.Rules)+len(p.Subjects) > 0}
	for _, held := range p.Held {
		ask.Spared = append(ask.Spared, held.Target)
	}
	for _, f := range p.Remaining {
		switch fixes := engine.Fixes(f); {
		case !fixes && f.Severity != policy.Info && len(f.Actions) > 0:
			ask.Spared = append(ask.Spared, f.Subject)
		case fixes && f.Patch != nil && f.Withheld == "" && len(f.CausedBy) == 0:
			ask.Edits = append(ask.Edits, edit{f.Fingerprint, f.Subject, tell(f), f.Patch})
		}
	}
	// A rule in a group reaches other ports too, so a waiver counts even outside the plan's rules and objects.
	whole, err := engine.Unfiltered().Evaluate(ctx, p.Predicted)
	if err != nil {
		return nil, err
	}
	for _, f := range whole.Findings {
		if f.Waiver != nil || f.Withheld != "" {
			ask.Spared = append(ask.Spared, f.Subject)
		}
	}
	fix := &Fix{format: format, plan: p, run: engine.Run()}
	if err := engine.Query(ctx, p.Predicted, "data.views.lasting.fix", ask, fix); err != nil {
		return nil, err
	}
	if err := fix.holdUnproven(ctx, engine, allow); err != nil {
		return nil, err
	}
	return fix, fix.holdHarmful(ctx)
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
