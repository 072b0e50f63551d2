package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

// fleetFlags choose many clusters in place of one.
type fleetFlags struct {
	app                    *app
	allContexts            bool
	contexts, capiClusters []string
}

var fleetFlagNames = []string{"all-contexts", "contexts", "capi-clusters"}

func addFleetFlags(app *app, cmd *cobra.Command) *fleetFlags {
	f, flags := &fleetFlags{app: app}, cmd.Flags()
	flags.BoolVar(&f.allContexts, "all-contexts", false, "run for every context of the kubeconfig")
	flags.StringSliceVar(&f.contexts, "contexts", nil, "run for the contexts of the kubeconfig that match `GLOB`,...")
	flags.StringSliceVar(&f.capiClusters, "capi-clusters", nil,
		"run for the Cluster API clusters whose NAMESPACE/NAME matches `GLOB`,...; this reads their kubeconfig and identity Secrets")
	_ = cmd.RegisterFlagCompletionFunc("contexts", completeFrom(app.contextNames))
	return f
}

// given reports whether the command is to run for a fleet.
func (f *fleetFlags) given() bool { return f.live() || f.folder() != "" }

func (f *fleetFlags) live() bool { return f.allContexts || len(f.contexts)+len(f.capiClusters) > 0 }

// folder is --snapshot, if that names a directory.
func (f *fleetFlags) folder() string {
	if info, err := os.Stat(f.app.flags.snapshot); err == nil && info.IsDir() {
		return f.app.flags.snapshot
	}
	return ""
}

var (
	// flagsOfOneCluster would hand one cluster's resources to every member.
	flagsOfOneCluster = []string{"cluster-name", "csi-cluster-id", "router", "claim", "capi-cluster"}
	// flagsOfOneContext would send one cluster's credentials to every member.
	flagsOfOneContext = []string{
		"context", "cluster", "user", "server", "token", "username", "password",
		"client-certificate", "client-key", "certificate-authority", "tls-server-name",
	}
)

func (f *fleetFlags) validate() error {
	fromKubeconfig, changed := f.allContexts || len(f.contexts) > 0, f.app.command.Flags().Changed
	switch {
	case f.allContexts && len(f.contexts) > 0, fromKubeconfig && len(f.capiClusters) > 0:
		return errors.New("--all-contexts, --contexts and --capi-clusters each name a fleet; give one of them")
	case f.live() && f.app.flags.offline():
		return errors.New("--snapshot and --demo cannot be combined with the flags of a live fleet; for a saved fleet, give only --snapshot DIR")
	}
	if i := slices.IndexFunc(flagsOfOneCluster, changed); i >= 0 {
		return fmt.Errorf("--%s is about one cluster, so it cannot be given for a fleet; run that cluster alone, or see `contexts` in the config file", flagsOfOneCluster[i])
	}
	if i := slices.IndexFunc(flagsOfOneContext, changed); i >= 0 && fromKubeconfig {
		return fmt.Errorf("--%s is about one context, so it cannot be given with --all-contexts or --contexts; leave it out", flagsOfOneContext[i])
	}
	return nil
}

// members lists the fleet, and reads none of its clusters.
func (f *fleetFlags) members(ctx context.Context, runner *pipeline.Runner) ([]pipeline.Member, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	fleet := pipeline.Fleet{Base: f.app.liveTarget(), Contexts: f.contexts, CAPIClusters: f.capiClusters, Folder: f.folder()}
	if f.allContexts {
		fleet.Contexts = []string{"*"}
	}
	// The progress line counts clusters, and not the steps of each.
	fleet.Base.Progress = pipeline.Progress{Timed: f.app.noteTime}
	if ask := fleet.Base.Connect.AskPassword; ask != nil {
		fleet.Base.Connect.AskPassword = func(prompt string) (password string, err error) {
			f.app.progress.pause(func() { password, err = ask(prompt) })
			return password, err
		}
	}
	return runner.Members(ctx, fleet)
}

// open returns a runner and the members of the fleet.
func (f *fleetFlags) open(ctx context.Context, needs compilation) (*pipeline.Runner, []pipeline.Member, error) {
	runner, err := f.app.runner(needs)
	if err != nil {
		return nil, nil, err
	}
	members, err := f.members(ctx, runner)
	return runner, members, err
}

// forEach is Runner.ForEach with a progress line. It returns the error of each member's read or visit.
func (f *fleetFlags) forEach(
	ctx context.Context, runner *pipeline.Runner, members []pipeline.Member, request pipeline.Request, visit func(int, *pipeline.Session) error,
) ([]error, error) {
	defer f.showProgress(members)()
	failures := make([]error, len(members))
	request.SharesEngines = true
	return failures, runner.ForEach(ctx, members, request, func(i int, s *pipeline.Session, err error) {
		if failures[i] = err; err == nil {
			failures[i] = visit(i, s)
		}
		f.app.progress.count("cluster")
	})
}

func (f *fleetFlags) showProgress(members []pipeline.Member) (stop func()) {
	return f.app.progress.show(fmt.Sprintf("Reading %d clusters", len(members)))
}

// fleetReport builds the document from each member's entry and error. A second name for one cluster becomes a notice.
func fleetReport(members []pipeline.Member, entries []report.FleetCluster, failures []error, notices ...string) (*report.Fleet, pipeline.Verdict) {
	var kept []report.FleetCluster
	verdict := pipeline.Clean
	for i, entry := range entries {
		switch entry.Name = members[i].Name; {
		case pipeline.IsDuplicate(failures[i]):
			notices = append(notices, duplicateNotice(entry.Name, failures[i]))
			continue
		case failures[i] != nil:
			entry.Exit, entry.Error = int(pipeline.Failed), failures[i].Error()
		}
		kept, verdict = append(kept, entry), pipeline.Worst(verdict, pipeline.Verdict(entry.Exit))
	}
	return report.NewFleet(kept, notices...), verdict
}

func duplicateNotice(name string, err error) string {
	return fmt.Sprintf("%s is left out: %s.", name, err)
}

// fileOf is where a member's file goes in a directory. A context's name may hold any character, so the name is escaped as in a URL.
func fileOf(directory, member, extension string) string {
	name := url.QueryEscape(member)
	if rest, hidden := strings.CutPrefix(name, "."); hidden {
		name = "%2E" + rest
	}
	return filepath.Join(directory, strings.ReplaceAll(name, "%40", "@")+extension)
}

// makeDirectory is for a flag that names a file for one cluster, and a directory for a fleet.
func makeDirectory(flag, path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return fmt.Errorf("for a fleet, --%s is a directory with a file for each cluster: %w", flag, err)
	}
	return nil
}
