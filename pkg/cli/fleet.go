package cli

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
)

// fleet is the clusters that a command reads. Without a fleet flag it has one member, which has no name.
type fleet struct {
	*fleetFlags
	runner  *pipeline.Runner
	members []pipeline.Member
}

// open lists the fleet, and reads none of its clusters.
func (f *fleetFlags) open(ctx context.Context, needs compilation) (*fleet, error) {
	if !f.given() {
		runner, target, err := f.app.prepare(needs)
		return f.app.fleetOfOne(runner, target), err
	}
	runner, err := f.app.runner(needs)
	if err != nil {
		return nil, err
	}
	members, err := f.list(ctx, runner)
	return &fleet{f, runner, members}, err
}

// openEvenIfDown is open for a command that has something to say of a cluster that does not answer.
func (f *fleetFlags) openEvenIfDown(ctx context.Context, needs compilation) (*fleet, error) {
	clusters, err := f.open(ctx, needs)
	if err != nil {
		return nil, err
	}
	for i := range clusters.members {
		clusters.members[i].Target.Connect.EvenIfDown = true
	}
	return clusters, nil
}

func (a *app) fleetOfOne(runner *pipeline.Runner, target pipeline.Target) *fleet {
	return &fleet{&fleetFlags{app: a}, runner, []pipeline.Member{{Target: target}}}
}

func (f *fleet) alone() bool { return f.members[0].Alone() }

// outcome is what a command made of one member.
type outcome[T any] struct {
	Name    string           `json:"name"`
	Verdict pipeline.Verdict `json:"exit"`
	Error   string           `json:"error,omitempty"`
	Result  T                `json:"result,omitempty"`
	err     error
}

// outcomes has each cluster once. The notices name the members that are a second name for one.
type outcomes[T any] struct {
	Clusters []outcome[T] `json:"clusters"`
	Notices  []string     `json:"notices"`
	alone    bool
}

// visitor judges one member. It is called from several goroutines at a time.
type visitor[T any] func(member pipeline.Member, s *pipeline.Session) (T, pipeline.Verdict, error)

// forEach reads and visits every member. The failure of a member that is alone is the command's own.
func forEach[T any](ctx context.Context, f *fleet, request pipeline.Request, visit visitor[T]) (*outcomes[T], error) {
	defer f.showProgress()()
	all := make([]outcome[T], len(f.members))
	request.SharesEngines = true
	err := f.runner.ForEach(ctx, f.members, request, func(i int, s *pipeline.Session, err error) {
		if all[i].err = err; err == nil {
			all[i].Result, all[i].Verdict, all[i].err = visit(f.members[i], s)
		}
		f.app.progress.count("cluster")
	})
	if err != nil {
		return nil, err
	}
	return gather(f, all)
}

// gather takes an outcome for each member, in their order.
func gather[T any](f *fleet, all []outcome[T]) (*outcomes[T], error) {
	f.app.deadline.liftDefault()
	o := &outcomes[T]{Notices: []string{}, alone: f.alone()}
	for i, one := range all {
		switch one.Name = f.members[i].Name; {
		case one.err != nil && o.alone:
			return nil, one.err
		case pipeline.IsDuplicate(one.err):
			o.Notices = append(o.Notices, fmt.Sprintf("%s is left out: %s.", one.Name, one.err))
			continue
		case one.err != nil:
			one.Verdict, one.Error = pipeline.Failed, one.err.Error()
		}
		o.Clusters = append(o.Clusters, one)
	}
	return o, nil
}

func (o *outcomes[T]) succeeded() []outcome[T] {
	return slices.DeleteFunc(slices.Clone(o.Clusters), func(one outcome[T]) bool { return one.err != nil })
}

func (o *outcomes[T]) verdict() (worst pipeline.Verdict) {
	for _, one := range o.Clusters {
		worst = pipeline.Worst(worst, one.Verdict)
	}
	return worst
}

// noteFailures explains exit code 1 where the result does not.
func (o *outcomes[T]) noteFailures(a *app) {
	for _, one := range o.Clusters {
		if one.err != nil {
			a.note("error: %s: %s", one.Name, one.Error)
		}
	}
}

// noteLeftOut tells of every member that gave no result.
func (o *outcomes[T]) noteLeftOut(a *app) {
	for _, notice := range o.Notices {
		a.note("%s", notice)
	}
	o.noteFailures(a)
}

// in starts a note about a member.
func in(member string) string {
	if member == "" {
		return ""
	}
	return "in " + member + ", "
}

// showProgress counts clusters. A member that is alone shows its own steps.
func (f *fleet) showProgress() (stop func()) {
	if f.alone() {
		return func() {}
	}
	return f.app.progress.show(fmt.Sprintf("Reading %d clusters", len(f.members)))
}

// runOf gives the flags that make one of the plugin's own commands reach one member.
func (f *fleet) runOf(member string) command.Run {
	if member == "" {
		return command.Run{Plugin: f.app.givenFlags()}
	}
	choice := command.Option("--context", member)
	switch saved := f.members[slices.IndexFunc(f.members, func(m pipeline.Member) bool { return m.Name == member })].File(); {
	case saved != "":
		choice = command.Option("--snapshot", saved)
	case len(f.capiClusters) > 0:
		choice = command.Option("--capi-cluster", member)
	}
	return command.Run{Plugin: append(f.app.givenFlags(slices.Concat(fleetFlagNames, []string{"snapshot"})...), choice)}
}

// fileOf is a member's file, where a flag names a file for one cluster and a directory for a fleet.
// A context's name may hold any character, so the name is escaped as in a URL.
func fileOf(path, member, extension string) string {
	if member == "" || path == "" {
		return path
	}
	name := url.QueryEscape(member)
	if rest, hidden := strings.CutPrefix(name, "."); hidden {
		name = "%2E" + rest
	}
	return filepath.Join(path, strings.ReplaceAll(name, "%40", "@")+extension)
}

// makeDirectory prepares such a flag's directory.
func (f *fleet) makeDirectory(flag, path string) error {
	if f.alone() || path == "" {
		return nil
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return fmt.Errorf("for a fleet, --%s is a directory with a file for each cluster: %w", flag, err)
	}
	return nil
}
