package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
)

// snapshot writes a file for each member into a directory.
func (f *fleetFlags) snapshot(ctx context.Context, directory string, output *choice, anonymous *anonymizeFlags) error {
	switch {
	case directory == "" || directory == "-":
		return errors.New("the snapshots of a fleet go into a directory, one file for each cluster; give --out DIR")
	case output.String() != "json":
		return errors.New("the snapshots of a fleet are always JSON; leave out -o")
	case anonymous.enabled:
		return errors.New("--anonymize works on one cluster at a time; save the fleet first, and then give --snapshot FILE --anonymize for each file")
	}
	runner, members, err := f.open(ctx, rulesOnly)
	if err != nil {
		return err
	}
	if err := makeDirectory("out", directory); err != nil {
		return err
	}
	verdicts := make([]pipeline.Verdict, len(members))
	failures, err := f.forEach(ctx, runner, members, pipeline.Request{Sources: pipeline.Everything}, func(i int, s *pipeline.Session) error {
		if err := s.Preflight(ctx); err != nil {
			return err
		}
		verdicts[i] = f.app.noteUnknownSources(s.State, "in "+members[i].Name+", ")
		return f.app.writeSnapshot(s.State, fileOf(directory, members[i].Name, ".json"), output)
	})
	if err != nil {
		return err
	}
	for i, failure := range failures {
		switch name := members[i].Name; {
		case pipeline.IsDuplicate(failure):
			f.app.note("%s", duplicateNotice(name, failure))
		case failure != nil:
			verdicts[i] = pipeline.Failed
			f.app.note("error: %s: %s%s", name, failure, olderFile(fileOf(directory, name, ".json")))
		}
	}
	return exitWith(pipeline.Worst(verdicts...))
}

func olderFile(path string) string {
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return fmt.Sprintf(". The file %s is from an earlier run, and was left as it is", path)
}
