package cli

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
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
		switch toFiles := *path != "" && *path != "-"; {
		case !fleet.given():
		case !toFiles:
			return errors.New("the snapshots of a fleet go into a directory, one file for each cluster; give --out DIR")
		case output.String() != "json":
			return errors.New("the snapshots of a fleet are always JSON; leave out -o")
		case anonymous.enabled:
			return errors.New("--anonymize works on one cluster at a time; save the fleet first, and then give --snapshot FILE --anonymize for each file")
		}
		ctx := cmd.Context()
		clusters, err := fleet.openEvenIfDown(ctx, rulesOnly)
		if err == nil {
			err = clusters.makeDirectory("out", *path)
		}
		if err != nil {
			return err
		}
		saved, err := forEach(ctx, clusters, pipeline.Request{Sources: pipeline.Everything}, func(member pipeline.Member, s *pipeline.Session) (any, pipeline.Verdict, error) {
			state, err := s.State, s.Preflight(ctx)
			if err == nil && anonymous.enabled {
				state, err = anonymous.run(ctx, app, s)
			}
			if err == nil {
				err = app.writeSnapshot(state, fileOf(*path, member.Name, ".json"), output)
			}
			if err != nil {
				return nil, pipeline.Failed, err
			}
			return nil, app.noteUnknownSources(s.State, in(member.Name)), nil
		})
		if err != nil {
			return err
		}
		for i, one := range saved.Clusters {
			file := fileOf(*path, one.Name, ".json")
			if _, err := os.Stat(file); err == nil {
				saved.Clusters[i].Error += ". The file " + file + " is from an earlier run, and was left as it is"
			}
		}
		saved.noteLeftOut(app)
		return exitWith(saved.verdict())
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
		if err := save("snapshot", path, format, state); err != nil {
			return err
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
	if reason := state.Cluster.Unreachable; reason != "" {
		a.note("warning: %sthe cluster was not read, so everything inside it is unknown: %s", where, reason)
		return pipeline.Unproven
	}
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
