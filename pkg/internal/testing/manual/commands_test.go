package manual_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/shlex"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

var (
	// A YAML block is saved under the file name that ends the sentence before it.
	block      = regexp.MustCompile("(?s)(?:`([\\w.]+\\.yaml)`:\n\n)?```(sh|yaml)\n(.*?)```")
	invocation = regexp.MustCompile(`(?m)^kubectl openstack (.*?)(?: [|>#].*)?$`)
	usageError = regexp.MustCompile(`unknown (command|flag|shorthand)|invalid argument|no rule matches|wrong number|accepts .* arg|required flag|needs an argument`)

	// These pages are followed from the top, so nothing may fail. The others name clusters and files that only a reader has.
	tutorials = []string{"README.md", "getting-started.md", "policies.md"}
)

func TestTheCommandsInThePagesRun(t *testing.T) {
	for path, text := range pages(t) {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			world, dir := scenario.Fake(t, testcloud.Options{}), t.TempDir()
			for _, found := range block.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
				if found[1] != "" {
					if err := os.WriteFile(filepath.Join(dir, found[1]), []byte(found[3]), 0o600); err != nil {
						t.Fatal(err)
					}
				}
				for _, line := range invocation.FindAllStringSubmatch(found[3], -1) {
					args, err := shlex.Split(line[1])
					if err != nil {
						t.Fatalf("%s: %v", line[0], err)
					}
					var stderr bytes.Buffer
					command := world.Command(args...)
					command.Dir, command.Stderr = dir, &stderr
					_ = command.Run()
					code := command.ProcessState.ExitCode()
					mayFail := !slices.Contains(tutorials, name) && !usageError.Match(stderr.Bytes())
					if !slices.Contains([]int{0, 3, 4}, code) && (code != 1 || !mayFail) {
						t.Errorf("%s: exit %d: %s", line[0], code, &stderr)
					}
				}
			}
		})
	}
}

func TestTheREADMEShowsRealOutput(t *testing.T) {
	shown := regexp.MustCompile("(?s)```console\n\\$ kubectl openstack (.*?)\n(.*?)```").FindStringSubmatch(pages(t)[root+"README.md"])
	args, err := shlex.Split(shown[1])
	if err != nil {
		t.Fatal(err)
	}
	unwrapped := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	output := scenario.Fake(t, testcloud.Options{}).Run(args...).Stdout
	for part := range strings.SplitSeq(shown[2], "...\n") {
		if !strings.Contains(unwrapped(output), unwrapped(part)) {
			t.Errorf("the README shows\n%s\nbut the output is\n%s", part, output)
		}
	}
}
