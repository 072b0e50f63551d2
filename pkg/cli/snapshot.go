package cli

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func newSnapshotCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Save the cluster and the cloud as one document",
		Long: `Save the cluster and the cloud as one document, which the other commands read with --snapshot.
Secrets are never collected, and text that looks like a secret is removed. That filter can miss one, so use --anonymize before you share the file.
If a source cannot be read, the document is still written, and the exit code is 4.`,
		Example: `  kubectl openstack snapshot --out prod.json
  kubectl openstack snapshot -o table
  kubectl openstack snapshot --all-contexts --out fleet
  kubectl openstack snapshot --snapshot prod.json --anonymize --out ticket.json`,
		Args: cobra.NoArgs,
	}
	path := cmd.Flags().String("out", "", "write to `FILE` in place of standard output; for a fleet, a directory")
	anonymous, fleet := addAnonymizeFlags(cmd), addFleetFlags(app, cmd)
	output := addOutput(cmd, "json", "yaml", "table")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := anonymous.validate(*path); err != nil {
			return err
		}
		if fleet.given() {
			return fleet.snapshot(cmd.Context(), *path, output, anonymous)
		}
		s, err := app.read(cmd.Context(), rulesOnly, pipeline.Request{Sources: pipeline.Everything})
		if err != nil {
			return err
		}
		if err := s.Preflight(cmd.Context()); err != nil {
			return err
		}
		state := s.State
		if anonymous.enabled {
			if state, err = anonymous.run(cmd.Context(), app, s); err != nil {
				return err
			}
		}
		if err := app.writeSnapshot(state, *path, output); err != nil {
			return err
		}
		return exitWith(app.noteUnknownSources(s.State, ""))
	}
	return cmd
}

// writeSnapshot always gives a file the document. The table only describes it.
func (a *app) writeSnapshot(state *snapshot.Snapshot, path string, output *choice) error {
	format, isTable := output.String(), output.String() == "table"
	if path != "" && path != "-" {
		if output.value == "" || isTable {
			format = formatOfFile(path)
		}
		if err := textfile.Write(path, func(out io.Writer) error { return report.Document(out, format, state) }); err != nil {
			return fmt.Errorf("cannot write the snapshot to %s: %w; give --out a file in a directory that you can write to", path, err)
		}
		a.note("Saved the snapshot to %s.", path)
	} else if !isTable {
		return report.Document(a.out, format, state)
	}
	if isTable {
		return report.Sources(a.out, state)
	}
	return nil
}

func formatOfFile(path string) string {
	if extension := filepath.Ext(path); extension == ".yaml" || extension == ".yml" {
		return "yaml"
	}
	return "json"
}

func (a *app) noteUnknownSources(state *snapshot.Snapshot, where string) pipeline.Verdict {
	outcome := pipeline.Clean
	check := func(prefix string, sources map[string]snapshot.Source) {
		for _, name := range slices.Sorted(maps.Keys(sources)) {
			if source := sources[name]; !source.State.Known() {
				a.note("warning: %s%s%s is %s: %s", where, prefix, name, source.State, source.Detail)
				// A role from the first release may not read the optional sources.
				if !shapes.IsOptional(name) && (prefix == "" || name != "kubernetes.volumesnapshotcontents") {
					outcome = pipeline.Unproven
				}
			}
		}
	}
	check("", state.Sources)
	for _, peer := range state.Peers {
		check("in peer "+peer.Cluster.Context+", ", peer.Sources)
	}
	return outcome
}
