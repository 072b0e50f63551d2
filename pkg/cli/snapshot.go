package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func newSnapshotCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Save the cluster and the cloud as one document",
		Long: `Save the cluster and the cloud as one document, which the other commands read with --snapshot.
It holds no secrets. If a source cannot be read, the document is still written, and the exit code is 4.`,
		Example: `  kubectl openstack snapshot --out prod.json
  kubectl openstack snapshot -o table`,
		Args: cobra.NoArgs,
	}
	path := cmd.Flags().String("out", "", "write to `FILE` in place of standard output")
	output := addOutput(cmd, "json", "yaml", "table")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := app.open(cmd.Context(), request{sources: func(*policy.Engine) []string { return nil }})
		if err != nil {
			return err
		}
		if err := app.limited(cmd.Context(), func(ctx context.Context) error { return s.engine.Preflight(ctx, s.state) }); err != nil {
			return err
		}
		if err := s.writeSnapshot(*path, output); err != nil {
			return err
		}
		return app.noteUnknownSources(s.state)
	}
	return cmd
}

// writeSnapshot always gives a file the document. The table only describes it.
func (s *session) writeSnapshot(path string, output *choice) error {
	format, isTable := output.String(), output.String() == "table"
	if path != "" && path != "-" {
		if output.value == "" || isTable {
			format = formatOfFile(path)
		}
		if err := textfile.Write(path, func(out io.Writer) error { return report.Document(out, format, s.state) }); err != nil {
			return fmt.Errorf("cannot write the snapshot to %s: %w; give --out a file in a directory that you can write to", path, err)
		}
		s.app.note("Saved the snapshot to %s.", path)
	} else if !isTable {
		return report.Document(s.app.out, format, s.state)
	}
	if isTable {
		return report.Sources(s.app.out, s.state)
	}
	return nil
}

func formatOfFile(path string) string {
	if extension := filepath.Ext(path); extension == ".yaml" || extension == ".yml" {
		return "yaml"
	}
	return "json"
}

func (a *app) noteUnknownSources(state *snapshot.Snapshot) error {
	var outcome error
	check := func(prefix string, sources map[string]snapshot.Source) {
		for _, name := range slices.Sorted(maps.Keys(sources)) {
			if source := sources[name]; !source.State.Known() {
				a.note("warning: %s%s is %s: %s", prefix, name, source.State, source.Detail)
				outcome = exitUnproven
			}
		}
	}
	check("", state.Sources)
	for _, peer := range state.Peers {
		check("in peer "+peer.Cluster.Context+", ", peer.Sources)
	}
	return outcome
}
