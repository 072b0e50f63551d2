// Package release_test holds today's code to everything that a release has offered.
package release_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

var record = flag.String("record", "", "save what the code offers today as testdata/released/`NAME`.txt")

func TestNothingThatWasReleasedIsGone(t *testing.T) {
	offered := slices.Concat(commandLine(t), metrics(t), chartValues(t), alerts(t), rules(t), verbNames(), regoNames(t), jsonKeys(t), roles(t), goNames(t))
	slices.Sort(offered)
	offered = slices.Compact(offered)
	if *record != "" {
		check(t, os.WriteFile(inRepository("testdata/released/"+*record+".txt"), []byte(strings.Join(offered, "\n")+"\n"), 0o600))
	}

	for _, release := range files(t, "testdata/released/*.txt") {
		for line := range strings.Lines(string(read(t, release))) {
			promise := strings.TrimSpace(line)
			if _, kept := slices.BinarySearch(offered, promise); !kept {
				t.Errorf("%s promises what is now gone or changed: %s", filepath.Base(release), promise)
			}
		}
	}
}

func inRepository(path string) string { return filepath.Join(testcloud.Root, path) }

func files(t *testing.T, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(inRepository(pattern))
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	return paths
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return text
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
