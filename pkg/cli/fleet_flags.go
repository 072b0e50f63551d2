package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
)

// fleetFlags choose many clusters in place of one.
type fleetFlags struct {
	app                    *app
	allContexts            bool
	contexts, capiClusters []string
}

var fleetFlagNames = []string{"all-contexts", "contexts", "capi-clusters"}

func addFleetFlags(app *app, cmd *cobra.Command) *fleetFlags {
	return addFleetFlagsTo(app, cmd, cmd.Flags())
}

func addFleetFlagsTo(app *app, cmd *cobra.Command, flags *pflag.FlagSet) *fleetFlags {
	f := &fleetFlags{app: app}
	flags.BoolVar(&f.allContexts, "all-contexts", false, "run for every context of the kubeconfig")
	flags.StringSliceVar(&f.contexts, "contexts", nil, "run for the contexts of the kubeconfig that match `GLOB`,...")
	flags.StringSliceVar(&f.capiClusters, "capi-clusters", nil,
		"run for the Cluster API clusters whose NAMESPACE/NAME matches `GLOB`,...; this reads their kubeconfig and identity Secrets")
	_ = cmd.RegisterFlagCompletionFunc("contexts", completeFrom(app.contextNames))
	return f
}

// given reports whether the command is to run for more than the one cluster that the shared flags name.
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

// list returns the members of the fleet, and reads none of its clusters.
func (f *fleetFlags) list(ctx context.Context, runner *pipeline.Runner) ([]pipeline.Member, error) {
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
