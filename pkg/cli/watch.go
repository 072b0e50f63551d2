package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/watch"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

type watchFlags struct {
	*repairFlags
	fleet                                   *fleetFlags
	interval                                time.Duration
	listen, stateDir, shard, leaseNamespace string
	history                                 int
	publish                                 []string
	name                                    string
	serveReports                            bool
}

var publications = []string{"events", "reports"}

func newWatchCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Check again and again, serve metrics, and with --apply repair",
		Long: `Check again and again, and print each finding when it starts and ends.
Serve /metrics, /healthz and /readyz. On loopback, also serve /report.json, and the HTML report at /.

With --apply, repair what two checks in a row have found. Only safe repairs are made unless --allow
names a gate, and deletions need --quarantine. A repair that is undone three times within an hour is given up.

Changed credentials, config and policies are used without a restart, but watch stays with the cluster that it started on.
The exit code is 0 after SIGTERM or Ctrl-C.`,
		Example: `  kubectl openstack watch
  kubectl openstack watch --all-contexts --interval 5m
  kubectl openstack watch --apply --state-dir state --publish events`,
		Args: cobra.NoArgs,
	}
	f, flags := &watchFlags{repairFlags: addApplyFlags(cmd, "repair what two checks in a row have found"), fleet: addFleetFlags(app, cmd)}, cmd.Flags()
	flags.Lookup("fail-on").Usage = "in a fleet's report, a cluster has exit 3 for findings of this severity or worse: error, warning, info"
	flags.DurationVar(&f.interval, "interval", time.Minute, "the time from one check to the next")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:9809", "serve HTTP on this `ADDRESS`")
	flags.BoolVar(&f.serveReports, "serve-reports", false, "serve the reports off loopback too; there is no login, so anyone who reaches the address can read them")
	flags.StringVar(&f.name, "name", "", "the cluster's `NAME` in the log and the metrics (default: the context, or in a pod the cluster's UID)")
	flags.StringVar(&f.stateDir, "state-dir", "", "keep the journals, the timeline that history shows, and snapshots in `DIR`")
	flags.IntVar(&f.history, "history", 50, "with --state-dir, keep at most `N` snapshots of each cluster")
	flags.StringSliceVar(&f.publish, "publish", nil, "also write findings to the cluster as `KIND`,...: events, reports")
	flags.StringVar(&f.shard, "shard", "", "watch only part `I/N` of the fleet, counted from 0; the clusters of one project stay together")
	flags.StringVar(&f.leaseNamespace, "lease-namespace", "kube-system", "with --apply, the `NAMESPACE` of the Lease that lets one process repair a cluster")
	_ = cmd.RegisterFlagCompletionFunc("publish", cobra.FixedCompletions(publications, cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return app.watch(cmd.Context(), f) }
	return cmd
}

func (f *watchFlags) validate(a *app) error {
	deletes := slices.ContainsFunc(f.allow, func(gate string) bool { return gate != verbs.Disruptive && slices.Contains(verbs.Gates, gate) })
	changed := a.command.Flags().Changed
	switch unknown := slices.IndexFunc(f.publish, func(kind string) bool { return !slices.Contains(publications, kind) }); {
	case a.flags.offline():
		return errors.New("watch reads the APIs again and again; leave out --snapshot and --demo")
	case f.interval <= 0:
		return errors.New("--interval must be more than zero; give a duration such as 1m")
	case f.history < 0:
		return errors.New("--history cannot be negative; give 0 to keep no snapshots")
	case unknown >= 0:
		return fmt.Errorf("--publish does not know %q; give events, reports or both", f.publish[unknown])
	case f.listen == "":
		return errors.New("--listen is empty; give an address such as 127.0.0.1:9809")
	case f.leaseNamespace == "", f.stateDir == "" && changed("state-dir"):
		return errors.New("--lease-namespace and --state-dir cannot be empty; give a value, or leave the flag out")
	case f.apply && deletes && f.quarantine == 0:
		return errors.New("watch deletes only after a quarantine; add --quarantine 24h, or take the gates for deletions out of --allow")
	case f.name != "" && f.fleet.live():
		return errors.New("--name is about one cluster, and the clusters of a fleet have their own names; leave it out")
	case changed("shard") && !f.fleet.live():
		return errors.New("--shard divides a fleet; add --all-contexts, --contexts or --capi-clusters")
	case f.fleet.live():
		return errors.Join(a.flags.validate(), f.fleet.validate())
	}
	return a.flags.validate()
}

