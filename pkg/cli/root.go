// Package cli is the command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // OIDC logins in a kubeconfig

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

const commandName = "kubectl openstack"

// exitCode is an outcome that is not a failure, and has been reported already.
type exitCode int

// exitWith is what a command returns for a verdict.
func exitWith(verdict pipeline.Verdict) error {
	if verdict == pipeline.Clean {
		return nil
	}
	return exitCode(verdict)
}

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// app is what every command shares.
type app struct {
	// command is the one that is running.
	command     *cobra.Command
	in          io.Reader
	out, errOut io.Writer
	flags       sharedFlags
	progress    progress
	deadline    deadline
}

// Main runs the plugin and returns its exit code. The first argument is the program's name.
func Main(args []string, in io.Reader, out, errOut io.Writer) int {
	shared := &app{in: in, out: out, errOut: errOut}
	if _, watching := terminal(errOut); watching {
		shared.progress = progress{out: errOut, interval: time.Second}
	}
	root := newRootCommand(shared)
	root.SetArgs(commandLine(args))
	err := shared.deadline.run(func() error { return root.ExecuteContext(context.Background()) })
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	for i, line := range strings.Split(strings.TrimRight(command.Explain(err, shared.flagsTakenBy), "\n"), "\n") {
		if i == 0 {
			line = "error: " + line
		}
		_, _ = fmt.Fprintln(errOut, report.Escape(strings.ReplaceAll(line, "\t", "  ")))
	}
	return 1
}

func newRootCommand(app *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "kubectl-openstack",
		Short: "Find and repair drift between Kubernetes and OpenStack",
		Long: `Find and repair drift between Kubernetes and OpenStack.

Nothing is changed without --apply, except that probe makes pods and deletes them. Flags go after "kubectl openstack".

Exit codes: 0 clean; 1 the command failed; 3 findings; 4 not fully checked.`,
		Example: `  kubectl openstack check --demo
  kubectl openstack check --context prod --os-cloud prod
  kubectl openstack reconcile --apply`,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: commandName},
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		app.command = cmd
		app.deadline.start(app.flags.timeout, cmd.Flags().Changed("timeout"))
		return refuseEmpty(cmd.Flags())
	}
	root.SetIn(app.in)
	root.SetOut(app.out)
	root.SetErr(app.errOut)
	root.SetUsageFunc(app.printUsage)
	root.SetFlagErrorFunc(explainFlagError)
	app.flags.register(root.PersistentFlags())
	root.AddCommand(
		newCheckCommand(app),
		newProbeCommand(app),
		newReconcileCommand(app),
		newCleanupCommand(app),
		newAuditCommand(app),
		newWatchCommand(app),
		newHistoryCommand(app),
		newUndoCommand(app),
		newGetCommand(app),
		newDescribeCommand(app),
		newTraceCommand(app),
		newSnapshotCommand(app),
		newDiffCommand(app),
		newPolicyCommand(app),
		newOptionsCommand(app),
		newVersionCommand(app),
	)
	app.addCompletions(root)
	acceptDays(root)
	return root
}

func explainFlagError(cmd *cobra.Command, err error) error {
	advice := "see: " + cmd.CommandPath() + " --help"
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var known []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, "--"+flag.Name) })
		switch name := unknown.GetSpecifiedName(); {
		case slices.Contains([]string{"n", "namespace", "A", "all-namespaces"}, name):
			advice = "the whole cluster is always read, since a part would make the rest look abandoned"
		case len(name) > 1:
			advice = names.Suggest("--"+name, known, advice)
		}
	}
	return fmt.Errorf("%w; %s", err, advice)
}

// note writes progress or a warning, which never goes with the result on standard output.
func (a *app) note(format string, arguments ...any) {
	a.progress.pause(func() { _, _ = fmt.Fprintln(a.errOut, report.Escape(fmt.Sprintf(format, arguments...))) })
}

// takes is cobra.RangeArgs with an error that shows the usage. A negative most is no limit.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) >= least && (most < 0 || len(args) <= most) {
			return nil
		}
		return fmt.Errorf("wrong number of arguments; usage: %s\nFor example:\n%s", cmd.UseLine(), cmd.Example)
	}
}
