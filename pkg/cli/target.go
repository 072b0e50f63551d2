package cli

import (
	_ "embed"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

//go:embed demo.json
var demo []byte

// compilation says which policies a command needs.
type compilation bool

const (
	withViews compilation = false
	// rulesOnly is quicker, and is for a command that queries nothing under data.views.
	rulesOnly compilation = true
)

// runner checks the shared flags, loads the config, and starts to compile the policies.
func (a *app) runner(needs compilation) (*pipeline.Runner, error) {
	if err := a.flags.validate(); err != nil {
		return nil, err
	}
	cfg, err := config.Load(a.flags.config)
	if err != nil {
		return nil, err
	}
	return pipeline.NewRunner(a.runnerOptions(cfg, needs)), nil
}

func (a *app) runnerOptions(cfg *config.Config, needs compilation) pipeline.Options {
	options := pipeline.Options{
		Config: cfg, Policies: a.flags.policies, RulesOnly: bool(needs), Timeout: a.flags.timeout,
		Warn: func(warning string) { a.note("warning: %s", warning) },
	}
	// From files, the timeout is that of the whole command.
	if !a.flags.offline() {
		options.Allow = a.deadline.allow
	}
	return options
}

// liveTarget is the cluster and the project that the shared flags name, whatever --snapshot says.
func (a *app) liveTarget() pipeline.Target {
	flags, output := &a.flags, a.command.Flags().Lookup("output")
	return pipeline.Target{
		Connect: collect.Options{
			Kube:                 flags.kube,
			ManagementContext:    flags.managementContext,
			ManagementKubeconfig: flags.managementKubeconfig,
			PeerContexts:         flags.peerContexts,
			PeerKubeconfigs:      flags.peerKubeconfigs,
			Cloud:                flags.cluster.Cloud,
			Region:               flags.cluster.Region,
			FromCluster:          flags.fromCluster,
			AskPassword:          a.passwordPrompt(),
		},
		Facts: flags.cluster, Grace: flags.grace, NoGrace: flags.grace == 0, Claims: flags.claims, WholeLists: output != nil && output.Value.String() == "wide",
		Flags:    a.givenFlags(slices.Concat(fleetFlagNames, []string{"rule"})...),
		Progress: pipeline.Progress{Step: a.progress.show, Timed: a.timed},
	}
}

// prepare returns a runner and the one target that the shared flags name.
func (a *app) prepare(needs compilation) (*pipeline.Runner, pipeline.Target, error) {
	target := a.liveTarget()
	runner, err := a.runner(needs)
	switch {
	case err != nil:
	case a.flags.offline():
		target.Snapshot, err = a.readSnapshot()
	case a.flags.capiCluster != "":
		var members []pipeline.Member
		if members, err = runner.Members(a.command.Context(), pipeline.Fleet{Base: target, CAPIClusters: []string{a.flags.capiCluster}}); err == nil {
			target = members[0].Target
		}
	}
	return runner, target, err
}

func (a *app) timed(what, name string, took time.Duration) {
	a.progress.count(what)
	a.noteTime(what, name, took)
}

func (a *app) noteTime(what, name string, took time.Duration) {
	if a.flags.verbosity > 0 {
		a.note("%-6s %-42s %8.1f ms", what, name, took.Seconds()*1000)
	}
}

func (a *app) readSnapshot() (*snapshot.Snapshot, error) {
	switch {
	case a.flags.demo:
		return snapshot.Parse(demo)
	case a.flags.snapshot != "-":
		return pipeline.ReadSnapshot(a.flags.snapshot)
	}
	text, err := textfile.ReadFrom(a.in, textfile.MaxDocument)
	if err != nil {
		return nil, fmt.Errorf("cannot read the snapshot on standard input: %w; give --snapshot a file written by: %s snapshot --out FILE", err, commandName)
	}
	state, err := snapshot.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("cannot read the snapshot on standard input: %w", err)
	}
	return state, nil
}
