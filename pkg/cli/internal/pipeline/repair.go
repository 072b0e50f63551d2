package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// RepairOptions says what a repair may do, and what counts as done.
type RepairOptions struct {
	// Plan goes to plan.Build. The pipeline sets its Command. Reviewed is a saved plan, whose rules are the default.
	Plan   plan.Options
	FailOn policy.Severity
	// Objects, if any, limit the repair to their findings and the causes of those. The runner must have the views.
	Objects []views.ObjectName
}

func (o RepairOptions) rules() []string {
	if len(o.Plan.Rules) == 0 && o.Plan.Reviewed != nil {
		return o.Plan.Reviewed.Rules
	}
	return o.Plan.Rules
}

// Request reads what every enabled rule reads, since the proof of a plan asks them all what the plan would break.
func (o RepairOptions) Request() Request {
	request := Request{Rules: policy.Options{Rules: o.rules()}, Sources: planSources}
	if len(o.Objects) > 0 {
		request.Sources = Everything
	}
	return request
}

func planSources(engine *policy.Engine) []string {
	return slices.Concat(engine.Unfiltered().Sources(policy.ProofQuery), plan.Sources)
}

// Repair is a plan for a session's target, and the way to apply it.
type Repair struct {
	*Session
	// Plan is the first plan. An apply makes later ones from fresh snapshots.
	Plan *plan.Plan
	// Refusal says why the plan is only a preview and cannot be applied. It is empty otherwise.
	Refusal string

	options RepairOptions
	// cleanup is nil for reconcile.
	cleanup *cleanup
}

// Reconcile reads the target, and plans the repair of what the rules find.
func (r *Runner) Reconcile(ctx context.Context, target Target, options RepairOptions) (*Repair, error) {
	s, err := r.Open(ctx, target, options.Request())
	if err != nil {
		return nil, err
	}
	return s.Reconcile(ctx, options)
}

// Reconcile plans on the session's present snapshot. The session must have been opened with options.Request().
func (s *Session) Reconcile(ctx context.Context, options RepairOptions) (_ *Repair, err error) {
	if len(options.Objects) > 0 {
		if options.Plan.Subjects, err = s.subjectsOf(ctx, options.Objects); err != nil {
			return nil, err
		}
	} else if options.Plan.Reviewed != nil {
		options.Plan.Subjects = options.Plan.Reviewed.Subjects
	}
	options.Plan.Command = "reconcile"
	return s.repair(ctx, options, nil)
}

func (s *Session) repair(ctx context.Context, options RepairOptions, deleted *cleanup) (_ *Repair, err error) {
	options.Plan.Rules = options.rules()
	r := &Repair{Session: s, options: options, cleanup: deleted}
	if r.Refusal, err = r.adapt(ctx); err != nil {
		return nil, err
	}
	if r.Plan, err = r.build(ctx, options.Plan.Reviewed); err != nil {
		return nil, err
	}
	if r.Refusal != "" {
		r.Plan.Warnings = append(r.Plan.Warnings, "this is only a preview, and --apply refuses: "+r.Refusal)
	}
	return r, nil
}

// adapt prepares a snapshot that was just read, and says why nothing may be applied to it, if that is so.
func (r *Repair) adapt(ctx context.Context) (refusal string, err error) {
	if r.cleanup == nil {
		return "", nil
	}
	return r.cleanup.adapt(ctx, r.Session)
}

func (r *Repair) build(ctx context.Context, reviewed *plan.Plan) (built *plan.Plan, err error) {
	options := r.options.Plan
	options.Reviewed = reviewed
	if r.cleanup != nil {
		options.QuarantineOwner = r.cleanup.settings.NetworkID + "/" + r.cleanup.CAPICluster + "/" + r.Target.Facts.Name
	}
	err = r.Step(ctx, "Planning", func(ctx context.Context) error {
		built, err = plan.Build(ctx, r.Engine, r.State, options)
		return err
	})
	return built, err
}

func (r *Repair) replan(ctx context.Context, reviewed *plan.Plan) (*plan.Plan, error) {
	if err := r.Refresh(ctx); err != nil {
		return nil, err
	}
	refusal, err := r.adapt(ctx)
	switch {
	case err != nil:
		return nil, err
	case refusal != "" && reviewed != nil:
		return nil, errors.New(refusal)
	}
	return r.build(ctx, reviewed)
}

// Apply runs the plan and checks again. The result tells what was done even if there is an error.
// Afterwards State is the latest snapshot that could be read.
func (r *Repair) Apply(ctx context.Context, applier *apply.Applier) (*apply.Result, error) {
	switch nothing := (&apply.Result{Outcomes: []apply.Outcome{}}); {
	case r.Refusal != "":
		return nothing, errors.New("nothing was changed: " + r.Refusal)
	case r.Connection == nil:
		return nothing, errNotLive
	}
	return applier.Apply(ctx, r.Plan, r.options.Plan.Reviewed != nil, r.replan)
}

// ApplyWithJournal is Apply with the journal at a path, which is created at the first write. Note may be nil.
// The result is nil if the journal cannot be used.
func (r *Repair) ApplyWithJournal(ctx context.Context, path string, note func(line string)) (*apply.Result, error) {
	if r.Connection == nil {
		return nil, errNotLive
	}
	journal, err := apply.OpenJournal(path, r.State.Cluster, r.State.Cloud)
	if err != nil {
		return nil, fmt.Errorf("cannot add to the journal %s: %w; or give --journal a new file", path, err)
	}
	defer journal.Close()
	applier := apply.New(r.Connection, journal)
	applier.Note, applier.Commands = note, r.Engine.Run()
	return r.Apply(ctx, applier)
}

// Verdict judges the latest plan: r.Plan before an apply, and the result's After once Apply has returned no error.
func (r *Repair) Verdict(latest *plan.Plan) Verdict {
	if r.Refusal != "" || latest.Pending() || r.cleanup != nil && slices.ContainsFunc(latest.Before.Findings, r.blocksNetwork) {
		return Findings
	}
	verdict := Judge(latest.Before, r.options.FailOn)
	if verdict == Clean && len(latest.Unread) > 0 {
		return Unproven
	}
	return verdict
}