func (a *app) watchOptions(f *watchFlags) (options watch.Options, err error) {
	if err := f.validate(a); err != nil {
		return options, err
	}
	var printing sync.Mutex
	options = watch.Options{
		Load: func() (pipeline.Options, error) {
			cfg, err := config.Load(a.flags.config)
			return a.runnerOptions(cfg, withViews), err
		},
		Target: a.liveTarget(), Interval: f.interval, Apply: f.apply, LeaseNamespace: f.leaseNamespace,
		PublishEvents: slices.Contains(f.publish, "events"), PublishReports: slices.Contains(f.publish, "reports"),
		Version: pluginVersion(), Name: f.name, CAPIFleet: len(f.fleet.capiClusters) > 0 || a.flags.capiCluster != "",
		Note: func(line string) { a.note("%s", line) },
		Print: func(line string) {
			printing.Lock()
			defer printing.Unlock()
			_, _ = fmt.Fprintln(a.out, report.Escape(line))
		},
	}
	// Each cycle logs in again, and the user is asked for a password only once.
	ask := rememberAnswers(options.Target.Connect.AskPassword)
	options.Target.Connect.AskPassword, options.Target.Progress.Step = ask, nil
	if f.fleet.live() {
		options.Members = func(ctx context.Context, runner *pipeline.Runner) ([]pipeline.Member, error) {
			members, err := f.fleet.list(ctx, runner)
			for i := range members {
				members[i].Target.Connect.AskPassword = ask
			}
			return members, err
		}
	}
	if a.flags.capiCluster != "" {
		one := pipeline.Fleet{Base: options.Target, CAPIClusters: []string{a.flags.capiCluster}}
		options.Members = func(ctx context.Context, runner *pipeline.Runner) ([]pipeline.Member, error) {
			return runner.Members(ctx, one)
		}
	}
	if a.command.Flags().Changed("shard") {
		if options.Shard, err = watch.ParseShard(f.shard); err != nil {
			return options, fmt.Errorf("--shard %q is not valid; %w", f.shard, err)
		}
	}
	if options.Repair, err = a.repairOptions(f.repairFlags); err != nil {
		return options, err
	}
	directory, err := f.directory()
	options.Directory = func(cluster string) string { return fileOf(directory, cluster, "") }
	if f.stateDir != "" {
		options.KeepJournals, options.History = true, f.history
	}
	return options, err
}

// directory is where each cluster gets a folder. Without --state-dir, only the memory of repairs needs one.
func (f *watchFlags) directory() (string, error) {
	directory := f.stateDir
	if directory == "" && !f.apply {
		return "", nil
	}
	if directory == "" {
		journals, err := apply.JournalDirectory()
		if err != nil {
			return "", errors.New("there is no place for the journals; give --state-dir DIR")
		}
		directory = filepath.Join(filepath.Dir(journals), "watch")
	}
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return "", fmt.Errorf("cannot create the state directory: %w; give --state-dir a directory that you can write to", err)
	}
	return directory, nil
}

func rememberAnswers(ask func(string) (string, error)) func(string) (string, error) {
	if ask == nil {
		return nil
	}
	var mutex sync.Mutex
	answers := map[string]func() (string, error){}
	return func(prompt string) (string, error) {
		mutex.Lock()
		defer mutex.Unlock()
		if answers[prompt] == nil {
			answers[prompt] = sync.OnceValues(func() (string, error) { return ask(prompt) })
		}
		return answers[prompt]()
	}
}

func (a *app) watch(ctx context.Context, flags *watchFlags) error {
	options, err := a.watchOptions(flags)
	if err != nil {
		return err
	}
	ctx, stop := a.interruptible(ctx)
	defer stop()
	listener, err := new(net.ListenConfig).Listen(context.WithoutCancel(ctx), "tcp", flags.listen)
	if err != nil {
		return fmt.Errorf("cannot listen on %s: %w; give --listen another address", flags.listen, err)
	}
	defer func() { _ = listener.Close() }()
	onLoopback := listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	options.HideReports = !onLoopback && !flags.serveReports
	watcher, err := watch.New(options)
	if err != nil {
		return err
	}
	handler := watcher.Handler()
	if host, _, _ := net.SplitHostPort(flags.listen); onLoopback {
		handler = watch.OnlyForLoopback(handler, host)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: 2 * time.Minute, IdleTimeout: 5 * time.Minute}
	defer func() { _ = server.Close() }()
	ctx, fail := context.WithCancel(ctx)
	defer fail()
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(listener)
		fail()
	}()
	if options.HideReports {
		a.note("Checking every %s. The metrics are at http://%s/metrics", flags.interval, listener.Addr())
	} else {
		a.note("Checking every %s. The report and the metrics are at http://%s/", flags.interval, listener.Addr())
	}
	watcher.Run(ctx)
	select {
	case err := <-served:
		return fmt.Errorf("the HTTP server stopped: %w", err)
	default:
		return nil
	}
}
