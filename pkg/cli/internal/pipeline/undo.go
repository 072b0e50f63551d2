package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// ListJournals is the next step of an error about a journal.
var ListJournals = command.Next{Command: command.Plugin("undo")}

// UndoCommand is the line that reverses this repair's journal, in the same cluster and with the same credentials.
func (r *Repair) UndoCommand(journal string) string {
	run := r.Engine.Run()
	run.Plugin = append(command.New("--apply"), run.Plugin...)
	// Otherwise undo goes without the Cluster, which Cluster API may have deleted by then.
	if r.cleanup != nil && r.Target.Connect.FromCluster {
		run.Plugin = withOption(run.Plugin, "--capi-cluster", r.cleanup.CAPICluster)
	}
	return run.Line(command.Plugin("undo").On(journal))
}

// Undo is the plan that reverses a journal, and the way to apply it.
type Undo struct {
	*apply.Reversal
	Journal *apply.Journal
	// Connection is nil if the plan needed no API.
	Connection *collect.Connection

	runner *Runner
	target Target
}

// Undo plans the reverse of the journal at a path. It connects only to apply the plan or to ask guards,
// and to the cluster only if it must: the change that is being undone may have cut the cluster off.
func (r *Runner) Undo(ctx context.Context, target Target, path string, applying bool) (*Undo, error) {
	u := &Undo{runner: r, target: target}
	var err error
	if u.Journal, err = apply.ReadJournal(path); err == nil {
		u.Reversal, err = u.Journal.Reversal()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the journal %s: %w; to list the journals, run: %w", path, err, ListJournals)
	}
	catalog, err := r.Catalog()
	if err != nil {
		return nil, err
	}
	sources, guarded := catalog.GuardSources()
	if len(u.Actions) == 0 || !applying && !guarded {
		return u, nil
	}
	return u, r.Limit(ctx, func(ctx context.Context) error {
		needsCluster := u.InKubernetes() || target.Connect.FromCluster ||
			slices.ContainsFunc(sources, func(source string) bool { return strings.HasPrefix(source, "kubernetes.") })
		if err := u.connect(ctx, needsCluster); err != nil || !guarded {
			return err
		}
		return u.askGuards(ctx, catalog, sources)
	})
}

func (u *Undo) connect(ctx context.Context, needsCluster bool) (err error) {
	cluster := u.Journal.Cluster
	needsCluster = needsCluster && cluster.UID+cluster.Context != ""
	if u.Connection = u.target.Connection; u.Connection == nil {
		options := u.runner.ConnectOptions(u.target, cluster.Context)
		options.CloudOnly = !needsCluster
		if u.Connection, err = collect.Connect(ctx, options); err != nil {
			return err
		}
	}
	if needsCluster {
		cluster = u.Connection.Cluster()
	}
	return plan.SameTarget("journal", u.Journal.Cluster, u.Journal.Cloud, cluster, u.Connection.Cloud())
}

func (u *Undo) askGuards(ctx context.Context, catalog *policy.Catalog, sources []string) error {
	actions, kinds := map[string]verbs.Action{}, map[string]bool{}
	for _, step := range u.Actions {
		actions[step.ID], kinds[step.Target.Kind] = step.Action, true
	}
	// Guards are shown each action's target.
	var targetSources []string
	for _, collection := range shapes.Collections {
		if kinds[collection.Kind] {
			targetSources = append(targetSources, collection.Source)
		}
	}
	state, err := u.Connection.Snapshot(ctx, func() ([]string, error) { return slices.Concat(sources, targetSources), nil })
	if err != nil {
		return err
	}
	for _, name := range targetSources {
		if source := state.Source(name); !source.State.Known() {
			return fmt.Errorf("the guards cannot judge the undo, since %s is %s: %s", name, source.State, source.Detail)
		}
	}
	state.Cluster = u.Journal.Cluster
	engine, err := catalog.Engine(u.target.EngineOptions(policy.Options{}, u.runner.config.For(state.Cluster.Context)))
	if err != nil {
		return err
	}
	vetoes, err := engine.Vetoes(ctx, state, actions)
	u.Veto(vetoes)
	return err
}

// Apply runs the plan, which must have been made for applying. Note may be nil.
func (u *Undo) Apply(ctx context.Context, note func(line string)) (*apply.Result, error) {
	defer u.Journal.Close()
	applier := &apply.Applier{Journal: u.Journal}
	if u.Connection != nil {
		applier = apply.New(u.Connection, u.Journal)
	}
	if err := u.stopWatch(ctx); err != nil && note != nil {
		note("warning: watch could not be told of this undo, so a replica that lacks this journal may make the repair again: " + err.Error())
	}
	applier.Note = note
	return applier.Undo(ctx, u.Reversal)
}

// Verdict is Findings while a change of the journal still stands.
func (u *Undo) Verdict(applied bool) Verdict {
	if len(u.Held) > 0 || !applied && len(u.Actions) > 0 {
		return Findings
	}
	return Clean
}

// LastJournal returns the path of the target's latest journal that changed something, whether or not it has been undone.
// So repeating "undo --last" never reaches further back than the user meant.
//
// It goes by the cluster's UID. If the cluster does not answer, it goes by the name of the kubeconfig context.
func (r *Runner) LastJournal(ctx context.Context, target Target, journals []apply.JournalSummary) (string, error) {
	var connection *collect.Connection
	err := r.Limit(ctx, func(ctx context.Context) (err error) {
		options := r.ConnectOptions(target, target.Context())
		if connection, err = collect.Connect(ctx, options); err != nil && !options.FromCluster {
			options.CloudOnly = true
			connection, err = collect.Connect(ctx, options)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	cluster, cloud := connection.Cluster(), connection.Cloud()
	for _, journal := range slices.Backward(journals) {
		sameCluster := journal.Cluster.UID == cluster.UID
		if cluster.UID == "" {
			sameCluster = journal.Cluster.Context == target.Context()
		}
		if sameCluster && journal.Cloud.ProjectID == cloud.ProjectID && journal.Cloud.Region == cloud.Region &&
			journal.Reversible+journal.Permanent+journal.Reversed > 0 {
			return journal.Path, nil
		}
	}
	return "", fmt.Errorf("there is no journal for this cluster and project; to list all journals, run: %w", ListJournals)
}
