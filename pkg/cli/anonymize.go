package cli

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

type anonymizeFlags struct {
	enabled bool
	mapping string
}

func addAnonymizeFlags(cmd *cobra.Command) *anonymizeFlags {
	flags := &anonymizeFlags{}
	cmd.Flags().BoolVar(&flags.enabled, "anonymize", false, "replace names, IDs and public addresses with pseudonyms, and leave out free text")
	cmd.Flags().StringVar(&flags.mapping, "mapping", "", "with --anonymize, save the pseudonyms and their originals to this CSV `FILE` (default: --out with .mapping.csv added)")
	return flags
}

func (f *anonymizeFlags) validate(out string) error {
	switch {
	case f.mapping != "" && !f.enabled:
		return errors.New("--mapping saves the pseudonyms of --anonymize; add --anonymize")
	case f.mapping != "" && filepath.Clean(f.mapping) == filepath.Clean(out):
		return errors.New("--mapping and --out name the same file; give the mapping a file of its own")
	case f.mapping == "" && out != "" && out != "-" && !strings.HasPrefix(out, "/dev/"):
		f.mapping = out + ".mapping.csv"
	}
	return nil
}

// run returns the anonymous copy, and saves the mapping.
func (f *anonymizeFlags) run(ctx context.Context, app *app, s *pipeline.Session) (*snapshot.Snapshot, error) {
	anonymous, err := s.Anonymize(ctx)
	if err != nil {
		return nil, err
	}
	if len(anonymous.Differing) > 0 {
		app.note("warning: the anonymous copy gives other findings than the original for these rules: %s", strings.Join(anonymous.Differing, ", "))
		app.note("Names in your flags and your config file are not translated, and your own rules may read fields that were left out.")
	}
	if f.mapping == "" {
		app.note("The mapping from pseudonyms to real names was not saved. To keep it, add --mapping FILE.")
		return anonymous.State, nil
	}
	rows := [][]string{{"pseudonym", "original"}}
	for _, original := range slices.Sorted(maps.Keys(anonymous.Pseudonyms)) {
		rows = append(rows, []string{anonymous.Pseudonyms[original], original})
	}
	if err := textfile.Write(f.mapping, func(out io.Writer) error { return csv.NewWriter(out).WriteAll(rows) }); err != nil {
		return nil, fmt.Errorf("cannot write the mapping to %s: %w; give --mapping a file in a directory that you can write to", f.mapping, err)
	}
	app.note("Saved the real names to %s. Keep that file, and do not share it.", f.mapping)
	return anonymous.State, nil
}
