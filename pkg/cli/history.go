package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/timeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func newHistoryCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history DIR [THING]",
		Short: "Show what happened while watch ran",
		Long: `Show a timeline from the --state-dir of watch: the findings that started and ended, the changes beside them,
and each repair with who made it. Your own repairs of the same clusters are included. No API is asked.
With - as DIR, read the output of history -o json, such as that of the pod in which watch runs.
With a THING, written as for describe, show only its story. With --context, show only that cluster.`,
		Example: `  kubectl openstack history state --since 1d
  kubectl openstack history state service/shop/checkout`,
		Args: takes(1, 3),
	}
	since := cmd.Flags().Duration("since", 0, "show only what happened within this `DURATION` before now")
	namespace, output := addNamespace(cmd.Flags()), addOutput(cmd, "table", "wide", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		objects, err := views.ParseObjectNames(args[1:], *namespace)
		switch {
		case err != nil:
			return err
		case app.flags.offline():
			return errors.New("history reads the state directory of watch; leave out --snapshot and --demo")
		case *since <= 0 && cmd.Flags().Changed("since"):
			return errors.New("--since must be more than zero; give a duration such as 12h or 1d")
		case len(objects) == 0 && *namespace != "":
			return errors.New("-n only says where a named object is; name one, as in: history DIR svc/web -n shop")
		}
		history, err := app.readHistory(args[0])
		if err == nil {
			history.AddOwnRepairs()
			err = keepCluster(history, *app.flags.kube.Context)
		}
		if err != nil {
			return err
		}
		if len(objects) > 0 {
			history.About(func(ref snapshot.Ref) bool {
				return slices.ContainsFunc(objects, func(name views.ObjectName) bool {
					return name.Spells(ref) || name.Kind == "" && name.Allows(ref) && (name.Name == ref.Name || name.Name == ref.ID)
				})
			})
		}
		history.Entries = slices.DeleteFunc(history.Entries, func(entry timeline.Entry) bool { return *since > 0 && time.Since(entry.At) > *since })
		return app.print(output.String(), history, func(out io.Writer, style report.Style) error { return report.History(out, style, history) })
	}
	return cmd
}

func (a *app) readHistory(directory string) (*timeline.History, error) {
	if directory != "-" {
		return timeline.Load(directory)
	}
	text, err := textfile.ReadFrom(a.in, textfile.MaxDocument)
	var history *timeline.History
	if err == nil {
		history, err = timeline.Parse(text)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the history on standard input: %w", err)
	}
	return history, nil
}

func keepCluster(history *timeline.History, name string) error {
	if name == "" {
		return nil
	}
	history.Entries = slices.DeleteFunc(history.Entries, func(entry timeline.Entry) bool { return entry.Cluster != name })
	if len(history.Entries) == 0 {
		return fmt.Errorf("the history has nothing on a cluster named %q; leave out --context to see the names", name)
	}
	return nil
}
